/* The one threaded loop: shares out work, reports progress, and stops on cancellation or error. */
#pragma once

#include "base/arena.h"

/* One thread's belongings, which last for the loop. */
typedef struct worker {
    thaw_context *context; /* single-threaded, with no callbacks */
    arena memory;
    void *local; /* for the loop's own use; NULL at first */
} worker;

typedef struct parallel_loop {
    const char *stage; /* shown with the progress; NULL for a loop too short to report */
    int64_t count;
    int64_t grain; /* indices to a call of `body`; 0 means 1 */
    void *shared;
    /* Optional: runs once for each worker before its first `body`, to set `local`. */
    thaw_status (*begin)(void *shared, worker *self);
    /* Handles [first, end). Results must not depend on which thread gets which range. */
    thaw_status (*body)(void *shared, worker *self, int64_t first, int64_t end);
} parallel_loop;

/* A loop of one grain runs on the calling thread, at no cost in threads. */
THAW_CHECKED thaw_status parallel_run(thaw_context *context, const parallel_loop *loop);

/* How many threads a call with this context uses. */
int thread_count(const thaw_context *context);
