/* Reverse-mode differentiation. Layers (layers.h) compute their result at once and leave a record
 * on the tape; tape_backward plays the records in reverse.
 *
 * A failure sticks: later work is skipped, and `status` is checked once at the end. */
#pragma once

#include "kernel/kernels.h"

/* A tensor with no gradient is a constant; a zeroed one is absent. */
typedef struct tensor {
    dense value;
    dense gradient;
} tensor;

static inline tensor constant(dense value) {
    return (tensor){.value = value};
}

static inline bool learns(tensor of) {
    return of.gradient.at != NULL;
}

/* Views, which share the values and the gradient. */
tensor tensor_rows(tensor whole, int32_t first, int32_t count);
tensor tensor_columns(tensor whole, int32_t first, int32_t count);

/* Floats from one row to the next, for every tensor of that many columns. */
int32_t tensor_stride(int32_t columns);

typedef struct tape {
    thaw_context *context;
    arena *memory;
    const kernels *kernels;
    thaw_status status;
    bool is_training; /* records, drops out, and normalises by the batch */
    bool is_shared;   /* cuts large products up for threads; set it whatever their number */
    double loss;      /* what the losses have added since the last reset */
    struct buffer *buffers;
    int32_t buffer_count;
    struct record *newest;
} tape;

/* The tape keeps its buffers in `memory`, and reuses them after each reset. */
THAW_CHECKED thaw_status tape_open(thaw_context *context, arena *memory, tape *opened);

/* Ends the life of everything that the tape has handed out. */
void tape_reset(tape *self, bool is_training);

/* Adds the gradient of `loss` to that of each parameter. */
void tape_backward(tape *self);

/* ---- For writing layers. After a failure, what these return has no memory. ---- */

/* Not zeroed. */
void *tape_bytes(tape *self, int64_t size);
dense tape_matrix(tape *self, int32_t rows, int32_t columns);
dense tape_zeros(tape *self, int32_t rows, int32_t columns);

/* The values are not zeroed. There is a gradient if one is wanted and the tape is training. */
tensor tape_tensor(tape *self, int32_t rows, int32_t columns, bool wants_gradient);

/* Lets a tensor's memory be reused while it is still in the cache, unless backward needs it. */
void tape_release(tape *self, tensor finished);

/* Keeps a copy of `job`, for tape_backward to call `backward` with, if `result` has a gradient. */
typedef void backward_function(tape *self, void *job);
void tape_record(tape *self, tensor result, backward_function *backward, const void *job,
                 size_t size);

/* Calls `body` for ranges of `grain` indices, on any thread, with a single-threaded tape that only
 * serves tape_multiply and the kernels. */
typedef void range_function(tape *self, const void *job, int32_t first, int32_t count);
void tape_share(tape *self, range_function *body, const void *job, int32_t count, int32_t grain);

/* dense_multiply for no scale and a `keep` of 0 or 1. The number of threads changes no bit. */
void tape_multiply(tape *self, product terms, dense result);

/* to += from, where `to` has memory. A `from` of one row is added to every row. */
void tape_add(tape *self, dense from, dense to);
void tape_clear(tape *self, dense matrix);
