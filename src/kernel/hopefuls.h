/* Kernels that pick the promising few from many scores. */
#pragma once

#include "kernel/blas/dense.h"

/* The place of the first greatest score, or 0 if none is a number. */
typedef int32_t find_greatest_kernel(const float *scores, int32_t count);

enum { SPARE_PLACES = 16 };

/* A search for the places where the score reaches the bar. The scores and the marks are
 * padded as a dense row is. */
typedef struct hopefuls {
    const float *scores;
    float bar;
    int32_t *places; /* has room for SPARE_PLACES more than are wanted */
    int32_t wanted;
    int32_t count;
    const uint8_t *is_blocked; /* optional: marks the places to pass over */
} hopefuls;

/* Looks from `first` until enough are found. Returns where to go on from. */
typedef int32_t find_hopefuls_kernel(hopefuls *search, int32_t first, int32_t end);

enum { STRONG_COLUMNS = 32 };

/* A search of the product of a sparse matrix and a dense one of STRONG_COLUMNS columns, whose rows
 * are then scaled, for the entries whose magnitude reaches their column's bar. */
typedef struct strong_search {
    const int64_t *start; /* the sparse matrix */
    const int32_t *index;
    const float *value;
    dense matrix;
    const float *scales;
    float bars[STRONG_COLUMNS];
    /* Of the row that was found: */
    float products[STRONG_COLUMNS];
    uint32_t passed; /* a bit for each column */
} strong_search;

/* The first row from `first` on that has such an entry; or else `end`. */
typedef int32_t find_strong_kernel(strong_search *search, int32_t first, int32_t end);
