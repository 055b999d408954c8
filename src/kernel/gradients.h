/* Conjugate gradients for one row of a factor model. Vectors are padded as dense rows are. */
#pragma once

#include "kernel/factor.h"

/* (diagonal + sum of weight x v v') u = sum of pull x v, over the chosen rows v of `others`. */
typedef struct row_system {
    dense others;
    weighted_rows weights;
    const float *pull;
    const float *diagonal; /* positive */
    /* Near the reciprocals of the whole matrix's diagonal. A 0 holds that entry of u as it is. */
    const float *conditioner;
} row_system;

typedef struct descent {
    int steps;
    float reach; /* how far to move, as a share of what the steps find; between 0 and 2 */
    dense spare; /* DESCENT_VECTORS rows, as wide as the others */
} descent;

enum { DESCENT_VECTORS = 3 };

/* Moves `row` towards the solution. O((steps + 1) x count x width). */
typedef void improve_row_kernel(const row_system *system, const descent *plan, float *row);
