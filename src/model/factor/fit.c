/* Training and storing a factor model. */
#include "factor/als.h"
#include "io/store_data.h"
#include "model/factor/factors.h"

#include <string.h>

static const double EVENT_SHARE = 0.15;
static const double IMPLICIT_PENALTY = 0.6;

feature_table attributes_of(const dataset *data, thaw_side side) {
    return (feature_table){.features = &data->features[side],
                           .groups = data->encoders[side].columns,
                           .first = data->encoders[side].first};
}

factor_term term_of(const factor_model *model, const feedback *meaning, double value) {
    if (!model->is_implicit) {
        return (factor_term){1, (float)((value - model->mean) / model->scale)};
    }
    double weight = model->alpha * evidence_of(meaning, value);
    return (factor_term){(float)weight, (float)((1 + weight) * preference_of(meaning, value))};
}

void measure_length(const factor_model *model, const factor_side *side, int32_t row) {
    const float *own = dense_row(side->factors, row);
    float squares = 0;
    for (int32_t at = bias_columns(model); at < side->factors.columns; at++) {
        squares += own[at] * own[at];
    }
    side->reciprocal_length[row] = squares > 1e-20F ? 1 / sqrtf(squares) : 0;
}

typedef struct fitting {
    const training *job;
    factor_model *model;
    arena *scratch;
    factor_problem problem;
    posterior spread; /* zero for ALS */
} fitting;

/* Whether all the entries have one value, which `common` then receives. */
static bool find_common_value(const dataset *data, double *common) {
    const double *values = data->matrix.value;
    double high = -INFINITY;
    *common = INFINITY;
    for (int64_t at = 0; at < sparse_count(&data->matrix) && high <= *common; at++) {
        *common = MIN(*common, values[at]);
        high = MAX(high, values[at]);
    }
    team_widen(data->owners.team, common, &high);
    return *common == high;
}

/* Plain events all give one term, and ratings one weight. */
static thaw_status observe(fitting *work) {
    thaw_context *context = work->job->context;
    const dataset *data = work->job->data;
    const double *values = data->matrix.value;
    observations *seen = work->problem.seen;
    int64_t count = sparse_count(&data->matrix);
    int64_t longest = MIN(MAX(data->matrix.rows, data->matrix.columns), count_entries(data));
    double common = 0;
    seen->pattern = data->matrix;
    seen->shares_pulls = find_common_value(data, &common);
    seen->shares_weights = seen->shares_pulls || has_ratings(data);
    ALLOCATE(context, work->scratch, seen->weight, seen->shares_weights ? longest : count);
    ALLOCATE(context, work->scratch, seen->pull, seen->shares_pulls ? longest : count);
    factor_term term = term_of(work->model, &data->meaning, common);
    for (int64_t at = 0; seen->shares_weights && at < longest; at++) {
        seen->weight[at] = term.weight;
    }
    for (int64_t at = 0; at < (seen->shares_pulls ? longest : count); at++) {
        if (!seen->shares_pulls && (has_ratings(data) || at == 0 || values[at] != values[at - 1])) {
            term = term_of(work->model, &data->meaning, values[at]);
        }
        seen->weight[seen->shares_weights ? 0 : at] = term.weight;
        seen->pull[at] = term.pull;
    }
    return observations_divide(context, work->scratch, &data->owners, seen);
}

static thaw_status allocate_side(fitting *work, thaw_side side) {
    thaw_context *context = work->job->context;
    arena *memory = work->job->memory;
    factor_side *own = &work->model->sides[side];
    int32_t rows = count_of(work->job->data, side);
    int32_t width = work->model->rank + bias_columns(work->model);
    TRY(dense_allocate(context, memory, rows + 1, width, &own->factors));
    TRY(dense_allocate(context, memory, work->job->data->features[side].columns + 1, width,
                       &own->prior));
    TRY(dense_allocate(context, memory, width, width, &own->precision));
    TRY(dense_allocate(context, work->scratch, rows, width, &work->spread.variances[side]));
    ALLOCATE(context, memory, own->reciprocal_length, rows + 1);
    ALLOCATE(context, memory, own->doubt, rows + 1);
    ALLOCATE(context, memory, own->moments, width);
    work->problem.factors[side] = dense_rows(own->factors, 0, rows);
    return THAW_OK;
}

