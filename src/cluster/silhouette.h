/* The silhouette (Rousseeuw 1987): from -1 to 1, how much nearer points are to their own cluster
 * than to the next. */
#pragma once

#include "kernel/blas/dense.h"

typedef struct silhouette_request {
    dense points;
    const int32_t *labels; /* below `clusters`; a point with a negative one is left out */
    int32_t clusters;
    int32_t most_scored; /* of more points, a seeded sample of this many is scored */
    uint64_t seed;
} silhouette_request;

/* The mean over the scored points, each against all the others. NaN with fewer than two clusters.
 * O(points x scored) time and O(points) memory. */
THAW_CHECKED thaw_status silhouette(thaw_context *context, silhouette_request request,
                                    double *mean);
