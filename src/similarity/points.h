/* The exact distance statistics of points in the plane, in doubles and O(n log n). */
#pragma once

#include "base/arena.h"
#include "kernel/kernels.h"

typedef struct point_set {
    const kernels *kernels;
    ranked_points points; /* the caller fills these */
    double *x_rows;       /* the row sums a_i, in the order of x */
    double *y_rows;       /* b_i, in the order of y */
} point_set;

THAW_CHECKED thaw_status points_open(thaw_context *context, arena *memory, const kernels *chosen,
                                     int32_t capacity, point_set *set);

/* The sum of a_ij b_ij. Also sets the row sums. Most accurate for values that lie around 0. */
double sum_distance_products(point_set *set);

/* There must be enough points for the rule. Changes their values. */
double points_statistic(point_set *set, distance_rule rule);
