#include "model/neighbour/user_index.h"

#include "base/parallel.h"

/* Measured, in bytes: the data and the first search while it is built, with threads' room. */
static thaw_status check_size(const training *job, const neighbour_options *options) {
    const dataset *data = job->data;
    bool is_plain = options->measure <= MEASURE_DCOV && options->missing == MISSING_PAIRWISE;
    double rating = is_plain ? 36 : 52;
    double entry = (has_ratings(data) ? rating : 38) + (data->events.time ? 8 : 0);
    double user = 200 + 100 * thread_count(job->context);
    double bytes = entry * (double)sparse_count(&data->matrix) + user * count_of(data, THAW_USERS);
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