/* Rows with more events have surer factors, and matter to more of the answers. */
static thaw_status weigh_rows(const fitting *work, thaw_side side, float **scale) {
    const observations *seen = &work->problem.seen[side];
    double total = 0;
    double active = 0;
    double usual = (double)count_seen(seen) / seen->pattern.rows;
    ALLOCATE(work->job->context, work->scratch, *scale, seen->pattern.rows);
    for (int32_t row = 0; row < seen->pattern.rows; row++) {
        double count = count_in(seen, row);
        (*scale)[row] =
            work->model->is_implicit ? (float)(count > 0) : (float)(count / (count + usual));
        total += (*scale)[row];
        active += count > 0;
    }
    for (int32_t row = 0; row < seen->pattern.rows; row++) {
        (*scale)[row] = (float)sqrt((*scale)[row] * active / total);
    }
    return THAW_OK;
}

static void measure_moments(const fitting *work, thaw_side side) {
    const observations *seen = &work->problem.seen[side];
    const factor_side *own = &work->model->sides[side];
    for (int32_t row = 0; row < seen->pattern.rows; row++) {
        float share = (float)count_in(seen, row) / (float)count_seen(seen);
        const float *factors = dense_row(own->factors, row);
        for (int32_t at = 0; at < own->factors.columns; at++) {
            own->moments[at] += share * factors[at] * factors[at];
        }
    }
}

/* Attributes tell far more of some biases than of the other factors, so each has its own fit. */
static thaw_status fit_prior(const fitting *work, thaw_side side, const float *row_scale,
                             double *optimism) {
    const factor_side *own = &work->model->sides[side];
    dense factors = work->problem.factors[side];
    int32_t skipped = bias_columns(work->model);
    feature_table table = attributes_of(work->job->data, side);
    table.row_scale = row_scale;
    if (skipped) {
        int32_t bias = 1 - unit_column(side);
        dense_row(own->prior, own->prior.rows - 1)[unit_column(side)] = 1;
        TRY(ridge_fit(work->job->context, &table, dense_columns(factors, bias, 1),
                      dense_columns(own->prior, bias, 1), optimism));
    }
    return ridge_fit(work->job->context, &table, dense_columns(factors, skipped, work->model->rank),
                     dense_columns(own->prior, skipped, work->model->rank), optimism);
}

/* The covariance of the factors around what the attributes predict. */
static thaw_status measure_covariance(const fitting *work, thaw_side side, const float *row_scale,
                                      double optimism) {
    SCRATCH(scratch);
    const factor_side *own = &work->model->sides[side];
    dense errors = {0};
    float active = 0;
    TRY(dense_allocate(work->job->context, &scratch, own->factors.rows - 1, own->factors.columns,
                       &errors));
    for (int32_t row = 0; row < errors.rows; row++) {
        active += (float)(row_scale[row] > 0);
    }
    for (int32_t row = 0; row < errors.rows; row++) {
        float *error = dense_row(errors, row);
        float scale = row_scale[row] * sqrtf((float)optimism / active);
        ridge_predict(own->prior, row_of(&work->job->data->features[side], row), error);
        for (int32_t at = 0; at < errors.columns; at++) {
            error[at] = scale * (dense_row(own->factors, row)[at] - error[at]);
        }
    }
    dense_gram(work->job->context, errors, own->precision);
    for (int32_t at = 0; at < errors.columns; at++) {
        float *diagonal = dense_row(own->precision, at) + at;
        *diagonal = *diagonal * 1.001F + 1e-4F;
    }
    for (int32_t row = 0; row < errors.rows; row++) {
        for (int32_t at = 0; at < errors.columns; at++) {
            dense_row(own->precision, at)[at] += row_scale[row] * row_scale[row] *
                                                 dense_row(work->spread.variances[side], row)[at] /
                                                 active;
        }
    }
    return THAW_OK;
}

