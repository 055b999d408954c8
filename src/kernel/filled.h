/* The distance statistics of rows whose gaps are filled with 0, from sums over their overlap.
 * similarity/filled.c has the method, and says what k and a reach are. */
#pragma once

#include "kernel/distance.h"

/* What the measures need of a whole row once zeros fill its gaps. */
typedef struct summary {
    int32_t count;
    int32_t is_flat; /* all entries are equal; no bool, since a model file may hold any bytes */
    double sum;
    double squares;
    double spread; /* the squares about the mean */
    /* For the distance measures. */
    double low;
    double high;
    double total_reach;
    double variance;
} summary;

/* A value with the row's extremes pulled in, measured from where that puts a gap. */
FORMULA double pulled_in(const summary *whole, double value) {
    return CLAMP(value, whole->low, whole->high) - CLAMP(0, whole->low, whole->high);
}

/* Sums over the overlap. */
typedef struct shared_sums {
    double cells; /* of the two rows' k */
    double rows;  /* of their reaches */
    double values;
} shared_sums;

/* The sum of the products of the two sides' k, by writing each k in terms of the distance. `sizes`
 * are of |x| and |y|, and `mixed` sums each of those times the other side's row sum of distances.
 */
FORMULA double k_products(distance_rule rule, double count, double distances, point_sums sizes,
                          double mixed) {
    return distances / 4 + (count * sizes.xy + sizes.x * sizes.y - mixed) / 2 -
           left_out(rule) * sizes.xy;
}

/* The sums of two flat rows, such as a binary matrix has. */
FORMULA shared_sums flat_sums(distance_rule rule, const summary *a, const summary *b,
                              int32_t overlap) {
    double share = overlap / ((double)a->count * b->count);
    double sizes = (a->high - a->low) * (b->high - b->low);
    return (shared_sums){.cells = sizes * overlap * (overlap - left_out(rule)),
                         .rows = share * a->total_reach * b->total_reach,
                         .values = share * a->sum * b->sum};
}

/* For a matrix of n columns. NaN if those are too few. */
FORMULA double statistic_from(distance_rule rule, double n, const summary *a, const summary *b,
                              shared_sums shared) {
    if (n < fewest_points(rule)) {
        return NAN;
    }
    double xy = 4 * CENTRED_PRODUCT(n, left_out(rule), shared.cells, shared.rows,
                                    a->total_reach * b->total_reach);
    return distance_statistic(rule,
                              (distance_sums){.count = n,
                                              .xy = xy,
                                              .xx = a->variance,
                                              .yy = b->variance,
                                              .covariance = shared.values - a->sum * b->sum / n,
                                              .variances = a->spread * b->spread});
}
