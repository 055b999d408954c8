#include "factor/regression.h"

#include "base/numbers.h"
#include "base/parallel.h"

#include <string.h>

enum { PROBES = 16, ROUNDS = 10, SWEEPS_A_ROUND = 4, ENOUGH_ROWS = 50000, ROWS_TO_A_FEATURE = 20 };
static const float FIRST_PENALTY = 10;
static const float INTERCEPT_PENALTY = 1e-3F;

static void add_entry(regression *fit, int32_t column, int32_t row, float value) {
    if (value != 0) {
        int64_t at = fit->start[column + 1]++;
        fit->row[at] = row;
        fit->value[at] = value;
        fit->squares[column] += value * value;
    }
}

static thaw_status fill_columns(thaw_context *context, arena *memory, const feature_table *table,
                                regression *fit) {
    SCRATCH(scratch);
    int32_t rows = table->features->rows;
    int32_t intercept = table->features->columns;
    int64_t memberships = table->memberships ? sparse_count(table->memberships) : 0;
    sparse by_feature = {0};
    float *counts = NULL;
    TRY(sparse_transpose(context, &scratch, table->features, &by_feature));
    ALLOCATE(context, &scratch, counts, rows);
    ALLOCATE(context, memory, fit->start, (int64_t)fit->weights.rows + 1);
    ALLOCATE(context, memory, fit->squares, fit->weights.rows);
    ALLOCATE(context, memory, fit->row, sparse_count(&by_feature) + rows + memberships);
    ALLOCATE(context, memory, fit->value, sparse_count(&by_feature) + rows + memberships);
    for (int64_t at = 0; at < memberships; at++) {
        counts[table->memberships->index[at]]++;
    }
    TEAM_ADD(table->holders, counts, rows);
    for (int32_t column = 0; column < fit->weights.rows; column++) {
        fit->start[column + 1] = fit->start[column];
        sparse_row entries = column < intercept ? row_of(&by_feature, column)
                             : column == intercept || !table->memberships
                                 ? (sparse_row){.count = rows}
                                 : row_of(table->memberships, column - intercept - 1);
        for (int32_t at = 0; at < entries.count; at++) {
            int32_t row = entries.index ? entries.index[at] : at;
            float value =
                column > intercept ? 1 / sqrtf(counts[row]) : (float)value_at(entries, at);
            add_entry(fit, column, row, value * table->row_scale[row]);
        }
    }
    return THAW_OK;
}

thaw_status regression_open(thaw_context *context, arena *memory, const feature_table *table,
                            int32_t targets, regression *opened) {
    int32_t intercept = table->features->columns;
    int32_t columns = intercept + 1 + (table->memberships ? table->memberships->rows : 0);
    *opened = (regression){.groups = table->groups + 2};
    TRY(kernels_choose(context, &opened->kernel));
    TRY(dense_allocate(context, memory, columns, targets, &opened->weights));
    TRY(dense_allocate(context, memory, opened->groups, targets, &opened->penalties));
    TRY(dense_allocate(context, memory, table->features->rows, targets, &opened->residuals));
    ALLOCATE(context, memory, opened->step, opened->weights.stride);
    ALLOCATE(context, memory, opened->noise, opened->weights.stride);
    ALLOCATE(context, memory, opened->first, opened->groups + 1);
    memcpy(opened->first, table->first, (size_t)(table->groups + 1) * sizeof *table->first);
    opened->first[table->groups + 1] = intercept + 1;
    opened->first[table->groups + 2] = columns;
    for (int32_t group = 0; group < opened->groups; group++) {
        for (int32_t target = 0; target < targets; target++) {
            dense_row(opened->penalties, group)[target] =
                group == table->groups ? INTERCEPT_PENALTY : FIRST_PENALTY;
        }
    }
    return fill_columns(context, memory, table, opened);
}

static weighted_rows entries_of(const regression *fit, int32_t column) {
    int64_t first = fit->start[column];
    return (weighted_rows){(int32_t)(fit->start[column + 1] - first), fit->row + first,
                           fit->value + first};
}

