/* What the module's files share. The module calls nothing in the library.
 *
 * The tests also compile these files as plain C++, against tests/cuda/emulator. So start kernels
 * with `launch`, give shared memory a fixed size, and shuffle only among whole warps. */
#pragma once

#include "base/numbers.h"
#include "kernel/device.h"

#include <cublas_v2.h>
#include <cuda_runtime.h>

struct device_state {
    cudaStream_t stream;
    cublasHandle_t blas; /* on that stream */
    struct allocation *allocations;
    int64_t staged; /* bytes of the host's that queued copies may yet read */
    /* For whatever else a part of the module keeps, such as cuDNN's handle. */
    void *extra;
    void (*close_extra)(void *extra);
};

extern const struct search_operations cuda_search;
extern const struct factor_operations cuda_factor;
extern const struct network_operations cuda_network;

void prepare_norms(device *self);

enum { WARP = 32 };

static const unsigned WHOLE_WARP = 0xffffffffU;

static inline bool is_working(const device *self) {
    return self->status == THAW_OK;
}

/* Records the first failure. */
PRINTF_LIKE(3) void fail(device *self, thaw_status status, const char *format, ...);

/* Each records a failure, and returns is_working. */
bool check(device *self, cudaError_t outcome);
bool check(device *self, cublasStatus_t outcome);

/* Makes a call to CUDA or cuBLAS, unless something has failed. */
#define RUN(self, call) (void)(is_working(self) && check(self, call))

static inline cublasOperation_t operation_of(bool is_transposed) {
    return is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* Queues a kernel, unless something has failed or there are no blocks. */
template <typename... Parameters, typename... Arguments>
void launch(device *self, void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
            Arguments... arguments) {
    cudaLaunchConfig_t shape = {};
    shape.gridDim = blocks;
    shape.blockDim = threads;
    shape.stream = self->state->stream;
    if (blocks.x > 0 && blocks.y > 0 && blocks.z > 0) {
        RUN(self, cudaLaunchKernelEx(&shape, kernel, arguments...));
    }
}

/* How many blocks cover `count` elements, at `size` to a block. */
static inline unsigned blocks_for(int64_t count, int64_t size) {
    return (unsigned)divide_up(count, size);
}

/* The thread's place among all the launch's threads, along x. */
static inline __device__ int64_t thread_number() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static inline __device__ int64_t warp_number() {
    return thread_number() / WARP;
}

static inline __device__ int64_t count_warps() {
    return (int64_t)gridDim.x * (blockDim.x / WARP);
}

/* dense_row, for kernels. */
static inline __device__ float *row_at(dense matrix, int64_t row) {
    return matrix.at + row * matrix.stride;
}

/* Every thread of the warp gets the same sum, bit for bit. */
template <typename Number> __device__ Number warp_sum(Number value) {
    for (int apart = WARP / 2; apart > 0; apart /= 2) {
        value += __shfl_xor_sync(WHOLE_WARP, value, apart);
    }
    return value;
}

template <typename Number> __device__ Number warp_least(Number value) {
    for (int apart = WARP / 2; apart > 0; apart /= 2) {
        Number other = __shfl_xor_sync(WHOLE_WARP, value, apart);
        value = MIN(value, other);
    }
    return value;
}

/* The thread's place in its warp, for blocks that lie along x. */
static inline __device__ int lane_number() {
    return (int)(threadIdx.x % WARP);
}

/* How many of a ballot's votes came from the lanes before this one. */
static inline __device__ int lanes_before(unsigned votes) {
    return __popc(votes & ((1U << lane_number()) - 1));
}

/* The sum over this lane and those before it. */
template <typename Number> __device__ Number warp_running_sum(Number value) {
    for (int apart = 1; apart < WARP; apart *= 2) {
        Number other = __shfl_sync(WHOLE_WARP, value, MAX(lane_number() - apart, 0));
        value += lane_number() >= apart ? other : 0;
    }
    return value;
}
