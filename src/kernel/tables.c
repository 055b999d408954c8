/* The distance statistics from a table of counts.
 *
 * A rating is the sum of the steps between the levels below it, and the distance of two ratings
 * is the sum of the steps between them. So each statistic is a weighted sum, over a step of x and
 * a step of y, of that for two binary vectors: "is above this step". Those depend only on how many
 * points are above either step and above both (see similarity/filled.c). */
#include "kernel/block.h"

#include <string.h>

typedef VECTOR_OF(int64_t, DOUBLE_LANES) double_masks;

/* For each partner of a block, the points at or above a level of x and a level of y. */
typedef int32_t points_above[MOST_LEVELS][MOST_LEVELS][BLOCK_ROWS];

static void accumulate(const count_tables *tables, int32_t *counts, points_above above) {
    int x_count = tables->x->count;
    int y_count = tables->y->count;
    for (int x = x_count - 1; x >= 0; x--) {
        int32_t *cells = counts + x * tables->plane;
        integers in_row[BLOCK_ROWS / LANES] = {0};
        for (int64_t y = y_count - 1; y >= 0; y--) {
            for (int lane = 0; lane < BLOCK_ROWS; lane += LANES) {
                integers *cell = (integers *)(cells + y * BLOCK_ROWS + lane);
                integers sum = in_row[lane / LANES] += *cell;
                *cell = (integers){0};
                if (x + 1 < x_count) {
                    sum += *(integers *)&above[x + 1][y][lane];
                }
                *(integers *)&above[x][y][lane] = sum;
            }
        }
    }
}

static inline doubles load_counts(const int32_t *counts) {
    doubles loaded;
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        loaded[lane] = counts[lane];
    }
    return loaded;
}

/* One side of the table. Arrays are by the level above a step. */
typedef struct margin {
    doubles step[MOST_LEVELS];   /* 0 where the centring is blind to it, which keeps a 0 exact */
    doubles reach[MOST_LEVELS];  /* step x the row sum of a point above it */
    doubles linear[MOST_LEVELS]; /* the step, for the ordinary covariance */
    doubles total_reach;
    doubles variance; /* of the distances, times (n - out)(n - 2 out) */
    doubles sum;
    doubles spread;
} margin;

/* `counts` is the points at or above the lowest level, and `stride` leads to the next. */
__attribute__((always_inline)) static inline void sum_margin(distance_rule rule,
                                                             const level_list *side,
                                                             const int32_t *counts, int64_t stride,
                                                             margin *sums) {
    double out = left_out(rule);
    doubles n = load_counts(counts);
    doubles lower = {0};
    doubles lower_linear = {0};
    sums->total_reach = sums->variance = sums->sum = sums->spread = (doubles){0};
    for (int level = 1; level < side->count; level++) {
        doubles above = load_counts(counts + level * stride);
        doubles below = n - above;
        double_masks size =
            (double_masks)((doubles){0} + (side->value[level] - side->value[level - 1]));
        doubles step = (doubles)(size & ((above > out) & (below > out)));
        doubles reach = step * (above - out);
        doubles pairs_below = step * below * (below - out);
        sums->step[level] = step;
        sums->reach[level] = reach;
        sums->total_reach += reach * above;
        sums->variance += reach * above * (2 * lower + pairs_below);
        lower += pairs_below;
        if (rule.is_signed) {
            doubles linear = (doubles)(size & (below > 0));
            sums->linear[level] = linear;
            sums->sum += linear * above;
            sums->spread += linear * above * (2 * lower_linear + linear * below);
            lower_linear += linear * below;
        }
    }
}

/* Fills the sums of DOUBLE_LANES partners, from `first`. */
static void sum_table(const count_tables *tables, points_above above, int first, block_sums *sums) {
    distance_rule rule = tables->rule;
    double out = left_out(rule);
    margin x;
    margin y;
    sum_margin(rule, tables->x, &above[0][0][first], (int64_t)MOST_LEVELS * BLOCK_ROWS, &x);
    sum_margin(rule, tables->y, &above[0][0][first], BLOCK_ROWS, &y);
    doubles cells = {0};
    doubles rows = {0};
    doubles products = {0};
    for (int i = 1; i < tables->x->count; i++) {
        doubles row_cells = {0};
        doubles row_rows = {0};
        doubles row_products = {0};
        for (int j = 1; j < tables->y->count; j++) {
            doubles both = load_counts(&above[i][j][first]);
            row_cells += y.step[j] * (both * (both - out));
            row_rows += y.reach[j] * both;
            if (rule.is_signed) {
                row_products += y.linear[j] * both;
            }
        }
        cells += x.step[i] * row_cells;
        rows += x.reach[i] * row_rows;
        if (rule.is_signed) {
            products += x.linear[i] * row_products;
        }
    }
    doubles n = load_counts(&above[0][0][first]);
    doubles scale = 4 * (1 / ((n - out) * (n - 2 * out)));
    *(doubles *)&sums->count[first] = n;
    *(doubles *)&sums->xy[first] =
        4 * CENTRED_PRODUCT(n, out, cells, rows, x.total_reach * y.total_reach);
    *(doubles *)&sums->xx[first] = scale * x.variance;
    *(doubles *)&sums->yy[first] = scale * y.variance;
    *(doubles *)&sums->covariance[first] = n * products - x.sum * y.sum;
    *(doubles *)&sums->variances[first] = x.spread * y.spread;
}

void VARIANT(compare_tables)(const count_tables *tables, block_results *results) {
    _Alignas(64) points_above above;
    memset(above[0][0], 0, sizeof above[0][0]);
    for (int64_t block = 0; block < tables->blocks; block++) {
        accumulate(tables, tables->counts + block * tables->y->count * BLOCK_ROWS, above);
        int32_t most = 0;
        for (int lane = 0; lane < BLOCK_ROWS; lane++) {
            results[block].overlap[lane] = above[0][0][lane];
            most = above[0][0][lane] > most ? above[0][0][lane] : most;
        }
        if (most >= tables->least_overlap) {
            block_sums sums;
            for (int first = 0; first < BLOCK_ROWS; first += DOUBLE_LANES) {
                sum_table(tables, above, first, &sums);
            }
            finish_block(tables->rule, &sums, results[block].similarity);
        }
    }
}
