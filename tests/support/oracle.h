/* The similarity measures by their plain, slow definitions. */
#pragma once

#include "similarity/search.h"

/* bcdcor, dcor or dcov of two samples, from every pair's distance. O(n^2). */
double oracle_distance(measure chosen, thaw_sample x, thaw_sample y);

/* The similarity of row `b` to the query with its overlap, ignoring `min_overlap`. */
typedef struct oracle_answer {
    double similarity; /* NaN where undefined */
    int32_t overlap;
    double scale; /* what an error is relative to: 1, or for dcov the bound on its size */
} oracle_answer;

oracle_answer oracle_compare(const sparse *matrix, const search_options *options, sparse_row query,
                             int32_t b);
