#include "kernel/panel.h"

enum {
    LINE = 16,  /* floats to a cache line */
    AHEAD = 6,  /* how many rows early one is fetched */
    SCORED = 64 /* rows at a time */
};

/* One pass, so that the arithmetic hides the wait for the rows ahead. The first panel of the sum
 * stays in registers. */
INLINED void add_each_error(int parts, row_system system, const float *vector, float *sum) {
    weighted_rows rows = system.weights;
    int64_t width = parts < PANEL ? 0 : system.others.columns;
    floats sums[PANEL] = {0};
    for (int32_t next = 0; next < rows.count; next++) {
        const float *row = dense_row(system.others, rows.index[next]);
        const float *ahead =
            dense_row(system.others, rows.index[MIN(next + AHEAD, rows.count - 1)]);
        floats products[2] = {0};
        for (int at = 0; at < parts * LANES; at += LINE) {
            __builtin_prefetch(ahead + at);
        }
        for (int64_t at = (int64_t)PANEL * LANES; at < width; at += LINE) {
            __builtin_prefetch(ahead + at);
            for (int lane = 0; lane < LINE; lane += LANES) {
                products[lane / LANES % 2] +=
                    FLOATS_AT(vector + at + lane) * FLOATS_AT(row + at + lane);
            }
        }
        for (int64_t part = 0; part < parts; part++) {
            products[part % 2] += FLOATS_AT(vector + part * LANES) * FLOATS_AT(row + part * LANES);
        }
        float error = (system.pull ? system.pull[next] : 0) -
                      rows.weight[next] * sum_lanes(products[0] + products[1]);
        for (int64_t part = 0; part < parts; part++) {
            sums[part] += error * FLOATS_AT(row + part * LANES);
        }
        for (int64_t at = (int64_t)PANEL * LANES; at < width; at += LINE) {
            for (int lane = 0; lane < LINE; lane += LANES) {
                FLOATS_AT(sum + at + lane) += error * FLOATS_AT(row + at + lane);
            }
        }
    }
    for (int64_t part = 0; part < parts; part++) {
        FLOATS_AT(sum + part * LANES) += sums[part];
    }
}

/* The right side less the matrix times `vector`. A NULL pull makes the right side 0. */
static void find_residual(const row_system *system, const float *vector, float *residual) {
    for (int32_t at = 0; at < system->others.columns; at += LANES) {
        FLOATS_AT(residual + at) = -FLOATS_AT(system->diagonal + at) * FLOATS_AT(vector + at);
    }
    WITH_PANEL(system->others.columns, add_each_error, *system, vector, residual)
}

static inline float weighted_squares(const float *weights, const float *vector, int32_t width) {
    floats sums = {0};
    for (int32_t at = 0; at < width; at += LANES) {
        sums += FLOATS_AT(weights + at) * FLOATS_AT(vector + at) * FLOATS_AT(vector + at);
    }
    return sum_lanes(sums);
}

/* direction' A direction, for a last step, which does not need the product itself. */
static float find_curvature(const row_system *system, const float *direction) {
    float sum = weighted_squares(system->diagonal, direction, system->others.columns);
    for (int32_t first = 0; first < system->weights.count; first += SCORED) {
        weighted_rows some = some_rows(system->weights, first, SCORED);
        float scores[SCORED];
        int32_t whole = some.count / LANES * LANES;
        VARIANT(score_rows)(system->others, some.index, some.count, direction, scores);
        sum += weighted_squares(some.weight, scores, whole);
        for (int32_t at = whole; at < some.count; at++) {
            sum += some.weight[at] * scores[at] * scores[at];
        }
    }
    return sum;
}

/* The same, leaving minus the product in `change`. */
static float find_change(row_system system, const float *direction, float *change) {
    floats sums = {0};
    system.pull = NULL;
    find_residual(&system, direction, change);
    for (int32_t at = 0; at < system.others.columns; at += LANES) {
        sums -= FLOATS_AT(direction + at) * FLOATS_AT(change + at);
    }
    return sum_lanes(sums);
}

void VARIANT(improve_row)(const row_system *system, const descent *plan, float *row) {
    int32_t width = system->others.columns;
    float *residual = dense_row(plan->spare, 0);
    float *direction = dense_row(plan->spare, 1);
    float *change = dense_row(plan->spare, 2);
    float size_before = 0;
    find_residual(system, row, residual);
    for (int step = 1; step <= plan->steps; step++) {
        float size = weighted_squares(system->conditioner, residual, width);
        if (size < 1e-20F) {
            return;
        }
        for (int32_t at = 0; at < width; at += LANES) {
            FLOATS_AT(direction + at) =
                FLOATS_AT(system->conditioner + at) * FLOATS_AT(residual + at) +
                (step > 1 ? size / size_before * FLOATS_AT(direction + at) : (floats){0});
        }
        float curvature = step < plan->steps ? find_change(*system, direction, change)
                                             : find_curvature(system, direction);
        float length = curvature > 0 ? size / curvature : 0;
        for (int32_t at = 0; at < width; at += LANES) {
            FLOATS_AT(row + at) += plan->reach * length * FLOATS_AT(direction + at);
            FLOATS_AT(residual + at) += length * FLOATS_AT(change + at);
        }
        size_before = size;
    }
}
