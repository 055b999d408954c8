/* The module's one exported name, its table; and the device's life, memory and products. */
#include "kernel/cuda/module.cuh"

#include <stdarg.h>
#include <stdlib.h>

struct allocation {
    allocation *older;
    void *memory;
    int64_t bytes;
};

void fail(device *self, thaw_status status, const char *format, ...) {
    if (is_working(self)) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(self->context->message, sizeof self->context->message, format, arguments);
        va_end(arguments);
        self->status = status;
    }
}

bool check(device *self, cudaError_t outcome) {
    if (outcome != cudaSuccess) {
        fail(self, outcome == cudaErrorMemoryAllocation ? THAW_NO_MEMORY : THAW_DEVICE_ERROR,
             "the GPU failed: %s", cudaGetErrorString(outcome));
        cudaGetLastError(); /* or another user of CUDA in this process would find it */
    }
    return is_working(self);
}

bool check(device *self, cublasStatus_t outcome) {
    if (outcome != CUBLAS_STATUS_SUCCESS) {
        fail(self, outcome == CUBLAS_STATUS_ALLOC_FAILED ? THAW_NO_MEMORY : THAW_DEVICE_ERROR,
             "the GPU failed: %s", cublasGetStatusString(outcome));
    }
    return is_working(self);
}

static void find_gpu(device *self) {
    int driver = 0;
    int count = 0;
    cudaError_t outcome = cudaGetDeviceCount(&count);
    if (outcome == cudaSuccess && count > 0) {
        return;
    }
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0) {
        fail(self, THAW_DEVICE_ERROR, "cannot use CUDA: this machine has no NVIDIA driver");
    }
    fail(self, THAW_DEVICE_ERROR, "cannot use CUDA: %s",
         cudaGetErrorString(outcome == cudaSuccess ? cudaErrorNoDevice : outcome));
}

static void open_device(device *self) {
    device_state *state = (device_state *)calloc(1, sizeof *state);
    self->state = state;
    if (!state) {
        return fail(self, THAW_NO_MEMORY, "out of memory");
    }
    find_gpu(self);
    RUN(self, cudaStreamCreateWithFlags(&state->stream, cudaStreamNonBlocking));
    RUN(self, cublasCreate(&state->blas));
    RUN(self, cublasSetStream(state->blas, state->stream));
}

static void wait_for(device *self) {
    RUN(self, cudaStreamSynchronize(self->state->stream));
    self->state->staged = 0;
}

static void release(device *self, void *memory) {
    allocation **link = &self->state->allocations;
    while (*link && (*link)->memory != memory) {
        link = &(*link)->older;
    }
    allocation *found = *link;
    if (found) {
        *link = found->older;
        self->allowance += found->bytes;
        check(self, cudaStreamSynchronize(self->state->stream));
        check(self, cudaFree(memory));
        free(found);
    }
}

static void close_device(device *self) {
    device_state *state = self->state;
    if (!state) {
        return;
    }
    self->status = THAW_DEVICE_ERROR; /* so that nothing here replaces the context's message */
    while (state->allocations) {
        release(self, state->allocations->memory);
    }
    if (state->close_extra) {
        state->close_extra(state->extra);
    }
    if (state->blas) {
        cublasDestroy(state->blas);
    }
    if (state->stream) {
        cudaStreamDestroy(state->stream);
    }
    free(state);
}

static int64_t room(device *self) {
    size_t left = 0;
    size_t total = 0;
    RUN(self, cudaMemGetInfo(&left, &total));
    left -= left / 16; /* allocations are rounded up, and kernels are yet to be loaded */
    return MIN((int64_t)left, self->allowance);
}

static void clear(device *self, void *memory, int64_t bytes) {
    if (bytes > 0) {
        RUN(self, cudaMemsetAsync(memory, 0, (size_t)bytes, self->state->stream));
    }
}

static void *allocate(device *self, int64_t bytes) {
    allocation *added = (allocation *)calloc(1, sizeof *added);
    if (!added) {
        fail(self, THAW_NO_MEMORY, "out of memory");
        return NULL;
    }
    cudaError_t outcome = cudaErrorMemoryAllocation;
    if (is_working(self) && bytes <= self->allowance) {
        outcome = cudaMalloc(&added->memory, (size_t)MAX(bytes, 1));
    }
    if (outcome == cudaErrorMemoryAllocation) {
        fail(self, THAW_NO_MEMORY, "out of memory on the GPU: could not get %.1f MB", bytes / 1e6);
    }
    if (!check(self, outcome)) {
        free(added);
        return NULL;
    }
    self->allowance -= bytes;
    added->bytes = bytes;
    added->older = self->state->allocations;
    self->state->allocations = added;
    clear(self, added->memory, bytes);
    return added->memory;
}

static cudaMemcpyKind kind_of(copy_way way) {
    return way == TO_DEVICE     ? cudaMemcpyHostToDevice
           : way == FROM_DEVICE ? cudaMemcpyDeviceToHost
                                : cudaMemcpyDeviceToDevice;
}

/* CUDA does not promise to have finished with the host's memory when a copy returns. */
static void finish_copy(device *self, copy_way way) {
    if (way != WITHIN_DEVICE) {
        wait_for(self);
    }
}

static void copy(device *self, copy_way way, const void *from, void *to, int64_t bytes) {
    if (bytes > 0) {
        RUN(self, cudaMemcpyAsync(to, from, (size_t)bytes, kind_of(way), self->state->stream));
        finish_copy(self, way);
    }
}

static void copy_matrix(device *self, copy_way way, dense from, dense to) {
    const size_t unit = sizeof(float);
    if (from.rows == 1 || (from.stride == from.columns && to.stride == from.columns)) {
        copy(self, way, from.at, to.at, (int64_t)unit * from.rows * from.columns);
    } else if (from.rows > 0 && from.columns > 0) {
        RUN(self, cudaMemcpy2DAsync(to.at, unit * to.stride, from.at, unit * from.stride,
                                    unit * from.columns, (size_t)from.rows, kind_of(way),
                                    self->state->stream));
        finish_copy(self, way);
    }
}

/* cuBLAS is column-major, so it is asked for the result's transpose, b' a'. */
static void multiply(device *self, product terms, dense result) {
    float scale = terms.scale != 0 ? terms.scale : 1;
    if (result.rows > 0 && result.columns > 0) {
        RUN(self, cublasSgemm(self->state->blas, operation_of(terms.transpose_b),
                              operation_of(terms.transpose_a), result.columns, result.rows,
                              terms.transpose_a ? terms.a.rows : terms.a.columns, &scale,
                              terms.b.at, terms.b.stride, terms.a.at, terms.a.stride, &terms.keep,
                              result.at, result.stride));
    }
}

extern "C" THAW_API const device_table *thaw_device_table(void) {
    static const device_table table = {
        .version = THAW_VERSION,
        .size = sizeof table,
        .open = open_device,
        .close = close_device,
        .wait = wait_for,
        .room = room,
        .allocate = allocate,
        .release = release,
        .clear = clear,
        .copy = copy,
        .copy_matrix = copy_matrix,
        .multiply = multiply,
        .prepare_norms = prepare_norms,
        .search = &cuda_search,
        .factor = &cuda_factor,
        .network = &cuda_network,
    };
    return &table;
}
