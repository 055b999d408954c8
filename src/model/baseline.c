#include "model/baseline.h"

#include "base/numbers.h"
#include "kernel/blas/dense.h"

#include <math.h>
#include <string.h>

enum { SWEEPS = 8 };

static double damped_mean(double sum, double count, double damping) {
    return count > 0 ? sum / (count + damping) : 0;
}

double baseline_user_bias(const baseline *base, sparse_row history) {
    double sum = 0;
    for (int32_t at = 0; at < history.count; at++) {
        sum += value_at(history, at) - base->mean - base->item_bias[history.index[at]];
    }
    return damped_mean(sum, history.count, base->damping.user);
}

double noise_level(const baseline *base, const dataset *data) {
    double entries = (double)count_entries(data);
    return sqrt(entries / base->users) + sqrt(entries / base->items);
}

double chance_of_liking(const baseline *base, int32_t item, double above) {
    double rate = rate_of_liking(base, item);
    float exponent = (float)CLAMP(-LOGISTIC_SLOPE * above / base->spread, -30, 30);
    return rate / (rate + (1 - rate) * expf(exponent));
}

static float popularity_of(const baseline *base, int32_t item, const dataset *data) {
    double raters = has_ratings(data) ? base->raters[item] : 0;
    return (float)((base->likers[item] + 0.1 * raters / (raters + 10)) / (base->users + 0.1));
}

static thaw_status allocate_items(thaw_context *context, arena *memory, baseline *base,
                                  int32_t count) {
    ALLOCATE(context, memory, base->item_bias, count);
    ALLOCATE(context, memory, base->raters, count);
    ALLOCATE(context, memory, base->likers, count);
    ALLOCATE(context, memory, base->popularity, dense_stride(count));
    return THAW_OK;
}

static void count_feedback(const dataset *data, baseline *base) {
    const sparse *matrix = &data->matrix;
    const thaw_team *team = data->owners.team;
    double count = (double)count_entries(data);
    /* Summing differences from one of the values makes the mean of equal values exact. */
    double origin = sparse_count(matrix) > 0 ? matrix->value[0] : -INFINITY;
    TEAM_MAX(team, &origin, 1);
    double sum = 0;
    double liked = 0;
    for (int64_t at = 0; at < sparse_count(matrix); at++) {
        base->raters[matrix->index[at]]++;
        base->likers[matrix->index[at]] += matrix->value[at] >= base->liked_from;
        liked += matrix->value[at] >= base->liked_from;
        sum += matrix->value[at] - origin;
    }
    TEAM_ADD(team, base->raters, matrix->columns);
    TEAM_ADD(team, base->likers, matrix->columns);
    TEAM_ADD(team, &liked, 1);
    TEAM_ADD(team, &sum, 1);
    base->mean = origin + sum / count;
    base->liked_rate = (liked + 1) / (count + 2);
    for (int32_t user = 0; user < matrix->rows; user++) {
        base->users += row_of(matrix, user).count > 0;
    }
    TEAM_ADD(team, &base->users, 1);
    for (int32_t item = 0; item < matrix->columns; item++) {
        base->popularity[item] = popularity_of(base, item, data);
        base->items += base->raters[item] > 0;
    }
}

/* One round of alternating least squares, items first. */
static void sweep(const dataset *data, baseline *base) {
    const sparse *matrix = &data->matrix;
    memset(base->item_bias, 0, (size_t)matrix->columns * sizeof *base->item_bias);
    for (int32_t user = 0; user < matrix->rows; user++) {
        sparse_row row = row_of(matrix, user);
        double expected = base->mean + base->user_bias[user];
        for (int32_t at = 0; at < row.count; at++) {
            base->item_bias[row.index[at]] += value_at(row, at) - expected;
        }
    }
    TEAM_ADD(data->owners.team, base->item_bias, matrix->columns);
    for (int32_t item = 0; item < matrix->columns; item++) {
        base->item_bias[item] =
            damped_mean(base->item_bias[item], base->raters[item], base->damping.item);
    }
    for (int32_t user = 0; user < matrix->rows; user++) {
        base->user_bias[user] = baseline_user_bias(base, row_of(matrix, user));
    }
}