/* Turns the covariance into each row's doubt and a newcomer's precision. */
static thaw_status settle_doubts(const fitting *work, thaw_side side) {
    const factor_side *own = &work->model->sides[side];
    const float *moments = work->model->sides[other_side(side)].moments;
    const observations *seen = &work->problem.seen[side];
    for (int32_t row = 0; row < own->factors.rows; row++) {
        bool is_known = row < seen->pattern.rows && count_in(seen, row) > 0;
        for (int32_t at = 0; at < own->factors.columns; at++) {
            own->doubt[row] +=
                moments[at] * (is_known ? dense_row(work->spread.variances[side], row)[at]
                                        : dense_row(own->precision, at)[at]);
        }
    }
    TRY(dense_invert(work->job->context, own->precision));
    dense_row(own->precision, unit_column(side))[unit_column(side)] = UNIT_PRECISION;
    return THAW_OK;
}

static void set_implicit_precision(const fitting *work, thaw_side side) {
    dense precision = work->model->sides[side].precision;
    dense_gram(work->job->context, work->problem.factors[other_side(side)], precision);
    for (int32_t at = 0; at < precision.rows; at++) {
        dense_row(precision, at)[at] += (float)work->model->penalty;
    }
}

static thaw_status prepare_for_newcomers(const fitting *work, thaw_side side) {
    float *row_scale = NULL;
    double optimism = 1;
    TRY(weigh_rows(work, side, &row_scale));
    TRY(fit_prior(work, side, row_scale, &optimism));
    if (work->model->is_implicit) {
        set_implicit_precision(work, side);
        return THAW_OK;
    }
    TRY(measure_covariance(work, side, row_scale, optimism));
    return settle_doubts(work, side);
}

static void fill_idle_rows(const fitting *work, thaw_side side) {
    const factor_side *own = &work->model->sides[side];
    const observations *seen = &work->problem.seen[side];
    for (int32_t row = 0; row < own->factors.rows; row++) {
        if (row == seen->pattern.rows) {
            ridge_predict(own->prior, (sparse_row){0}, dense_row(own->factors, row));
        } else if (count_in(seen, row) == 0) {
            ridge_predict(own->prior, row_of(&work->job->data->features[side], row),
                          dense_row(own->factors, row));
        }
        measure_length(work->model, own, row);
    }
}

/* ALS measures no noise. Its error in training is too low and the biases' (1) too high, so this is
 * their geometric mean, on a sample of the users. */
static float guess_noise(const fitting *work) {
    const observations *seen = &work->problem.seen[THAW_USERS];
    const dense *factors = work->problem.factors;
    span own = own_block(&seen->owners, seen->pattern.rows);
    double squares = 0;
    double count = 0;
    for (int64_t user = own.first; user < own.end && offsets_of(seen)[user] + 1 < 50000; user++) {
        for (int64_t at = seen->pattern.start[user]; at < seen->pattern.start[user + 1]; at++) {
            const float *item = dense_row(factors[THAW_ITEMS], seen->pattern.index[at]);
            float error = seen->pull[seen->shares_pulls ? 0 : at];
            for (int32_t column = 0; column < factors[THAW_ITEMS].columns; column++) {
                error -= dense_row(factors[THAW_USERS], user)[column] * item[column];
            }
            squares += error * error;
            count++;
        }
    }
    TEAM_ADD(seen->owners.team, &squares, 1);
    TEAM_ADD(seen->owners.team, &count, 1);
    return (float)sqrt((squares + 1) / (count + 1));
}

static void settle_noise(const fitting *work) {
    const sparse *matrix = &work->job->data->matrix;
    float *noise = work->model->noise;
    double total = 0;
    for (int32_t user = 0; user < matrix->rows; user++) {
        total += noise[user];
    }
    float usual = total > 0                  ? (float)(total / work->job->base->users)
                  : work->model->is_implicit ? 1
                                             : guess_noise(work);
    for (int32_t user = 0; user <= matrix->rows; user++) {
        noise[user] = noise[user] > 0 ? noise[user] : usual;
    }
}

