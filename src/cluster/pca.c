#include "cluster/pca.h"

#include "base/numbers.h"

#include <math.h>

static thaw_status find_scatter(thaw_context *context, dense points, float *mean, dense scatter) {
    SCRATCH(scratch);
    double *sums = NULL;
    dense centred;
    ALLOCATE(context, &scratch, sums, points.columns);
    TRY(dense_allocate(context, &scratch, points.rows, points.columns, &centred));
    for (int32_t row = 0; row < points.rows; row++) {
        for (int32_t column = 0; column < points.columns; column++) {
            sums[column] += dense_row(points, row)[column];
        }
    }
    for (int32_t column = 0; column < points.columns; column++) {
        mean[column] = (float)(sums[column] / MAX(points.rows, 1));
    }
    for (int32_t row = 0; row < points.rows; row++) {
        for (int32_t column = 0; column < points.columns; column++) {
            dense_row(centred, row)[column] = dense_row(points, row)[column] - mean[column];
        }
    }
    dense_gram(context, centred, scatter);
    return THAW_OK;
}

static void copy_with_sign(const float *from, int32_t count, float *to) {
    float largest = 0;
    for (int32_t at = 0; at < count; at++) {
        largest = fabsf(from[at]) > fabsf(largest) ? from[at] : largest;
    }
    for (int32_t at = 0; at < count; at++) {
        to[at] = largest < 0 ? -from[at] : from[at];
    }
}

thaw_status pca_fit(thaw_context *context, arena *memory, dense points, int32_t components,
                    principal_axes *fitted) {
    SCRATCH(scratch);
    int32_t columns = points.columns;
    dense scatter;
    float *variances = NULL;
    ALLOCATE(context, memory, fitted->mean, columns);
    TRY(dense_allocate(context, memory, MIN(components, columns), columns, &fitted->axes));
    ALLOCATE(context, &scratch, variances, columns);
    TRY(dense_allocate(context, &scratch, columns, columns, &scatter));
    /* On one thread: LAPACK rounds differently on more, which a network would go on to magnify. */
    thaw_context alone = {.threads = 1};
    TRY(find_scatter(context, points, fitted->mean, scatter));
    thaw_status status = dense_eigen(&alone, scatter, variances);
    if (status != THAW_OK) {
        return FAIL(context, status, "%s", alone.message);
    }
    for (int32_t axis = 0; axis < fitted->axes.rows; axis++) {
        copy_with_sign(dense_row(scatter, columns - 1 - axis), columns,
                       dense_row(fitted->axes, axis));
    }
    return THAW_OK;
}

void pca_project(const principal_axes *fitted, const float *point, float *coordinates) {
    for (int32_t axis = 0; axis < fitted->axes.rows; axis++) {
        const float *direction = dense_row(fitted->axes, axis);
        float sum = 0;
        for (int32_t column = 0; column < fitted->axes.columns; column++) {
            sum += (point[column] - fitted->mean[column]) * direction[column];
        }
        coordinates[axis] = sum;
    }
}
