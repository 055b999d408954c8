/* The values that neighbours are compared on and vote with. */
#include "model/neighbour/neighbour.h"

double user_centre(const neighbour_options *options, const baseline *base, sparse_row history) {
    if (options->center == CENTRE_BIAS) {
        return base->mean + baseline_user_bias(base, history);
    }
    return options->center == CENTRE_USER ? row_mean(history) : 0;
}

double trained_centre(const neighbour_options *options, const baseline *base, const dataset *data,
                      int32_t user) {
    return options->center == CENTRE_BIAS ? base->mean + base->user_bias[user]
                                          : user_centre(options, base, row_of(&data->matrix, user));
}

thaw_status residual_matrix(const training *job, arena *memory, const neighbour_options *options,
                            sparse *residuals) {
    const sparse *ratings = &job->data->matrix;
    *residuals = *ratings;
    ALLOCATE_UNSET(job->context, memory, residuals->value, sparse_count(ratings));
    for (int32_t user = 0; user < ratings->rows; user++) {
        double centre = trained_centre(options, job->base, job->data, user);
        for (int64_t at = ratings->start[user]; at < ratings->start[user + 1]; at++) {
            residuals->value[at] =
                ratings->value[at] - centre - item_centre(options, job->base, ratings->index[at]);
        }
    }
    return THAW_OK;
}

sparse_row fresh_residuals(const neighbour_options *options, const catalogue *items,
                           const profile *item, double *values) {
    const sparse *ratings = &items->data->matrix;
    sparse_row history = row_below(item->history, ratings->rows);
    for (int32_t at = 0; at < history.count; at++) {
        sparse_row trained = row_of(ratings, history.index[at]);
        /* A user with no other rating is centred on this one. */
        double centre = trained.count || options->center != CENTRE_USER
                            ? user_centre(options, items->base, trained)
                            : value_at(history, at);
        values[at] =
            value_at(history, at) - centre - item_centre(options, items->base, item->index);
    }
    history.value = values;
    return history;
}

sparse_row history_at_least(sparse_row history, double least, int32_t *indices) {
    sparse_row kept = {.index = indices};
    for (int32_t at = 0; at < history.count; at++) {
        if (value_at(history, at) >= least) {
            indices[kept.count++] = history.index[at];
        }
    }
    return kept;
}
