/* The top-k driver, which every measure shares. */
#include "similarity/index.h"

#include "base/numbers.h"
#include "base/parallel.h"

#include <omp.h>
#include <stdatomic.h>

static void sweep(searcher *self, int32_t limit) {
    if (self->query.count >= self->index->options.min_overlap) {
        self->index->family->sweep(self, limit);
    }
}

/* Compares the query with every row but the position `except`. */
static void offer_every_row(searcher *self, int32_t except, best *nearest) {
    const search *index = self->index;
    sweep(self, index->rows.rows);
    for (int32_t at = 0; at < self->found; at++) {
        scored next = self->candidates[at];
        if (next.index != except && !isnan(next.score)) {
            next.score = shrunk(index, next.score, next.note);
            next.index = index->original[next.index];
            best_offer(nearest, next);
        }
    }
}

void search_nearest(searcher *self, sparse_row query, int32_t except, best *nearest) {
    const search *index = self->index;
    int32_t position = except >= 0 && except < index->rows.rows ? index->position[except] : -1;
    load_vector(self, query);
    offer_every_row(self, position, nearest);
    offer_strangers(self, position, nearest);
    best_sort(nearest);
}

scored search_pair(searcher *self, sparse_row query, int32_t b) {
    const search *index = self->index;
    load_vector(self, query);
    scored pair = index->family->pair(self, index->position[b]);
    return candidate(b, shrunk(index, pair.score, pair.note), pair.note);
}

/* What an offer must beat to enter a full list. It only rises, so a stale copy is safe. */
typedef struct bar {
    _Alignas(8) float score;
    int32_t index;
} bar;

/* Arrays are by position. */
typedef struct all_pairs {
    const search *index;
    neighbours *found;
    best *lists;
    _Atomic bar *bars;
    omp_lock_t *locks;
} all_pairs;

static void insert_shared(const all_pairs *job, int32_t row, scored entry) {
    best *list = &job->lists[row];
    omp_set_lock(&job->locks[row]);
    best_offer(list, entry);
    if (list->count == list->capacity) {
        bar raised = {list->entries[0].score, list->entries[0].index};
        atomic_store_explicit(&job->bars[row], raised, memory_order_relaxed);
    }
    omp_unset_lock(&job->locks[row]);
}

/* A NaN beats no bar. */
static inline void offer_shared(const all_pairs *job, int32_t row, scored entry) {
    bar current = atomic_load_explicit(&job->bars[row], memory_order_relaxed);
    if (is_better(entry, (scored){current.score, current.index})) {
        insert_shared(job, row, entry);
    }
}

static bool is_symmetric(const search *index) {
    return index->options.measure != MEASURE_CONDITIONAL &&
           index->options.measure != MEASURE_KARYPIS;
}

/* Compares a row with those before it, and offers each result to both. */
static void offer_earlier_rows(const all_pairs *job, searcher *self, int32_t row) {
    const search *index = job->index;
    sweep(self, row);
    for (int32_t at = self->found - 1; at >= 0; at--) {
        scored next = self->candidates[at];
        float score = shrunk(index, next.score, next.note);
        offer_shared(job, row, (scored){score, index->original[next.index], next.note});
        offer_shared(job, next.index, (scored){score, index->original[row], next.note});
    }
}

static thaw_status begin_searching(void *shared, worker *self) {
    const all_pairs *job = shared;
    searcher *opened = NULL;
    TRY(searcher_open(self->context, &self->memory, job->index, &opened));
    self->local = opened;
    return THAW_OK;
}

static thaw_status compare_rows(void *shared, worker *self, int64_t first, int64_t end) {
    const all_pairs *job = shared;
    for (int64_t turn = first; turn < end; turn++) {
        /* From the last, so that the threads end on the rows with the fewest partners. */
        int32_t row = job->found->rows - 1 - (int32_t)turn;
        load_query(self->local, prepared_at(job->index, row));
        if (is_symmetric(job->index)) {
            offer_earlier_rows(job, self->local, row);
        } else {
            offer_every_row(self->local, row, &job->lists[row]);
        }
    }
    return THAW_OK;
}

static thaw_status finish_rows(void *shared, worker *self, int64_t first, int64_t end) {
    const all_pairs *job = shared;
    for (int32_t row = (int32_t)first; row < end; row++) {
        if (job->index->strangers) {
            load_query(self->local, prepared_at(job->index, row));
            offer_strangers(self->local, row, &job->lists[row]);
        }
        best_sort(&job->lists[row]);
        job->found->count[job->index->original[row]] = job->lists[row].count;
    }
    return THAW_OK;
}

static thaw_status fill_lists(thaw_context *context, const search *index, neighbours *found) {
    SCRATCH(scratch);
    all_pairs job = {.index = index, .found = found};
    ALLOCATE(context, &scratch, job.lists, found->rows);
    ALLOCATE(context, &scratch, job.bars, found->rows);
    ALLOCATE(context, &scratch, job.locks, found->rows);
    for (int32_t row = 0; row < found->rows; row++) {
        job.lists[row].entries = found->entries + (int64_t)index->original[row] * found->k;
        job.lists[row].capacity = found->k;
        atomic_init(&job.bars[row], ((bar){-INFINITY, INT32_MAX}));
        omp_init_lock(&job.locks[row]);
    }
    parallel_loop loop = {.stage = "finding neighbours",
                          .count = found->rows,
                          .grain = MIN(found->rows / 1024, 16),
                          .shared = &job,
                          .begin = begin_searching,
                          .body = compare_rows};
    thaw_status status = parallel_run(context, &loop);
    for (int32_t row = 0; row < found->rows; row++) {
        omp_destroy_lock(&job.locks[row]);
    }
    TRY(status);
    loop.stage = "ranking neighbours";
    loop.body = finish_rows;
    return parallel_run(context, &loop);
}

thaw_status search_all(thaw_context *context, arena *memory, const search *index, int64_t k,
                       neighbours *found) {
    int32_t rows = index->rows.rows;
    neighbours result = {.rows = rows, .k = (int32_t)MAX(MIN(k, rows - 1), 0)};
    TRY(require_memory(context, (double)rows * result.k * sizeof(scored),
                       "keeping that many neighbours"));
    ALLOCATE(context, memory, result.count, rows);
    ALLOCATE(context, memory, result.entries, (int64_t)rows * result.k);
    if (result.k > 0) {
        TRY(fill_lists(context, index, &result));
    }
    *found = result;
    return THAW_OK;
}
