/* Opening a search and its searchers. */
#include "similarity/index.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "similarity/distance.h"

static const family *family_of(measure chosen) {
    switch (chosen) {
    case MEASURE_BCDCOR:
    case MEASURE_DCOR:
    case MEASURE_DCOV:
        return &distance_family;
    case MEASURE_PEARSON:
    case MEASURE_COSINE:
    case MEASURE_EUCLIDEAN:
        return &moment_family;
    case MEASURE_AFFINITY:
        return &affinity_family;
    default:
        return &set_family;
    }
}

static bool reads_values(const search *index) {
    return index->family == &distance_family || index->family == &moment_family;
}

/* A row is compared with those before it. A pair costs the partner's length, so the shortest come
 * first; but in lanes it costs the query's, so there the longest do. */
static thaw_status order_rows(thaw_context *context, arena *memory, const sparse *matrix,
                              search *index) {
    SCRATCH(scratch);
    keyed *order = NULL;
    ALLOCATE(context, &scratch, order, 2 * (int64_t)matrix->rows);
    for (int32_t row = 0; row < matrix->rows; row++) {
        uint64_t count = (uint64_t)row_of(matrix, row).count;
        order[row] = (keyed){.key = index->suits_lanes ? ~count : count, .index = row};
    }
    sort_keyed(order, order + matrix->rows, matrix->rows);
    ALLOCATE(context, memory, index->original, matrix->rows);
    ALLOCATE(context, memory, index->position, matrix->rows);
    for (int32_t position = 0; position < matrix->rows; position++) {
        int32_t row = (int32_t)order[position].index;
        int32_t count = row_of(matrix, row).count;
        index->original[position] = row;
        index->position[row] = position;
        index->rows.start[position + 1] = index->rows.start[position] + count;
        index->longest = MAX(index->longest, count);
    }
    return THAW_OK;
}

typedef struct preparation {
    const sparse *matrix;
    const search *index;
} preparation;

static thaw_status begin_preparing(void *shared, worker *self) {
    const preparation *job = shared;
    keyed *sorting = NULL;
    ALLOCATE(self->context, &self->memory, sorting, 2 * (int64_t)job->index->longest);
    self->local = sorting;
    return THAW_OK;
}

static thaw_status prepare_range(void *shared, worker *self, int64_t first, int64_t end) {
    const preparation *job = shared;
    for (int32_t position = (int32_t)first; position < end; position++) {
        prepare_row(job->index, row_of(job->matrix, job->index->original[position]),
                    prepared_at(job->index, position), self->local);
    }
    return THAW_OK;
}

static thaw_status prepare_rows(thaw_context *context, arena *memory, const sparse *matrix,
                                search *index) {
    enum { ENTRIES_TO_A_TASK = 20000 };
    int64_t entries = sparse_count(matrix);
    index->rows = (sparse){.rows = matrix->rows, .columns = matrix->columns};
    TRY(sparse_allocate(context, memory, &index->rows, entries, true));
    ALLOCATE(context, memory, index->summaries, matrix->rows);
    if (index->family == &distance_family && is_filled(index)) {
        ALLOCATE(context, memory, index->reach, entries);
    }
    TRY(order_rows(context, memory, matrix, index));
    return parallel_run(context,
                        &(parallel_loop){.count = matrix->rows,
                                         .grain = matrix->rows / (1 + entries / ENTRIES_TO_A_TASK),
                                         .shared = &(preparation){matrix, index},
                                         .begin = begin_preparing,
                                         .body = prepare_range});
}

thaw_status search_open(thaw_context *context, arena *memory, const sparse *matrix,
                        const search_options *options, search **opened) {
    search *index = NULL;
    ALLOCATE(context, memory, index, 1);
    index->options = *options;
    index->family = family_of(options->measure);
    index->least_overlap = MAX(options->min_overlap, 1);
    index->rule = (distance_rule){.is_biased = options->measure == MEASURE_DCOR,
                                  .is_covariance = options->measure == MEASURE_DCOV,
                                  .is_signed = options->is_signed};
    index->suits_lanes = index->family == &distance_family && suits_lanes(index, matrix);
    TRY(kernels_choose(context, &index->kernels));
    TRY(prepare_rows(context, memory, matrix, index));
    sparse posted = index->rows;
    posted.value = index->family == &moment_family ? posted.value : NULL;
    TRY(sparse_transpose(context, memory, &posted, &index->postings));
    if (index->family->open) {
        TRY(index->family->open(context, memory, index));
    }
    if (options->min_overlap <= 0 && index->family->apart &&
        (is_filled(index) || !reads_values(index))) {
        TRY(strangers_open(context, memory, index));
    }
    *opened = index;
    return THAW_OK;
}

thaw_status searcher_open(thaw_context *context, arena *memory, const search *index,
                          searcher **opened) {
    int64_t columns = index->rows.columns;
    searcher *self = NULL;
    ALLOCATE(context, memory, self, 1);
    self->index = index;
    ALLOCATE(context, memory, self->room.whole, 1);
    ALLOCATE(context, memory, self->room.index, columns);
    ALLOCATE(context, memory, self->room.value, columns);
    if (index->reach) {
        ALLOCATE(context, memory, self->room.reach, columns);
    }
    ALLOCATE(context, memory, self->slot, columns);
    ALLOCATE(context, memory, self->counts, index->rows.rows);
    /* One spare, for loops that write a candidate before they decide to keep it. */
    ALLOCATE(context, memory, self->candidates, (int64_t)index->rows.rows + 1);
    TRY(index->family->open_searcher(context, memory, self));
    *opened = self;
    return THAW_OK;
}
