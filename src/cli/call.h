/* One run of a command: what it was asked, and everything it has made so far. The call owns all of
 * that, so a command may return at any point without a leak. */
#pragma once

#include "cli/command.h"

typedef struct call {
    thaw_context context;
    bool is_relayed; /* by mpirun, whose terminal says nothing of where the output ends up */
    const command *command;
    thaw_strings values[OPTION_COUNT]; /* in the order given; an option without a value has "" */
    uint64_t numbers[OPTION_COUNT];    /* for VALUE_NUMBER; 0 if not given */
    thaw_table *files[OPTION_COUNT];   /* the ids or pairs in the file that an option names */
    thaw_data *data;
    thaw_data *test;
    thaw_evaluation *evaluation;
    thaw_tuning *tuning;
    thaw_model *model;
    thaw_view *view;
    thaw_table *result;
    struct owned *memory;
} call;

/* Returns from the caller unless the step succeeds. */
#define STEP(step)                                                                                 \
    do {                                                                                           \
        thaw_status outcome = (step);                                                              \
        if (outcome != THAW_OK) {                                                                  \
            return outcome;                                                                        \
        }                                                                                          \
    } while (0)

/* Sets the context's message. */
__attribute__((format(printf, 2, 3))) void call_explain(call *this_call, const char *format, ...);

/* Sets the message and evaluates to the status. */
#define STOP(this_call, status, ...) (call_explain(this_call, __VA_ARGS__), (thaw_status)(status))
#define MISUSE(this_call, ...) STOP(this_call, THAW_BAD_ARGUMENT, __VA_ARGS__)

static inline bool given(const call *this_call, option_id id) {
    return this_call->values[id].count > 0;
}

/* NULL if the option was not given. */
static inline const char *value_of(const call *this_call, option_id id) {
    return given(this_call, id) ? this_call->values[id].at[0] : NULL;
}

/* Of several processes, only the first speaks and writes. */
static inline bool is_first_process(const call *this_call) {
    return !this_call->context.team || this_call->context.team->rank == 0;
}

bool value_is(const call *this_call, option_id id, const char *value);

/* Zeroed memory that lasts as long as the call; on failure, sets the message and returns NULL. */
void *call_allocate(call *this_call, size_t size);
char *call_copy(call *this_call, const char *text);

void call_free(call *this_call);
