#include "base/parallel.h"

#include "base/numbers.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

enum { MOST_THREADS = 1024 };

static bool is_forked_child;

static void note_fork(void) {
    is_forked_child = true;
}

/* libgomp's threads do not survive a fork, and a child that waits for them hangs. */
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

int thread_count(const thaw_context *context) {
    if (is_forked_child) {
        return 1;
    }
    return context->threads > 0 ? MIN(context->threads, MOST_THREADS) : omp_get_max_threads();
}

/* A loop ends only when all its threads have had a core. Where other processes hold the cores, that
 * can take far longer than a short loop's work. After such a loss the caller works alone for a
 * while, which changes no result. Times are in nanoseconds. */
enum { LEAST_LOSS = 1000000, PAUSE_TO_A_LOSS = 30, LONGEST_PAUSE = 250000000 };

static _Thread_local int64_t alone_until;

static int64_t time_on(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* What the threads of one loop share. */
typedef struct crew {
    thaw_context *context;
    const parallel_loop *loop;
    int64_t grain;
    atomic_int_fast64_t next;
    atomic_int_fast64_t worked; /* nanoseconds on a core, over all the threads */
    int64_t until;              /* if not 0, no range is begun after this time */
    _Atomic thaw_status status; /* the first failure */
    char message[sizeof((thaw_context *)0)->message];
} crew;

static thaw_status take_ranges(crew *all, worker *self, bool is_caller) {
    const parallel_loop *loop = all->loop;
    bool begun = !loop->begin;
    while (all->status == THAW_OK && !(all->until && time_on(CLOCK_MONOTONIC) > all->until)) {
        int64_t first = atomic_fetch_add(&all->next, all->grain);
        if (first >= loop->count) {
            break;
        }
        if (is_caller && loop->stage &&
            report_progress(all->context, loop->stage, first, loop->count) != THAW_OK) {
            return FAIL(self->context, THAW_CANCELLED, "%s", all->context->message);
        }
        if (!begun) {
            TRY(loop->begin(loop->shared, self));
            begun = true;
        }
        TRY(loop->body(loop->shared, self, first, MIN(first + all->grain, loop->count)));
        /* Scoring has no status to return, but an allocation that failed left its message. */
        if (strstr(self->context->message, "out of memory")) {
            return THAW_NO_MEMORY;
        }
    }
    return THAW_OK;
}

static void work(crew *all, bool is_caller) {
    thaw_context own = {.threads = 1};
    worker self = {.context = &own};
    thaw_status status = take_ranges(all, &self, is_caller);
    arena_free(&self.memory);
    thaw_status none = THAW_OK;
    if (status != THAW_OK && atomic_compare_exchange_strong(&all->status, &none, status)) {
        snprintf(all->message, sizeof all->message, "%s", own.message);
    }
}

static void work_together(crew *all, int threads) {
    int64_t start = time_on(CLOCK_MONOTONIC);
#pragma omp parallel num_threads(threads)
    {
        int64_t before = time_on(CLOCK_THREAD_CPUTIME_ID);
        work(all, omp_get_thread_num() == 0);
        all->worked += time_on(CLOCK_THREAD_CPUTIME_ID) - before;
    }
    int64_t end = time_on(CLOCK_MONOTONIC);
    int64_t loss = end - start - all->worked;
    alone_until = loss > LEAST_LOSS ? end + MIN(PAUSE_TO_A_LOSS * loss, LONGEST_PAUSE) : 0;
}

thaw_status parallel_run(thaw_context *context, const parallel_loop *loop) {
    crew all = {.context = context, .loop = loop, .grain = MAX(loop->grain, 1)};
    int threads = loop->count > all.grain ? thread_count(context) : 1;
    if (threads == 1 || alone_until) {
        all.until = threads == 1 ? 0 : alone_until;
        work(&all, true);
        all.until = 0;
    }
    if (all.status == THAW_OK && all.next < loop->count) {
        work_together(&all, threads);
    }
    if (all.status != THAW_OK) {
        return FAIL(context, all.status, "%s", all.message);
    }
    return loop->stage ? report_progress(context, loop->stage, loop->count, loop->count) : THAW_OK;
}
