/* The network's operations on a GPU: what this folder's files share. */
#pragma once

#include "kernel/cuda/module.cuh"
#include "kernel/network_operations.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BORROWED = 4 /* by one operation */, STAGE_BYTES = 64 << 20, STAGE_UNIT = 256 };

/* What the network keeps from one operation to the next. */
struct network_state {
    int processors;
    struct {
        void *memory;
        int64_t size;
    } buffers[MOST_BORROWED];
    /* These are NULL until they are needed: */
    struct cudnn_state *cudnn;
    void *stage; /* pinned memory of the host's, from which the GPU copies in its own time */
};

static void close_cudnn(cudnn_state *cudnn);

/* The device frees the buffers itself. */
static void close_state(void *extra) {
    network_state *state = (network_state *)extra;
    close_cudnn(state->cudnn);
    if (state->stage) {
        cudaFreeHost(state->stage);
    }
    free(state);
}

static void open_state(device *self) {
    network_state *state = (network_state *)calloc(1, sizeof *state);
    int gpu = 0;
    if (!state) {
        return fail(self, THAW_NO_MEMORY, "out of memory");
    }
    self->state->extra = state;
    self->state->close_extra = close_state;
    RUN(self, cudaGetDevice(&gpu));
    RUN(self, cudaDeviceGetAttribute(&state->processors, cudaDevAttrMultiProcessorCount, gpu));
}

/* NULL after a failure. */
static network_state *state_of(device *self) {
    if (!self->state->extra) {
        open_state(self);
    }
    return is_working(self) ? (network_state *)self->state->extra : NULL;
}

enum { THREADS_TO_A_BLOCK = 256, BLOCKS_TO_A_PROCESSOR = 8 };

/* A division would cost more than most bodies, so a thread finds only its first element by one. */
template <typename Body> __global__ void visit_elements(int64_t rows, int32_t columns, Body body) {
    int32_t threads = (int32_t)(gridDim.x * blockDim.x);
    int32_t column = (int32_t)thread_number() % columns;
    for (int64_t row = (int32_t)thread_number() / columns; row < rows; row += threads / columns) {
        body(row, column);
        column += threads % columns;
        if (column >= columns) {
            column -= columns;
            row++;
        }
    }
}

/* Queues body(row, column) for each element of a matrix of that shape, in any order. */
template <typename Body> void for_elements(device *self, int64_t rows, int32_t columns, Body body) {
    const network_state *state = state_of(self);
    int64_t count = rows * columns;
    unsigned most = state ? state->processors * BLOCKS_TO_A_PROCESSOR : 0;
    launch(self, visit_elements<Body>, MIN(blocks_for(count, THREADS_TO_A_BLOCK), most),
           THREADS_TO_A_BLOCK, rows, columns, body);
}

/* Begins such a body, which takes copies of the variables that it names. */
#define ELEMENT(row, column)                                                                       \
    [=] __device__([[maybe_unused]] int64_t row, [[maybe_unused]] int32_t column)

/* It waits only when the stage is full. */
static void gpu_send(device *self, const void *from, void *to, int64_t size) {
    network_state *state = state_of(self);
    if (!state || size == 0 || size > STAGE_BYTES) {
        return self->table->copy(self, TO_DEVICE, from, to, size);
    }
    if (!state->stage) {
        RUN(self, cudaMallocHost(&state->stage, STAGE_BYTES));
    }
    int64_t *staged = &self->state->staged;
    if (*staged + size > STAGE_BYTES) {
        self->table->wait(self);
    }
    if (is_working(self)) {
        void *place = memcpy((char *)state->stage + *staged, from, (size_t)size);
        *staged += divide_up(size, STAGE_UNIT) * STAGE_UNIT;
        RUN(self,
            cudaMemcpyAsync(to, place, (size_t)size, cudaMemcpyHostToDevice, self->state->stream));
    }
}

/* Lends one operation its working memory, unset; NULL after a failure. The next operation gets the
 * same memory, which is safe because they run in order. */
struct lender {
    device *self;
    int lent = 0;

    /* A buffer grows by more than it must, so after the first few steps none grows again. */
    void *bytes(int64_t size) {
        network_state *state = state_of(self);
        if (!state) {
            return NULL;
        }
        auto *buffer = &state->buffers[lent++];
        if (buffer->size < size) {
            self->table->release(self, buffer->memory);
            buffer->size = size + size / 4;
            buffer->memory = self->table->allocate(self, buffer->size);
        }
        return buffer->memory;
    }

    dense matrix(int32_t rows, int32_t columns) {
        return {rows, columns, columns, (float *)bytes((int64_t)sizeof(float) * rows * columns)};
    }

    template <typename Element> Element *copy_of(const Element *array, int64_t count) {
        int64_t size = count * (int64_t)sizeof *array;
        void *copy = bytes(size);
        gpu_send(self, array, copy, size);
        return (Element *)copy;
    }
};
