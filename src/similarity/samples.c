/* thaw_bcdcor: the statistic of two samples, with no matrix around them. */
#include "base/numbers.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "similarity/points.h"

/* Copies a sample, scaled by the power of two that keeps its squares within range. */
static thaw_status copy_scaled(thaw_context *context, arena *memory, const char *name,
                               thaw_sample *sample) {
    if (!sample->values || sample->dimensions < 1 || sample->dimensions > INT32_MAX) {
        return FAIL(context, THAW_BAD_ARGUMENT, "%s needs values and at least one dimension", name);
    }
    int64_t count = sample->rows * sample->dimensions;
    double largest = 0;
    for (int64_t at = 0; at < count; at++) {
        if (!isfinite(sample->values[at])) {
            return FAIL(context, THAW_BAD_INPUT, "row %lld of %s has a missing or infinite value",
                        (long long)(at / sample->dimensions) + 1, name);
        }
        largest = MAX(largest, fabs(sample->values[at]));
    }
    int exponent = 0;
    frexp(largest, &exponent);
    double *scaled = NULL;
    ALLOCATE(context, memory, scaled, count);
    for (int64_t at = 0; at < count; at++) {
        scaled[at] = ldexp(sample->values[at], -exponent);
    }
    sample->values = scaled;
    return THAW_OK;
}

/* `order` has room for twice the rows. */
static void sort_sample(thaw_sample sample, keyed *order, double *sorted) {
    for (int64_t at = 0; at < sample.rows; at++) {
        order[at] = (keyed){key_of_number(sample.values[at]), at};
    }
    sort_keyed(order, order + sample.rows, sample.rows);
    for (int64_t at = 0; at < sample.rows; at++) {
        sorted[at] = sample.values[order[at].index];
    }
}

static thaw_status correlate_numbers(thaw_context *context, const kernels *chosen,
                                     const thaw_sample samples[2], double *correlation) {
    SCRATCH(scratch);
    int32_t count = (int32_t)samples[0].rows;
    point_set set = {.points.count = count};
    keyed *order = NULL;
    int32_t *x_rank = NULL;
    TRY(points_open(context, &scratch, chosen, count, &set));
    ALLOCATE(context, &scratch, order, 2 * (int64_t)count);
    ALLOCATE(context, &scratch, x_rank, count);
    sort_sample(samples[0], order, set.points.x);
    for (int32_t at = 0; at < count; at++) {
        x_rank[order[at].index] = at;
    }
    sort_sample(samples[1], order, set.points.y);
    for (int32_t at = 0; at < count; at++) {
        set.points.rank[at] = x_rank[order[at].index];
    }
    *correlation = points_statistic(&set, (distance_rule){0});
    return THAW_OK;
}

/* Two passes over the distances, because centring each before multiplying loses fewer digits. */
typedef struct distance_passes {
    const thaw_sample *samples;
    double *terms[2];      /* the centred distance is a_ij - terms[i] - terms[j] */
    double (*products)[3]; /* each row's share of xx, yy and xy */
} distance_passes;

static inline double distance_between(const thaw_sample *sample, int64_t i, int64_t j) {
    const double *from = sample->values + i * sample->dimensions;
    const double *to = sample->values + j * sample->dimensions;
    double squares = 0;
    for (int64_t at = 0; at < sample->dimensions; at++) {
        squares += (from[at] - to[at]) * (from[at] - to[at]);
    }
    return sqrt(squares);
}

static thaw_status sum_distances(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const distance_passes *job = shared;
    for (int64_t i = first; i < end; i++) {
        double x_sum = 0;
        double y_sum = 0;
        for (int64_t j = 0; j < job->samples[0].rows; j++) {
            x_sum += distance_between(&job->samples[0], i, j);
            y_sum += distance_between(&job->samples[1], i, j);
        }
        job->terms[0][i] = x_sum;
        job->terms[1][i] = y_sum;
    }
    return THAW_OK;
}

/* Turns row sums into terms. Returns the centred sum of squares that rounding alone may cause. */
static double centre_row_sums(double *sums, int64_t count) {
    double n = (double)count;
    double total = 0;
    for (int64_t at = 0; at < count; at++) {
        total += sums[at];
    }
    for (int64_t at = 0; at < count; at++) {
        sums[at] = (sums[at] - total / (2 * (n - 1))) / (n - 2);
    }
    return 1e-27 * total * total / n;
}

static thaw_status multiply_distances(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const distance_passes *job = shared;
    for (int64_t i = first; i < end; i++) {
        double sums[3] = {0};
        for (int64_t j = 0; j < i; j++) {
            double a =
                distance_between(&job->samples[0], i, j) - job->terms[0][i] - job->terms[0][j];
            double b =
                distance_between(&job->samples[1], i, j) - job->terms[1][i] - job->terms[1][j];
            sums[0] += a * a;
            sums[1] += b * b;
            sums[2] += a * b;
        }
        memcpy(job->products[i], sums, sizeof sums);
    }
    return THAW_OK;
}

static thaw_status correlate_vectors(thaw_context *context, const thaw_sample samples[2],
                                     double *correlation) {
    enum { PAIRS_TO_A_TASK = 100000 };
    SCRATCH(scratch);
    int64_t count = samples[0].rows;
    distance_passes job = {.samples = samples};
    ALLOCATE(context, &scratch, job.terms[0], count);
    ALLOCATE(context, &scratch, job.terms[1], count);
    ALLOCATE(context, &scratch, job.products, count);
    parallel_loop loop = {.stage = "summing distances",
                          .count = count,
                          .grain = PAIRS_TO_A_TASK / count,
                          .shared = &job,
                          .body = sum_distances};
    TRY(parallel_run(context, &loop));
    double x_noise = centre_row_sums(job.terms[0], count);
    double y_noise = centre_row_sums(job.terms[1], count);
    loop.stage = "multiplying distances";
    loop.body = multiply_distances;
    TRY(parallel_run(context, &loop));
    distance_sums sums = {.count = (double)count};
    for (int64_t at = 0; at < count; at++) {
        sums.xx += job.products[at][0];
        sums.yy += job.products[at][1];
        sums.xy += job.products[at][2];
    }
    bool varies = sums.xx > x_noise && sums.yy > y_noise;
    *correlation = varies ? distance_statistic((distance_rule){0}, sums) : 0;
    return THAW_OK;
}

thaw_status thaw_bcdcor(thaw_context *context, thaw_sample x, thaw_sample y, double *correlation) {
    *correlation = NAN;
    if (x.rows != y.rows) {
        return FAIL(context, THAW_BAD_ARGUMENT, "x has %lld rows but y has %lld", (long long)x.rows,
                    (long long)y.rows);
    }
    if (x.rows < 4 || x.rows > INT32_MAX) {
        return FAIL(context, THAW_BAD_ARGUMENT, "bcdcor needs from 4 to %d rows, not %lld",
                    INT32_MAX, (long long)x.rows);
    }
    SCRATCH(scratch);
    const kernels *chosen = NULL;
    thaw_sample samples[2] = {x, y};
    TRY(kernels_choose(context, &chosen));
    TRY(copy_scaled(context, &scratch, "x", &samples[0]));
    TRY(copy_scaled(context, &scratch, "y", &samples[1]));
    if (x.dimensions == 1 && y.dimensions == 1) {
        return correlate_numbers(context, chosen, samples, correlation);
    }
    return correlate_vectors(context, samples, correlation);
}
