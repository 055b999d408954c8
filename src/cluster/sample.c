/* thaw_hdbscan: checks a sample and brings it into single precision. */
#include "base/numbers.h"
#include "base/sort.h"
#include "cluster/hdbscan.h"

#include <math.h>

enum {
    USUAL_CLUSTER_SIZE = 5,
    MEDIAN_SAMPLE = 255,
    /* The largest value becomes about 2^40: squares stay finite, and small gaps do not vanish. */
    LARGEST_EXPONENT = 40,
    BYTES_TO_A_ROW = 200,
};

static thaw_status check_request(thaw_context *context, thaw_sample sample,
                                 thaw_hdbscan_options options) {
    if (options.min_cluster_size < 2 || options.min_samples < 1) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "min_cluster_size must be at least 2, and min_samples at least 1");
    }
    if (sample.rows < 0 || sample.rows > INT32_MAX || sample.dimensions < 1 ||
        sample.dimensions > INT32_MAX / 2 || (sample.rows && !sample.values)) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "the sample needs values, at least one dimension and at most %d rows",
                    INT32_MAX);
    }
    double row_bytes = BYTES_TO_A_ROW + 3.0 * sizeof(float) * (double)sample.dimensions;
    TRY(require_memory(context, (double)sample.rows * row_bytes, "clustering this sample"));
    for (int64_t at = 0; at < sample.rows * sample.dimensions; at++) {
        if (!isfinite(sample.values[at])) {
            return FAIL(context, THAW_BAD_INPUT, "row %lld has a missing or infinite value",
                        (long long)(at / sample.dimensions) + 1);
        }
    }
    return THAW_OK;
}

/* Rounding spares what lies near the origin, and an outlier would drag a mean away from it all. */
static double rough_median(thaw_sample sample, int64_t dimension) {
    keyed order[2 * MEDIAN_SAMPLE];
    int64_t count = MIN(sample.rows, MEDIAN_SAMPLE);
    for (int64_t at = 0; at < count; at++) {
        int64_t index = at * sample.rows / count * sample.dimensions + dimension;
        order[at] = (keyed){key_of_number(sample.values[index]), index};
    }
    sort_keyed(order, order + count, count);
    return sample.values[order[count / 2].index];
}

/* Halved, so that it cannot overflow. */
static double offset_from(double centre, double value) {
    return value / 2 - centre / 2;
}

static thaw_status centre_and_scale(thaw_context *context, arena *memory, thaw_sample sample,
                                    dense *points) {
    int32_t columns = (int32_t)sample.dimensions;
    *points = (dense){(int32_t)sample.rows, columns, columns};
    double *centre = NULL;
    ALLOCATE(context, memory, centre, columns);
    ALLOCATE(context, memory, points->at, sample.rows * columns);
    for (int32_t column = 0; column < columns; column++) {
        centre[column] = rough_median(sample, column);
    }
    double largest = 0;
    for (int64_t at = 0; at < sample.rows * columns; at++) {
        largest = MAX(largest, fabs(offset_from(centre[at % columns], sample.values[at])));
    }
    int exponent = 0;
    frexp(largest, &exponent);
    for (int64_t at = 0; at < sample.rows * columns; at++) {
        double offset = offset_from(centre[at % columns], sample.values[at]);
        points->at[at] = (float)ldexp(offset, LARGEST_EXPONENT - exponent);
    }
    return THAW_OK;
}

thaw_status thaw_hdbscan(thaw_context *context, thaw_sample sample,
                         const thaw_hdbscan_options *options, int32_t *labels) {
    SCRATCH(scratch);
    thaw_hdbscan_options chosen = options ? *options : (thaw_hdbscan_options){0};
    chosen.min_cluster_size =
        chosen.min_cluster_size ? chosen.min_cluster_size : USUAL_CLUSTER_SIZE;
    chosen.min_samples = chosen.min_samples ? chosen.min_samples : chosen.min_cluster_size;
    TRY(check_request(context, sample, chosen));
    if (sample.rows == 0) {
        return THAW_OK;
    }
    dense points;
    clustering found;
    TRY(centre_and_scale(context, &scratch, sample, &points));
    TRY(hdbscan(context, &scratch, points, chosen, &found));
    memcpy(labels, found.labels, (size_t)sample.rows * sizeof *labels);
    return THAW_OK;
}
