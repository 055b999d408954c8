/* The network's operations on the CPU: what this folder's files share. */
#pragma once

#include "nn/tape.h"

extern const network_operations cpu_operations;

static inline tape *tape_of(device *self) {
    return (tape *)self;
}

/* Calls `body` for ranges of `grain` indices, on any thread, with a single-threaded tape that has
 * no buffers. */
typedef void range_function(tape *self, const void *job, int32_t first, int32_t count);
void cpu_share(device *self, range_function *body, const void *job, int32_t count, int32_t grain);

/* to += from, on this thread. */
void cpu_add(dense from, dense to);

/* ---- The entries of the table ---- */

void cpu_clear(device *self, dense matrix);
void cpu_combine(device *self, combination terms, dense result);
void cpu_add_totals(device *self, dense from, dense totals);
void cpu_multiply(device *self, product terms, dense result);
void cpu_multiply_series(device *self, product_series job);
void cpu_multiply_sparse(device *self, const sparse *a, dense b, dense result);
void cpu_gather(device *self, dense from, const int32_t *rows, dense to);
void cpu_scatter(device *self, dense from, const int32_t *rows, dense to);
void cpu_cut_patches(device *self, const sliding *job);
void cpu_rectify(device *self, const rectifying *job);
void cpu_rectify_backward(device *self, const rectifying *job);
void cpu_pool(device *self, const sliding *job);
void cpu_pool_backward(device *self, const sliding *job);
void cpu_normalize(device *self, const batch_norm *job);
void cpu_normalize_backward(device *self, const batch_norm *job);
void cpu_attend(device *self, const attending *job);
void cpu_attend_backward(device *self, const attending *job);
void cpu_recur(device *self, recurrence *job);
void cpu_recur_backward(device *self, const recurrence *job);
void cpu_mark(device *self, const marking *job);
void cpu_update(device *self, const adam_step *step, int64_t count);
