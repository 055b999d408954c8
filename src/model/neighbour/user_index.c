#include "model/neighbour/user_index.h"

#include "base/parallel.h"

/* The first search, and the matrix that it is made from. */
static double bytes_to_an_entry(const dataset *data, const neighbour_options *options) {
    if (!has_ratings(data) || options->measure >= MEASURE_JACCARD) {
        return has_ratings(data) ? 16 : 12;
    }
    if (options->measure > MEASURE_DCOV) {
        return 32;
    }
    const sparse *matrix = &data->matrix;
    double cells = (double)matrix->rows * matrix->columns / (double)sparse_count(matrix);
    double lanes = cells <= 8 ? 4 * cells : 0;
    return (options->missing == MISSING_PAIRWISE ? 24 : 44) + lanes;
}

/* The figures are measured. They cover the data too, and the threads' room for queries. */
static thaw_status check_size(const training *job, const neighbour_options *options) {
    const dataset *data = job->data;
    double event = 12 + (data->events.time ? 8 : 0);
    double entry = (data->matrix.start == data->events.entries.start ? 0 : 12) +
                   bytes_to_an_entry(data, options);
    double user = 220 + 40 * thread_count(job->context);
    double bytes = event * (double)sparse_count(&data->events.entries) +
                   entry * (double)sparse_count(&data->matrix) + user * count_of(data, THAW_USERS);
    thaw_status status = require_memory(job->context, bytes, "ubcf");
    if (status != THAW_OK) {
        return FAIL(
            job->context, status,
            "%s. It indexes every user's history to search at each query; ibcf and auto do not",
            job->context->message);
    }
    return THAW_OK;
}

static search_options first_options(const dataset *data, const neighbour_options *options) {
    return has_ratings(data) ? taste_search(options) : habit_search(options);
}

static search **first_search(const dataset *data, user_index *index) {
    return has_ratings(data) ? &index->taste : &index->habit;
}

static thaw_status open_first(const training *job, const neighbour_options *options,
                              search **opened) {
    SCRATCH(scratch);
    const dataset *data = job->data;
    sparse histories = data->matrix;
    TRY(check_size(job, options));
    if (!has_ratings(data)) {
        TRY(sparse_at_least(job->context, &scratch, &data->matrix, least_habit(data), &histories));
    } else if (options->compare == COMPARE_RESIDUALS) {
        TRY(residual_matrix(job, &scratch, options, &histories));
    }
    search_options chosen = first_options(data, options);
    chosen.is_lean = true;
    return search_open(job->context, job->memory, &histories, &chosen, opened);
}

thaw_status user_index_store(store file, const dataset *data, const neighbour_options *options,
                             user_index *index) {
    search **first = first_search(data, index);
    if (!store_has(file, "position", *first)) {
        return THAW_OK;
    }
    search_options chosen = first_options(data, options);
    return search_store(file, &chosen, data->matrix, first);
}

thaw_status user_index_complete(const training *job, const neighbour_options *options,
                                user_index *index) {
    search **first = first_search(job->data, index);
    if (!*first) {
        TRY(open_first(job, options, first));
    }
    if (!uses_habit(options, job->data)) {
        return THAW_OK;
    }
    search_options habit = habit_search(options);
    if (!index->habit) {
        TRY(search_open_pattern(job->context, job->memory, *first, &habit, &index->habit));
    }
    habit.measure = MEASURE_JACCARD;
    return search_open_pattern(job->context, job->memory, *first, &habit, &index->spare);
}