/* Together, the events weigh a fixed share of all the empty cells. */
static void suit_to_data(const training *job, factor_model *model) {
    double cells = (double)job->base->users * job->base->items;
    double density = (double)count_entries(job->data) / cells;
    double noise = noise_level(job->base, job->data) * sqrt(1 - 0.9 * density);
    model->mean = job->base->mean;
    model->scale = job->base->spread;
    model->alpha = model->confidence * EVENT_SHARE / density;
    model->penalty = model->regularisation * noise *
                     (model->is_implicit ? IMPLICIT_PENALTY * pow(1 + model->alpha, 0.75) : 1);
}

thaw_status factors_fit(const training *job, factor_method method, factor_model *model) {
    SCRATCH(scratch);
    const dataset *data = job->data;
    double rows = (double)count_of(data, THAW_USERS) + count_of(data, THAW_ITEMS);
    TRY(require_memory(job->context, 4.0 * (method == FIT_BY_ALS ? 2 : 4) * rows * model->rank,
                       "this many factors"));
    suit_to_data(job, model);
    fitting work = {job, model, &scratch,
                    .problem = {.is_implicit = model->is_implicit,
                                .has_biases = !model->is_implicit,
                                .seed = data->seed,
                                .sweeps = model->sweeps}};
    ALLOCATE(job->context, job->memory, model->noise, count_of(data, THAW_USERS) + 1);
    work.spread.noise = model->noise;
    TRY(factors_open_keeper(job, &scratch, model, method, &work.problem.keeper));
    TRY(observe(&work));
    TRY(allocate_side(&work, THAW_USERS));
    TRY(allocate_side(&work, THAW_ITEMS));
    const feature_table attributes[] = {attributes_of(data, THAW_USERS),
                                        attributes_of(data, THAW_ITEMS)};
    TRY(method == FIT_BY_ALS ? als_fit(job->context, &work.problem, (float)model->penalty)
                             : gibbs_fit(job->context, &work.problem, attributes, &work.spread));
    measure_moments(&work, THAW_USERS);
    measure_moments(&work, THAW_ITEMS);
    TRY(prepare_for_newcomers(&work, THAW_USERS));
    TRY(prepare_for_newcomers(&work, THAW_ITEMS));
    fill_idle_rows(&work, THAW_USERS);
    fill_idle_rows(&work, THAW_ITEMS);
    settle_noise(&work);
    return THAW_OK;
}

thaw_status factors_store(store file, const dataset *data, void *state) {
    factor_model *model = state;
    TRY(store_count(file, "is_implicit", &model->is_implicit, 1));
    TRY(store_real(file, "penalty", &model->penalty));
    TRY(store_real(file, "alpha", &model->alpha));
    TRY(store_real(file, "mean", &model->mean));
    TRY(store_real(file, "scale", &model->scale));
    STORE(file, "noise", model->noise, count_of(data, THAW_USERS) + 1);
    int32_t width = model->rank + bias_columns(model);
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        store part = store_part(file, side_name(side));
        factor_side *own = &model->sides[side];
        int32_t rows = count_of(data, side) + 1;
        store by_row = side == THAW_USERS ? store_by_user(part, NULL, dense_stride(width)) : part;
        TRY(store_dense(by_row, "factors", &own->factors, rows, width));
        TRY(store_dense(part, "prior", &own->prior, data->features[side].columns + 1, width));
        TRY(store_dense(part, "precision", &own->precision, width, width));
        STORE(part, "reciprocal_length", own->reciprocal_length, rows);
        STORE(part, "doubt", own->doubt, rows);
        STORE(part, "moments", own->moments, width);
    }
    dense items = dense_rows(model->sides[THAW_ITEMS].factors, 0, count_of(data, THAW_ITEMS));
    return sketch_store(store_part(file, "sketch"), items, &model->items);
}
