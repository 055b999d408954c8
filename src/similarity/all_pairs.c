/* Every row's neighbours, on threads and processes. */
#include "similarity/distance.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "base/team.h"
#include "kernel/device.h"
#include "similarity/choose.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

/* Other rows' offers wait until there are enough of them to choose among. */
typedef struct shared_list {
    best kept;
    scored bar; /* what an offer must beat */
    int32_t waiting;
    atomic_bool is_locked;
} shared_list;

typedef struct all_pairs {
    const search *index;
    neighbours *found;
    shared_list *lists;   /* by position */
    int32_t most_waiting; /* 0 unless each pair is computed once, for both rows */
    scored *waiting;      /* by position, that many each */
    scored *bars;         /* by original row: its owner's bar, at the last merge */
    int64_t first_turn;
} all_pairs;

typedef struct thread_state {
    searcher *searcher;
    /* By position: the list's bar, as this thread last saw it. A bar only rises, so a stale one is
     * safe, and a private one stays in cache. */
    scored *bars;
    scored *room; /* for a list and what waits */
} thread_state;

/* A spin lock, since a mutex's release costs more than the offer that it guards. */
static shared_list *lock_list(const all_pairs *job, int32_t row) {
    while (atomic_exchange_explicit(&job->lists[row].is_locked, true, memory_order_acquire)) {
        sched_yield();
    }
    return &job->lists[row];
}

static void unlock_list(const all_pairs *job, int32_t row) {
    atomic_store_explicit(&job->lists[row].is_locked, false, memory_order_release);
}

/* Keeps the best of the list, of what waits, and of the first `count` in `room`, where all fit. */
static void settle_list(const all_pairs *job, int32_t row, scored *room, int32_t count) {
    shared_list *list = &job->lists[row];
    best *kept = &list->kept;
    memcpy(room + count, kept->entries, (size_t)kept->count * sizeof *room);
    memcpy(room + count + kept->count, job->waiting + (int64_t)row * job->most_waiting,
           (size_t)list->waiting * sizeof *room);
    keep_best(room, count + kept->count + list->waiting, kept);
    list->waiting = 0;
    if (kept->count == kept->capacity && is_better(kept->entries[kept->count - 1], list->bar)) {
        list->bar = kept->entries[kept->count - 1];
    }
}

static bool is_every_row_flat(const search *index) {
    for (int32_t row = 0; row < index->rows.rows; row++) {
        if (!summary_at(index, row)->is_flat) {
            return false;
        }
    }
    return true;
}

/* Whether to compute each pair once, for both rows. That halves the work, but offers to other rows'
 * lists miss the cache, so it is slower where pairs are cheap and a row has few of them. */
static bool should_share_pairs(const search *index, int32_t k) {
    enum { SHARED_ENTRIES_TO_A_NEIGHBOUR = 300 };
    measure chosen = index->options.measure;
    if (chosen == MEASURE_CONDITIONAL || chosen == MEASURE_KARYPIS) {
        return false; /* asymmetric */
    }
    if (uses_ceilings(index, k)) {
        return false; /* a pair that is of no use to one row may be to the other */
    }
    if (chosen == MEASURE_AFFINITY ||
        (index->family == &distance_family && !is_every_row_flat(index))) {
        return true;
    }
    double shared = 0;
    for (int32_t column = 0; column < index->rows.columns; column++) {
        shared += pow(row_of(&index->postings, column).count, 2);
    }
    return shared > (double)index->rows.rows * k * SHARED_ENTRIES_TO_A_NEIGHBOUR;
}

static void offer_to_candidates(const all_pairs *job, const thread_state *state, int32_t row) {
    const scored *all = state->searcher->candidates;
    int32_t found = state->searcher->found;
    scored *bars = state->bars;
    int32_t original = job->index->original[row];
    for (int32_t at = 0; at < found; at++) {
        int32_t partner = all[at].index;
        scored entry = {all[at].score, original, all[at].note};
        if (entry.score >= bars[partner].score && is_better(entry, bars[partner])) {
            shared_list *list = lock_list(job, partner);
            job->waiting[(int64_t)partner * job->most_waiting + list->waiting++] = entry;
            if (list->waiting == job->most_waiting) {
                settle_list(job, partner, state->room, 0);
            }
            bars[partner] = list->bar;
            unlock_list(job, partner);
        }
    }
}

