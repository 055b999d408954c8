/* Failing, and telling the host about it. */
#pragma once

#include "thaw.h"

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Sets the context's message and evaluates to the status: `return FAIL(context, ...)`. */
#define FAIL(context, status, ...) (set_message(context, __VA_ARGS__), (thaw_status)(status))

/* Returns from the caller unless the call succeeds. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        thaw_status tried = (call);                                                                \
        if (tried != THAW_OK) {                                                                    \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* The arguments may include the current message, to add to it. */
PRINTF_LIKE(2) void set_message(thaw_context *context, const char *format, ...);

/* Passes a notice to the host. */
PRINTF_LIKE(2) void notify(thaw_context *context, const char *format, ...);

/* Reports progress; fails with THAW_CANCELLED if the host asks to stop. */
THAW_CHECKED thaw_status report_progress(thaw_context *context, const char *stage, int64_t done,
                                         int64_t total);
