/* Principal component analysis. */
#pragma once

#include "kernel/blas/dense.h"

typedef struct principal_axes {
    float *mean;
    /* One to a row, by falling variance. An axis's largest entry is positive. */
    dense axes;
} principal_axes;

/* Keeps `components` axes, at most one for each column. O(rows columns^2). */
THAW_CHECKED thaw_status pca_fit(thaw_context *context, arena *memory, dense points,
                                 int32_t components, principal_axes *fitted);

/* Fills one coordinate for each axis. */
void pca_project(const principal_axes *fitted, const float *point, float *coordinates);