/* The numbers are drawn first, so that the loop with the roots is vectorised. */
static void add_noise(const regression *fit, float squares, const float *penalties,
                      random_stream *stream, const float *variances) {
    float *restrict noise = fit->noise;
    float *restrict step = fit->step;
    random_normals(stream, fit->weights.columns, noise);
    for (int32_t at = 0; at < fit->weights.columns; at++) {
        step[at] += noise[at] * sqrtf(variances[at] / (squares + penalties[at]));
    }
}

static void update_column(const regression *fit, int32_t column, const float *penalties,
                          random_stream *stream, const float *variances) {
    float *restrict weights = dense_row(fit->weights, column);
    float *restrict step = fit->step;
    float squares = fit->squares[column];
    memset(step, 0, (size_t)dense_stride(fit->weights.columns) * sizeof *step);
    fit->kernel->add_rows(fit->residuals, entries_of(fit, column), step);
    for (int32_t at = 0; at < fit->weights.columns; at++) {
        step[at] = (penalties[at] * weights[at] - step[at]) / (squares + penalties[at]);
    }
    if (stream) {
        add_noise(fit, squares, penalties, stream, variances);
    }
    for (int32_t at = 0; at < fit->weights.columns; at++) {
        weights[at] -= step[at];
    }
    fit->kernel->add_to_rows(fit->residuals, entries_of(fit, column), step);
}

/* The intercept goes first, so that the features need not explain the mean. */
void regression_sweep(const regression *fit, span steps, random_stream *stream,
                      const float *variances) {
    int64_t step = 0;
    for (int32_t next = 0; next < fit->groups; next++) {
        int32_t group = (next + fit->groups - 2) % fit->groups;
        for (int32_t column = fit->first[group]; column < fit->first[group + 1]; column++) {
            if (step >= steps.first && step < steps.end) {
                update_column(fit, column, dense_row(fit->penalties, group), stream, variances);
            }
            step++;
        }
    }
}

/* The last PROBES targets are random signs. How much of them a group manages to fit estimates its
 * effective number of parameters (Hutchinson's trace estimator). */
typedef struct ridge {
    regression fit;
    int32_t targets;
    dense overlaps; /* columns x PROBES: each column's product with the signs */
    double *parameters;
    double rows;
} ridge;

static void set_targets(ridge *job, const feature_table *table, dense targets) {
    const regression *fit = &job->fit;
    for (int32_t row = 0; row < targets.rows; row++) {
        random_stream stream = random_open(0, (uint64_t)row);
        uint64_t signs = random_bits(&stream);
        float *residual = dense_row(fit->residuals, row);
        for (int32_t at = 0; table->row_scale[row] > 0 && at < fit->residuals.columns; at++) {
            residual[at] = at < job->targets ? table->row_scale[row] * dense_row(targets, row)[at]
                                             : (float)(signs >> (at - job->targets) & 1) * 2 - 1;
        }
        job->rows += table->row_scale[row] > 0;
    }
    for (int32_t column = 0; column < fit->weights.rows; column++) {
        weighted_rows entries = entries_of(fit, column);
        for (int32_t at = 0; at < entries.count; at++) {
            const float *signs = dense_row(fit->residuals, entries.index[at]) + job->targets;
            for (int probe = 0; probe < PROBES; probe++) {
                dense_row(job->overlaps, column)[probe] += entries.weight[at] * signs[probe];
            }
        }
    }
}

static double sum_products(dense a, dense b) {
    double sum = 0;
    for (int32_t row = 0; row < a.rows; row++) {
        float in_row = 0;
#pragma omp simd reduction(+ : in_row)
        for (int32_t at = 0; at < a.columns; at++) {
            in_row += dense_row(a, row)[at] * dense_row(b, row)[at];
        }
        sum += in_row;
    }
    return sum;
}