static void compare_row(const all_pairs *job, const thread_state *state, int32_t row) {
    searcher *self = state->searcher;
    load_query(self, prepared_at(job->index, row));
    if (job->most_waiting) {
        sweep_rows(self, row, row, job->found->k);
        offer_to_candidates(job, state, row);
    } else {
        sweep_rows(self, job->found->rows, row, job->found->k);
    }
    shortlist_candidates(self, job->found->k);
    lock_list(job, row);
    settle_list(job, row, self->candidates, self->found);
    unlock_list(job, row);
}

static thaw_status begin_searching(void *shared, worker *self) {
    const all_pairs *job = shared;
    thread_state *state = NULL;
    ALLOCATE(self->context, &self->memory, state, 1);
    ALLOCATE(self->context, &self->memory, state->bars, job->found->rows);
    for (int32_t row = 0; row < job->found->rows; row++) {
        state->bars[row] = job->bars[job->index->original[row]];
    }
    ALLOCATE(self->context, &self->memory, state->room, (int64_t)job->found->k + job->most_waiting);
    TRY(searcher_open(self->context, &self->memory, job->index, &state->searcher));
    self->local = state;
    return THAW_OK;
}

/* Rows take their turns in a scattered order. Similarity tends to follow length, and in order of
 * length every offer might beat the last. A prime above any row count visits each row once. */
static thaw_status compare_rows(void *shared, worker *self, int64_t first, int64_t end) {
    const int64_t prime = 2654435761;
    const all_pairs *job = shared;
    for (int64_t turn = job->first_turn + first; turn < job->first_turn + end; turn++) {
        compare_row(job, self->local, (int32_t)(turn * prime % job->found->rows));
    }
    return THAW_OK;
}

static thaw_status finish_rows(void *shared, worker *self, int64_t first, int64_t end) {
    const all_pairs *job = shared;
    const thread_state *state = self->local;
    for (int64_t original = first; original < end; original++) {
        int32_t row = job->index->position[original];
        if (job->index->strangers) {
            load_query(state->searcher, prepared_at(job->index, row));
        }
        settle_list(job, row, state->room, 0);
        finish_list(state->searcher, row, &job->lists[row].kept);
        job->found->count[original] = job->lists[row].kept.count;
    }
    return THAW_OK;
}

/* Any process may have found neighbours for any row, so each sends its lists to the rows' owners.
 */
static thaw_status merge_lists(thaw_context *context, const all_pairs *job, const division *rows) {
    SCRATCH(scratch);
    const thaw_team *team = rows->team;
    const neighbours *found = job->found;
    span own = block_of(rows, team->rank);
    neighbours other = *found;
    ALLOCATE(context, &scratch, other.count, span_length(own));
    ALLOCATE(context, &scratch, other.entries, span_length(own) * found->k);
    scored *room = NULL;
    ALLOCATE(context, &scratch, room, 2 * (int64_t)found->k + job->most_waiting);
    for (int32_t row = 0; row < found->rows; row++) {
        settle_list(job, row, room, 0);
        found->count[job->index->original[row]] = job->lists[row].kept.count;
    }
    for (int round = 1; round < team->size; round++) {
        team_swap_blocks(rows, round, found->count, other.count, sizeof *found->count);
        team_swap_blocks(rows, round, found->entries, other.entries,
                         found->k * (int64_t)sizeof *found->entries);
        for (int64_t row = 0; row < span_length(own); row++) {
            memcpy(room, other.entries + row * found->k, (size_t)other.count[row] * sizeof *room);
            settle_list(job, job->index->position[own.first + row], room, other.count[row]);
        }
    }
    return THAW_OK;
}

