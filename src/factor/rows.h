/* The least-squares problem of one user or item, given the other side's factors v:
 *
 *     (precision + sum of weight x v v') u = prior pull + sum of pull x v
 *
 * For ratings, weight is the noise's precision and pull is weight x rating. For implicit feedback
 * every cell counts as a 0 of weight 1, through the Gram matrix within `precision`; an observed
 * cell adds its weight, and its pull is (1 + weight) x preference. */
#pragma once

#include "data/sparse.h"
#include "kernel/kernels.h"

/* One side's observations, row by row. */
typedef struct observations {
    sparse pattern; /* only its entries' places are used */
    float *weight;  /* for each entry */
    float *pull;
    /* Where all are alike, every row reads them from the start, and the longest sets the size. */
    bool shares_weights;
    bool shares_pulls;
} observations;

/* The other side's. */
THAW_CHECKED thaw_status observations_transpose(thaw_context *context, arena *memory,
                                                const observations *seen, observations *transposed);

/* Both sides of a factorisation, by thaw_side. With biases a user is (bias, 1, ...) and an item
 * (1, bias, ...), so that their product includes both. */
typedef struct factor_problem {
    observations seen[2];
    bool is_implicit;
    bool has_biases;
    uint64_t seed;
    int32_t sweeps;
    dense factors[2]; /* the result */
} factor_problem;

/* The column that holds 1 on that side, where there are biases; the other is the side's bias. */
static inline int32_t unit_column(int side) {
    return 1 - side;
}

/* The prior precision that holds that column at 1. */
#define UNIT_PRECISION 1e10F

typedef struct row_terms {
    dense others;
    weighted_rows weights;
    const float *pull;
    dense precision;
    float penalty; /* added to the precision's diagonal */
} row_terms;

static inline row_terms terms_of(const observations *seen, int32_t row, dense others,
                                 dense precision) {
    int64_t first = seen->pattern.start[row];
    int32_t count = (int32_t)(seen->pattern.start[row + 1] - first);
    return (row_terms){
        others,
        {count, seen->pattern.index + first, seen->weight + (seen->shares_weights ? 0 : first)},
        seen->pull + (seen->shares_pulls ? 0 : first),
        precision};
}

/* `row` comes with the prior pull and leaves with the solution, or with `noise` a draw around it.
 * `gram`, of the precision's shape, is left factorised. O(count x width^2 + width^3). */
void solve_row(const kernels *kernel, const row_terms *terms, const float *noise, dense gram,
               float *row);

/* Small seeded values, and the unit columns. Rows with no observations stay 0 otherwise. */
void initialise_factors(const factor_problem *problem, float spread);
