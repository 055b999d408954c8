/* Opening a search and its searchers. */
#include "similarity/index.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "similarity/distance.h"

#include <string.h>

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

static bool is_pattern(const search *index, const sparse *matrix) {
    if (!reads_values(index) || index->options.missing != MISSING_ZERO) {
        return !reads_values(index);
    }
    for (int64_t at = 0; matrix->value && at < sparse_count(matrix); at++) {
        if (matrix->value[at] != 1) {
            return false;
        }
    }
    return true;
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
        sparse_row row = row_of(job->matrix, job->index->original[position]);
        prepared_row prepared = prepared_at(job->index, position);
        if (job->index->shares_forms) {
            memcpy(prepared.index, row.index, (size_t)row.count * sizeof *row.index);
        } else {
            prepare_row(job->index, row, prepared, self->local);
        }
    }
    return THAW_OK;
}

thaw_status share_forms(thaw_context *context, arena *memory, search *index) {
    SCRATCH(scratch);
    double *reach = NULL;
    ALLOCATE(context, &scratch, reach, index->longest);
    ALLOCATE(context, memory, index->summaries, (int64_t)index->longest + 1);
    ALLOCATE(context, memory, index->values, index->longest);
    for (int32_t at = 0; at < index->longest; at++) {
        index->values[at] = 1;
    }
    for (int32_t position = 0; position < index->rows.rows; position++) {
        prepared_row row = prepared_at(index, position);
        row.reach = reach;
        if (row.count == 0 || row.whole->count == 0) {
            summarise_row(index, row);
        }
    }
    return THAW_OK;
}

static thaw_status allocate_forms(thaw_context *context, arena *memory, search *index) {
    int64_t entries = sparse_count(&index->rows);
    ALLOCATE(context, memory, index->summaries, index->rows.rows);
    ALLOCATE(context, memory, index->values, entries);
    index->rows.value = index->values;
    if (has_reach(index)) {
        ALLOCATE(context, memory, index->reach, entries);
    }
    return THAW_OK;
}

static thaw_status prepare_rows(thaw_context *context, arena *memory, const sparse *matrix,
                                search *index) {
    enum { ENTRIES_TO_A_TASK = 20000 };
    int64_t entries = sparse_count(matrix);
    index->rows = (sparse){.rows = matrix->rows, .columns = matrix->columns};
    TRY(sparse_allocate(context, memory, &index->rows, entries, false));
    TRY(order_rows(context, memory, matrix, index));
    TRY((index->shares_forms ? share_forms : allocate_forms)(context, memory, index));
    return parallel_run(context,
                        &(parallel_loop){.count = matrix->rows,
                                         .grain = matrix->rows / (1 + entries / ENTRIES_TO_A_TASK),
                                         .shared = &(preparation){matrix, index},
                                         .begin = begin_preparing,
                                         .body = prepare_range});
}

static void omit_constants(search *index) {
    sparse *postings = &index->postings;
    int64_t kept = 0;
    int64_t at = 0;
    for (int32_t column = 0; column < postings->rows; column++) {
        for (; at < postings->start[column + 1]; at++) {
            postings->index[kept] = postings->index[at];
            kept += !is_omitted(index, summary_at(index, postings->index[at]));
        }
        postings->start[column + 1] = kept;
    }
}

static thaw_status post_rows(thaw_context *context, arena *memory, search *index) {
    sparse posted = index->rows;
    posted.value = posts_values(index) ? index->values : NULL;
    TRY(sparse_transpose(context, memory, &posted, &index->postings));
    if (index->omits_constants) {
        omit_constants(index);
    }
    return THAW_OK;
}

thaw_status search_begin(thaw_context *context, arena *memory, const search_options *options,
                         search **begun) {
    search *index = NULL;
    ALLOCATE(context, memory, index, 1);
    index->options = *options;
    index->family = family_of(options->measure);
    index->rule = (distance_rule){.is_biased = options->measure == MEASURE_DCOR,
                                  .is_covariance = options->measure == MEASURE_DCOV,
                                  .is_signed = options->is_signed};
    bool needs_points = index->family == &distance_family && !is_filled(index);
    index->least_overlap = MAX(options->min_overlap, needs_points ? fewest_points(index->rule) : 1);
    index->omits_constants =
        options->is_lean && !options->wants_positive && has_reach(index) && lists_strangers(index);
    *begun = index;
    return kernels_choose(context, &index->kernels);
}

static thaw_status open_family(thaw_context *context, arena *memory, search *index) {
    if (index->family->open) {
        TRY(index->family->open(context, memory, index));
    }
    return strangers_open(context, memory, index);
}

thaw_status search_open(thaw_context *context, arena *memory, const sparse *matrix,
                        const search_options *options, search **opened) {
    TRY(search_begin(context, memory, options, opened));
    search *index = *opened;
    index->is_pattern = is_pattern(index, matrix);
    index->shares_forms = index->is_pattern && (options->is_lean || !reads_values(index));
    index->suits_lanes =
        index->family == &distance_family && !index->is_pattern && suits_lanes(index, matrix);
    TRY(prepare_rows(context, memory, matrix, index));
    TRY(post_rows(context, memory, index));
    return open_family(context, memory, index);
}

thaw_status search_open_pattern(thaw_context *context, arena *memory, const search *other,
                                const search_options *options, search **opened) {
    TRY(search_begin(context, memory, options, opened));
    search *index = *opened;
    index->is_pattern = true;
    index->shares_forms = true;
    index->longest = other->longest;
    index->original = other->original;
    index->position = other->position;
    index->rows = other->rows;
    index->rows.value = NULL;
    index->postings = other->postings;
    index->postings.value = NULL;
    TRY(share_forms(context, memory, index));
    return open_family(context, memory, index);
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
    if (has_reach(index)) {
        ALLOCATE(context, memory, self->room.reach, columns);
    }
    ALLOCATE(context, memory, self->slot, columns);
    ALLOCATE(context, memory, self->counts, index->rows.rows);
    /* One spare, for loops that write a candidate before they decide to keep it. */
    ALLOCATE(context, memory, self->candidates, (int64_t)index->rows.rows + 1);
    TRY(counted_open(context, memory, self));
    TRY(index->family->open_searcher(context, memory, self));
    *opened = self;
    return THAW_OK;
}
