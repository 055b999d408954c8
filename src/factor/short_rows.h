/* Drawing a row that has few entries, by a system as large as their number rather than as the row
 * is wide (Bhattacharya, Chakraborty and Mallick 2016). The draw is as exact as solve_row's. */
#pragma once

#include "factor/rows.h"

/* One thread's working memory, for one precision P. With R'R = the inverse of P, the row is R'x for
 * an x whose precision is the identity. */
typedef struct short_solver {
    const kernels *kernel;
    int32_t most;    /* entries, beyond which solve_row is quicker */
    dense root;      /* R */
    float *diagonal; /* of R if it has no other entries, and otherwise NULL */
    int32_t *every;  /* 0, 1, 2 and so on */
    dense terms;     /* R v x the root of its weight, for each entry */
    dense gram;
    float *white; /* x */
    float *slack; /* for each entry */
} short_solver;

/* O(width^3). */
THAW_CHECKED thaw_status short_solver_open(thaw_context *context, arena *memory, dense precision,
                                           short_solver *self);

/* As solve_row with that precision and no penalty, for at most self->most entries. `noise` has a
 * standard normal number for each column and then for each entry. O(count^2 x width), plus
 * O(count x width^2) unless the precision is diagonal. */
void draw_short_row(const short_solver *self, const row_terms *terms, const float *noise,
                    float *row);
