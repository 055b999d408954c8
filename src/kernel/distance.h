/* Distance covariance and correlation: the formulas that every path shares, and the kernels.
 * Notation: a_ij = |x_i - x_j|, with row sums a_i and total a; b likewise from y. */
#pragma once

#include "base/numbers.h"

#include <math.h>

typedef struct distance_rule {
    bool is_biased;     /* dcor's double centring rather than U-centring */
    bool is_covariance; /* not divided by the variances */
    bool is_signed;     /* max(statistic, 0) x the sign of the ordinary covariance */
} distance_rule;

/* 1 where the centring leaves out the diagonal, as U-centring does; otherwise 0. */
FORMULA int left_out(distance_rule rule) {
    return !rule.is_biased;
}

FORMULA int32_t fewest_points(distance_rule rule) {
    return rule.is_biased ? 2 : 4;
}

/* The inner product of two centred distance matrices of n points, from the sum of a_ij b_ij, the
 * sum of a_i b_i, and a b. `out` is left_out(). For numbers and for vectors of them. */
#define CENTRED_PRODUCT(n, out, cells, rows, totals)                                               \
    ((cells) + ((totals)-2 * ((n) - (out)) * (rows)) * (1 / (((n) - (out)) * ((n)-2 * (out)))))

typedef struct distance_sums {
    double count;
    double xy; /* CENTRED_PRODUCT of x and y */
    double xx;
    double yy;
    /* Read only for a signed rule: the ordinary covariance and the product of the ordinary
     * variances, on any common scale. */
    double covariance;
    double variances;
} distance_sums;

/* The count must be enough for the rule. Branches only on the rule, so loops over it vectorise. */
FORMULA double distance_statistic(distance_rule rule, distance_sums sums) {
    double statistic = 0;
    double variances = sums.xx * sums.yy;
    if (rule.is_covariance) {
        statistic = sums.xy / (sums.count * (sums.count - 3));
    } else {
        statistic = variances <= 0 ? 0 : sums.xy / sqrt(variances);
        statistic = statistic > 1 ? 1 : statistic;
        statistic = statistic < -1 ? -1 : statistic;
    }
    /* Stars often give exactly 0, which rounding would make positive on one path and not another.
     */
    statistic = sums.xy * sums.xy <= 1e-28 * variances ? 0 : statistic;
    if (rule.is_biased) {
        statistic = sqrt(statistic < 0 ? 0 : statistic);
    }
    if (rule.is_signed) {
        /* Stars often have a covariance of exactly 0, to which rounding would give a sign. */
        statistic = sums.covariance * sums.covariance <= 1e-18 * sums.variances ? 0 : statistic;
        statistic = statistic < 0 ? 0 : statistic;
        statistic = sums.covariance < 0 ? -statistic : statistic;
    }
    return statistic;
}

/* Sums over points, and over the products of their two numbers. */
typedef struct point_sums {
    double x;
    double y;
    double xx;
    double yy;
    double xy;
} point_sums;

FORMULA void add_to_sums(point_sums *sums, double x, double y) {
    sums->x += x;
    sums->y += y;
    sums->xx += x * x;
    sums->yy += y * y;
    sums->xy += x * y;
}

/* From the sum of a_ij b_ij over n points, and sums of: the values as given, which only a signed
 * rule reads; the values that the distances are between; and the distances' row sums. */
FORMULA double statistic_of_products(distance_rule rule, double n, double cells, point_sums raw,
                                     point_sums values, point_sums rows) {
    double out = left_out(rule);
    double x_cells = 2 * (n * values.xx - values.x * values.x);
    double y_cells = 2 * (n * values.yy - values.y * values.y);
    distance_sums sums = {.count = n,
                          .xy = CENTRED_PRODUCT(n, out, cells, rows.xy, rows.x * rows.y),
                          .xx = CENTRED_PRODUCT(n, out, x_cells, rows.xx, rows.x * rows.x),
                          .yy = CENTRED_PRODUCT(n, out, y_cells, rows.yy, rows.y * rows.y),
                          .covariance = n * raw.xy - raw.x * raw.y,
                          .variances = (n * raw.xx - raw.x * raw.x) * (n * raw.yy - raw.y * raw.y)};
    return distance_statistic(rule, sums);
}

/* A similarity of any measure, times overlap / (overlap + shrink). */
FORMULA float shrink_by(float shrink, float similarity, int32_t overlap) {
    float factor = shrink > 0 ? (float)overlap / ((float)overlap + shrink) : 1;
    return similarity * factor + 0.0F; /* the sum turns -0 into 0 */
}

/* ---- One pair, in O(n log n) ---- */

/* Points in ascending order of y: point i is (x[rank[i]], y[i]), and x ascends too. */
typedef struct ranked_points {
    int32_t count;
    double *x;
    double *y;
    int32_t *rank;
    double *tree; /* room for tree_size(count) */
} ranked_points;

static inline int64_t tree_size(int64_t count) {
    return 8 * (count / 3 + 20);
}

/* The sum over j < i of y_i a_ij. */
typedef double weigh_earlier_distances_kernel(const ranked_points *points);

/* ---- One query against blocks of partners ---- */

enum { BLOCK_ROWS = 16 };

/* An entry for each partner. The similarity means nothing where the overlap is too small. */
typedef struct block_results {
    float similarity[BLOCK_ROWS];
    int32_t overlap[BLOCK_ROWS];
} block_results;

enum { MOST_LEVELS = 16 };

/* The distinct values of ratings, ascending. */
typedef struct level_list {
    int32_t count;
    double value[MOST_LEVELS];
} level_list;

/* How often each partner's levels (y) meet each of the query's (x). */
typedef struct count_tables {
    distance_rule rule;
    int32_t least_overlap;
    const level_list *x;
    const level_list *y;
    int32_t blocks;
    int32_t *counts; /* [x level * plane + (block * y->count + y level) * BLOCK_ROWS + partner] */
    int64_t plane;
} count_tables;

/* Exact, in O(levels^2) for each partner. Leaves the counts zero. */
typedef void compare_tables_kernel(const count_tables *tables, block_results *results);

/* A row's range is mapped onto the integers from 1 to LANE_TOP, and 0 stands for a gap. Twice the
 * sum of LANE_ENTRIES of them fits in 31 bits. */
enum { LANE_TOP = (1 << 22) - 1, LANE_ENTRIES = 256 };

typedef struct lane_rows {
    distance_rule rule;
    int32_t count; /* the query's entries, ascending by x */
    int32_t x[LANE_ENTRIES];
    int32_t column[LANE_ENTRIES];
    int32_t blocks;
    int32_t columns;
    const int32_t *panel; /* y: [(block * columns + column) * BLOCK_ROWS + partner] */
} lane_rows;

/* O(count^2) for each partner. Gives NaN where rounding may have cost more than about 1e-5. */
typedef void compare_lanes_kernel(const lane_rows *rows, block_results *results);