static double residual_spread(const dataset *data, const baseline *base) {
    const sparse *matrix = &data->matrix;
    double squares = 0;
    for (int32_t user = 0; user < matrix->rows; user++) {
        sparse_row row = row_of(matrix, user);
        for (int32_t at = 0; at < row.count; at++) {
            double residual = value_at(row, at) - base->mean - base->user_bias[user] -
                              base->item_bias[row.index[at]];
            squares += residual * residual;
        }
    }
    TEAM_ADD(data->owners.team, &squares, 1);
    return squares > 0 ? sqrt(squares / (double)count_entries(data)) : 1;
}

thaw_status baseline_fit(thaw_context *context, arena *memory, const dataset *data,
                         bias_damping damping, baseline *fitted) {
    *fitted = (baseline){.damping = damping, .spread = 1, .liked_from = liked_from(&data->meaning)};
    ALLOCATE(context, memory, fitted->user_bias, data->matrix.rows);
    TRY(allocate_items(context, memory, fitted, data->matrix.columns));
    count_feedback(data, fitted);
    if (!has_ratings(data)) {
        return THAW_OK;
    }
    for (int round = 0; round < SWEEPS; round++) {
        TRY(report_progress(context, "Fitting biases", round, SWEEPS));
        sweep(data, fitted);
    }
    fitted->spread = residual_spread(data, fitted);
    team_gather(&data->owners, fitted->user_bias, sizeof *fitted->user_bias);
    return THAW_OK;
}

thaw_status baseline_store(store file, const dataset *data, baseline *fitted) {
    int32_t items = count_of(data, THAW_ITEMS);
    TRY(store_real(file, "user_damping", &fitted->damping.user));
    TRY(store_real(file, "item_damping", &fitted->damping.item));
    TRY(store_real(file, "mean", &fitted->mean));
    TRY(store_real(file, "spread", &fitted->spread));
    TRY(store_real(file, "liked_from", &fitted->liked_from));
    TRY(store_real(file, "liked_rate", &fitted->liked_rate));
    TRY(store_count(file, "users", &fitted->users, count_of(data, THAW_USERS)));
    TRY(store_count(file, "items", &fitted->items, items));
    STORE(file, "user_bias", fitted->user_bias, count_of(data, THAW_USERS));
    STORE(file, "item_bias", fitted->item_bias, items);
    STORE(file, "raters", fitted->raters, items);
    STORE(file, "likers", fitted->likers, items);
    STORE(file, "popularity", fitted->popularity, items);
    bool is_valid = true;
    for (int32_t item = 0; item < items; item++) {
        is_valid &= fitted->raters[item] >= 0 && fitted->raters[item] <= count_of(data, THAW_USERS);
    }
    return store_require(file, "raters", is_valid);
}

static void fold_in(const profile *item, const dataset *data, baseline *base) {
    sparse_row history = item->history;
    double sum = 0;
    int32_t likers = 0;
    for (int32_t at = 0; at < history.count; at++) {
        bool is_trained = history.index[at] < count_of(data, THAW_USERS);
        sum += value_at(history, at) - base->mean -
               (is_trained ? base->user_bias[history.index[at]] : 0);
        likers += value_at(history, at) >= base->liked_from;
    }
    base->item_bias[item->index] =
        has_ratings(data) ? damped_mean(sum, history.count, base->damping.item) : 0;
    base->raters[item->index] = history.count;
    base->likers[item->index] = likers;
    base->popularity[item->index] = popularity_of(base, item->index, data);
}

thaw_status baseline_extend(thaw_context *context, arena *memory, const baseline *fitted,
                            const catalogue *items, baseline *extended) {
    size_t trained = (size_t)count_of(items->data, THAW_ITEMS);
    *extended = *fitted;
    TRY(allocate_items(context, memory, extended, items->count));
    memcpy(extended->item_bias, fitted->item_bias, trained * sizeof *fitted->item_bias);
    memcpy(extended->raters, fitted->raters, trained * sizeof *fitted->raters);
    memcpy(extended->likers, fitted->likers, trained * sizeof *fitted->likers);
    memcpy(extended->popularity, fitted->popularity, trained * sizeof *fitted->popularity);
    for (int32_t at = 0; at < items->fresh_count; at++) {
        fold_in(&items->fresh[at], items->data, extended);
    }
    return THAW_OK;
}