/* MacKay's update: penalty = parameters x noise / |weights|^2. Returns all the parameters. */
static double update_penalties(const ridge *job) {
    const regression *fit = &job->fit;
    double total = 0;
    for (int32_t group = 0; group < fit->groups; group++) {
        int32_t count = fit->first[group + 1] - fit->first[group];
        dense weights = dense_rows(fit->weights, fit->first[group], count);
        double fitted = sum_products(dense_rows(job->overlaps, fit->first[group], count),
                                     dense_columns(weights, job->targets, PROBES));
        job->parameters[group] = MAX(fitted / PROBES, 1e-3);
        total += job->parameters[group];
    }
    dense errors = dense_columns(fit->residuals, 0, job->targets);
    double noise = sum_products(errors, errors) / MAX(job->rows - total, 0.1 * job->rows);
    for (int32_t group = 0; group < fit->groups - 2; group++) {
        int32_t count = fit->first[group + 1] - fit->first[group];
        dense weights =
            dense_columns(dense_rows(fit->weights, fit->first[group], count), 0, job->targets);
        float *penalties = dense_row(fit->penalties, group);
        double penalty = job->parameters[group] * noise / (sum_products(weights, weights) + 1e-30);
        penalty = CLAMP(penalty, MAX(penalties[0] / 3.0, 0.05), penalties[0] * 3.0);
        for (int32_t at = 0; at < fit->penalties.columns; at++) {
            penalties[at] = (float)penalty;
        }
    }
    return total;
}

/* Within a round the targets do not depend on one another, so each thread takes some. */
static thaw_status sweep_targets(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    regression part = *(const regression *)shared;
    part.weights = dense_columns(part.weights, (int32_t)first, (int32_t)(end - first));
    part.penalties = dense_columns(part.penalties, (int32_t)first, part.weights.columns);
    part.residuals = dense_columns(part.residuals, (int32_t)first, part.weights.columns);
    part.step += first;
    for (int sweep = 0; sweep < SWEEPS_A_ROUND; sweep++) {
        regression_sweep(&part, (span){0, part.weights.rows}, NULL, NULL);
    }
    return THAW_OK;
}

static thaw_status fit_rows(thaw_context *context, const feature_table *table, dense targets,
                            dense weights, double *optimism) {
    SCRATCH(scratch);
    ridge job = {.targets = targets.columns};
    TRY(regression_open(context, &scratch, table, targets.columns + PROBES, &job.fit));
    TRY(dense_allocate(context, &scratch, weights.rows, PROBES, &job.overlaps));
    ALLOCATE(context, &scratch, job.parameters, job.fit.groups);
    set_targets(&job, table, targets);
    int32_t share = (int32_t)divide_up(job.fit.weights.columns, thread_count(context));
    double parameters = 0;
    int rounds = table->features->columns ? ROUNDS : 1;
    for (int round = 0; round < rounds; round++) {
        TRY(report_progress(context, "Learning from attributes", round, rounds));
        TRY(parallel_run(context, &(parallel_loop){.count = job.fit.weights.columns,
                                                   .grain = dense_stride(share),
                                                   .shared = &job.fit,
                                                   .body = sweep_targets}));
        parameters = update_penalties(&job);
    }
    dense_copy(dense_columns(job.fit.weights, 0, targets.columns), weights);
    *optimism = pow(MAX(1 - parameters / job.rows, 0.5), -2); /* generalised cross-validation */
    return THAW_OK;
}

thaw_status ridge_fit(thaw_context *context, const feature_table *table, dense targets,
                      dense weights, double *optimism) {
    int64_t wanted = MAX(ENOUGH_ROWS, (int64_t)ROWS_TO_A_FEATURE * table->features->columns);
    sparse features = *table->features;
    feature_table sample = *table;
    for (features.rows = 0; features.rows < targets.rows && wanted > 0; features.rows++) {
        wanted -= table->row_scale[features.rows] > 0;
    }
    sample.features = &features;
    return fit_rows(context, &sample, dense_rows(targets, 0, features.rows), weights, optimism);
}

void ridge_predict(dense weights, sparse_row features, float *restrict predicted) {
    memcpy(predicted, dense_row(weights, weights.rows - 1),
           (size_t)weights.columns * sizeof *predicted);
    for (int32_t next = 0; next < features.count; next++) {
        const float *row = dense_row(weights, features.index[next]);
        float value = (float)value_at(features, next);
        for (int32_t at = 0; at < weights.columns; at++) {
            predicted[at] += value * row[at];
        }
    }
}
