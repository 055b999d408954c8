/* Linear maps from sparse features to many targets at once, with one penalty for each group of
 * features, so that a useless attribute is shrunk away and a telling one is not. */
#pragma once

#include "base/random.h"
#include "base/team.h"
#include "data/sparse.h"
#include "kernel/kernels.h"

typedef struct feature_table {
    const sparse *features; /* rows x features */
    int32_t groups;
    const int32_t *first;   /* each group's first feature, then the number of features */
    const float *row_scale; /* the root of each row's weight; 0 leaves the row out */
    /* Optional: a further group, in which each row has 1 / sqrt(its count) at each of its entries.
     * It is given transposed. */
    const sparse *memberships;
    const thaw_team *holders; /* if each of these processes has only some rows of `memberships` */
} feature_table;

/* The columns are the features, the intercept (a group of its own), then the memberships. */
typedef struct regression {
    const kernels *kernel;
    int32_t groups;
    int32_t *first;
    int64_t *start; /* each column's entries */
    int32_t *row;
    float *value;
    float *squares;  /* each column's sum of them */
    dense weights;   /* columns x targets */
    dense penalties; /* groups x targets */
    dense residuals; /* rows x targets; the caller puts the scaled targets here */
    float *step;
    float *noise;
} regression;

static inline dense membership_weights(const regression *fit) {
    int32_t first = fit->first[fit->groups - 1];
    return dense_rows(fit->weights, first, fit->weights.rows - first);
}

THAW_CHECKED thaw_status regression_open(thaw_context *context, arena *memory,
                                         const feature_table *table, int32_t targets,
                                         regression *opened);

/* Updates each column's weights in turn, and the residuals with them. O(entries x targets). With a
 * stream it draws them instead, given each target's residual variance: a Gibbs sweep. A step is a
 * column, in the order of the intercept, the memberships, then the features. */
void regression_sweep(const regression *fit, span steps, random_stream *stream,
                      const float *variances);

/* Ridge regression with nothing to tune: each group's penalty maximises the evidence. `weights` has
 * a row for each feature and one for the intercept. *optimism receives the ratio of the squared
 * error to expect on new rows to that on these. The rows must be in random order, since of very
 * many only the first are read. */
THAW_CHECKED thaw_status ridge_fit(thaw_context *context, const feature_table *table, dense targets,
                                   dense weights, double *optimism);

/* Writes weights.columns numbers. */
void ridge_predict(dense weights, sparse_row features, float *predicted);
