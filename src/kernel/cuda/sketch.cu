/* Estimates of bcdcor on the tensor cores. Of two complete rows it is the cosine of their U-centred
 * distance matrices, so with those flattened and of unit length, one product gives a whole batch.
 */
#include "kernel/cuda/sketch.cuh"

#include "kernel/cuda/pair.cuh"

#include <cuda_fp16.h>

enum { THREADS = 128, READ_AT_ONCE = 16 /* estimates, by a thread, to hide the wait for them */ };

/* Beyond every estimate. */
#define FAR_OUT 2.0F

/* Lays out the row's values, with zeros in any gaps and the extremes pulled in, from 0 to 1. */
static __device__ void spread_row(const device_search &job, int32_t row, double *values) {
    const double *sorted = job.value + job.start[row];
    int32_t count = (int32_t)(job.start[row + 1] - job.start[row]);
    bool is_whole = count == job.columns;
    double low = is_whole ? sorted[1] : job.summaries[row].low;
    double high = is_whole ? sorted[count - 2] : job.summaries[row].high;
    double range = high > low ? high - low : 1;
    for (int32_t column = threadIdx.x; column < job.columns; column += THREADS) {
        values[column] = (CLAMP(0, low, high) - low) / range;
    }
    __syncthreads();
    for (int32_t at = threadIdx.x; at < count; at += THREADS) {
        values[job.index[job.start[row] + at]] = (CLAMP(sorted[at], low, high) - low) / range;
    }
    __syncthreads();
}

/* A block for each row. An incomplete one gets NaN, so that no pair of its is ruled out. */
static __global__ void sketch_row(device_search job) {
    __shared__ double values[MOST_SKETCHED_COLUMNS];
    __shared__ double sums[MOST_SKETCHED_COLUMNS];
    int32_t row = blockIdx.x;
    int32_t n = job.columns;
    __half *sketch = (__half *)job.sketches + (int64_t)row * job.sketch_size;
    if (!job.is_filled && job.start[row + 1] - job.start[row] < n) {
        if (threadIdx.x == 0) {
            *sketch = __float2half(NAN);
        }
        return;
    }
    spread_row(job, row, values);
    for (int32_t at = threadIdx.x; at < n; at += THREADS) {
        double sum = 0;
        for (int32_t other = 0; other < n; other++) {
            sum += fabs(values[at] - values[other]);
        }
        sums[at] = sum;
    }
    __syncthreads();
    point_sums both = {};
    for (int32_t at = 0; at < n; at++) {
        add_to_sums(&both, values[at], sums[at]);
    }
    double variance = CENTRED_PRODUCT((double)n, 1, 2 * (n * both.xx - both.x * both.x), both.yy,
                                      both.y * both.y);
    double scale = variance > 0 ? sqrt(2 / variance) : 0; /* half the cells stand for all */
    double share = 1.0 / (n - 2);
    double mean = both.y * share / (n - 1);
    for (int32_t cell = threadIdx.x; cell < n * n; cell += THREADS) {
        int32_t a = cell / n;
        int32_t b = cell % n;
        if (b < a) {
            double centred = fabs(values[a] - values[b]) - (sums[a] + sums[b]) * share + mean;
            sketch[a * (a - 1) / 2 + b] = __float2half((float)(centred * scale));
        }
    }
}

void sketch_rows(device *gpu, const device_search *job) {
    launch(gpu, sketch_row, job->rows, THREADS, *job);
}

/* Whether a pair with that estimate is sure to score less than `bar`. Rounding two unit vectors to
 * 11 bits moves their product by at most 2^-10, and each addition by at most 2^-23. Neither a sign
 * nor a smaller overlap can raise a score above this bound. */
static __device__ bool falls_short(const device_search &job, float estimate, float bar) {
    float most = estimate + 1.1e-3F + 1.2e-7F * (float)job.sketch_size;
    return shrink_by(job.shrink, most < 0 ? 0 : most, job.columns) < bar;
}

/* A query's partners whose estimates are at least `low` and below `high`. */
struct band {
    int32_t query;
    const float *estimates;
    scored *list;
    float low;
    float high;
};

/* A partner without an estimate comes before all others. */
static __device__ float estimate_of(const device_search &job, band part, int32_t partner) {
    return partner < job.rows ? fminf(part.estimates[partner], FAR_OUT) : -INFINITY;
}

/* Each thread finds the highest of its share below `high`. Some 130 reach the least of those. */
static __device__ float find_low(const device_search &job, band part) {
    float highest = -FAR_OUT;
    for (int32_t first = lane_number(); first < job.rows; first += WARP * READ_AT_ONCE) {
#pragma unroll
        for (int at = 0; at < READ_AT_ONCE; at++) {
            float estimate = estimate_of(job, part, first + at * WARP);
            highest = estimate < part.high ? fmaxf(highest, estimate) : highest;
        }
    }
    return warp_least(highest);
}

static __device__ void try_partner(const device_search &job, band part, int32_t partner) {
    if (partner != part.query &&
        !falls_short(job, estimate_of(job, part, partner), part.list->score)) {
        scored pair = compare_pair(job, part.query, partner);
        scored offer = {shrink_by(job.shrink, pair.score, pair.note), job.original[partner],
                        pair.note};
        offer_from(0, offer, part.list, job.k);
    }
}

static __device__ void try_band(const device_search &job, band part) {
    for (int32_t first = 0; first < job.rows; first += WARP * READ_AT_ONCE) {
        int32_t own = first + lane_number();
        unsigned inside = 0;
#pragma unroll
        for (int at = 0; at < READ_AT_ONCE; at++) {
            float estimate = estimate_of(job, part, own + at * WARP);
            inside |= (unsigned)(estimate >= part.low && estimate < part.high) << at;
        }
        while (unsigned lanes = __ballot_sync(WHOLE_WARP, inside != 0)) {
            int turn = __ffs((int)lanes) - 1;
            int32_t next = own + (__ffs((int)inside) - 1) * WARP;
            try_partner(job, part, __shfl_sync(WHOLE_WARP, next, turn));
            inside &= lane_number() == turn ? inside - 1 : inside;
        }
    }
}

/* A warp for each query. It goes down the estimates band by band, until none can beat its list. */
static __global__ void __launch_bounds__(PAIR_THREADS)
    follow_estimates(device_search job, int32_t first, int32_t count) {
    for (int64_t slot = warp_number(); slot < count; slot += count_warps()) {
        band part = {first + (int32_t)slot, job.scores + slot * job.stride,
                     job.lists + slot * job.k, INFINITY, INFINITY};
        while (part.low > -FAR_OUT && !falls_short(job, part.low, part.list->score)) {
            part.high = part.low;
            part.low = find_low(job, part);
            try_band(job, part);
        }
    }
}

void find_by_sketches(device *gpu, const device_search *job, int32_t first, int32_t count) {
    const float one = 1;
    const float zero = 0;
    int32_t size = job->sketch_size;
    RUN(gpu, cublasGemmEx(gpu->state->blas, CUBLAS_OP_T, CUBLAS_OP_N, job->rows, count, size, &one,
                          job->sketches, CUDA_R_16F, size, job->sketches + (int64_t)first * size,
                          CUDA_R_16F, size, &zero, job->scores, CUDA_R_32F, job->stride,
                          CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    launch(gpu, follow_estimates, blocks_for_pairs(job, count), PAIR_THREADS, *job, first, count);
}