/* After a merge only the owner keeps a row's list, and the others learn what they must beat. */
static void raise_bars(const all_pairs *job, const division *rows) {
    span own = block_of(rows, rows->team->rank);
    for (int32_t row = 0; row < job->found->rows; row++) {
        shared_list *list = &job->lists[job->index->position[row]];
        job->bars[row] = list->bar;
        if (row < own.first || row >= own.end) {
            list->kept.count = 0;
        }
    }
    team_gather(rows, job->bars, sizeof *job->bars);
    for (int32_t row = 0; row < job->found->rows; row++) {
        job->lists[job->index->position[row]].bar = job->bars[row];
    }
}

/* A process that sees part of a row's offers takes nearly as many into its list as one that sees
 * them all. So processes merge their lists whenever the turns taken have doubled. */
static thaw_status compare_together(thaw_context *context, all_pairs *job, const division *rows,
                                    parallel_loop loop) {
    SCRATCH(scratch);
    int64_t turns = job->found->rows;
    int64_t least = job->most_waiting ? 2 * (int64_t)job->found->k * rows->team->size : turns;
    for (; job->first_turn < turns; job->first_turn += loop.count) {
        division takers = {0};
        loop.count = MIN(MAX(job->first_turn, least), turns - job->first_turn);
        TRY(divide_work(context, &scratch, rows->team, (row_costs){loop.count}, &takers));
        TRY(parallel_run_own(context, &takers, &loop));
        TRY(merge_lists(context, job, rows));
        raise_bars(job, rows);
    }
    return THAW_OK;
}

static thaw_status fill_lists(thaw_context *context, const search *index, neighbours *found) {
    SCRATCH(scratch);
    all_pairs job = {.index = index, .found = found};
    job.most_waiting = should_share_pairs(index, found->k) ? (found->k + 1) / 2 : 0;
    ALLOCATE_UNSET(context, &scratch, job.waiting, (int64_t)found->rows * job.most_waiting);
    ALLOCATE(context, &scratch, job.lists, found->rows);
    ALLOCATE(context, &scratch, job.bars, found->rows);
    for (int32_t row = 0; row < found->rows; row++) {
        job.bars[row] = NO_BAR;
        job.lists[row].kept.entries = found->entries + (int64_t)index->original[row] * found->k;
        job.lists[row].kept.capacity = found->k;
        job.lists[row].bar = NO_BAR;
    }
    parallel_loop loop = {.stage = "finding neighbours",
                          .count = found->rows,
                          .grain = MIN(found->rows / 1024, 16),
                          .shared = &job,
                          .begin = begin_searching,
                          .body = compare_rows};
    division rows = {0};
    TRY(divide_work(context, &scratch, context->team, (row_costs){found->rows}, &rows));
    TRY(rows.team ? compare_together(context, &job, &rows, loop) : parallel_run(context, &loop));
    loop.stage = "ranking neighbours";
    loop.body = finish_rows;
    TRY(parallel_run_own(context, &rows, &loop));
    team_gather(&rows, found->count, sizeof *found->count);
    team_gather(&rows, found->entries, found->k * (int64_t)sizeof *found->entries);
    return THAW_OK;
}

thaw_status search_all(thaw_context *context, arena *memory, const search *index, int64_t k,
                       neighbours *found) {
    int32_t rows = index->rows.rows;
    neighbours result = {.rows = rows, .k = (int32_t)MAX(MIN(k, rows - 1), 0)};
    TRY(require_memory(context, 1.5 * rows * result.k * sizeof(scored),
                       "keeping that many neighbours"));
    ALLOCATE(context, memory, result.count, rows);
    ALLOCATE(context, memory, result.entries, (int64_t)rows * result.k);
    if (result.k > 0) {
        TRY((uses_device(context) ? fill_lists_on_device : fill_lists)(context, index, &result));
    }
    *found = result;
    return THAW_OK;
}
