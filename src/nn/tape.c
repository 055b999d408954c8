#include "nn/tape.h"

#include "base/numbers.h"
#include "base/parallel.h"

#include <stddef.h>
#include <string.h>

enum {
    THIN_ROWS = 4,
    SAMPLED_ROWS = 4,
    LEAST_PIECE = 96,
    MOST_PIECES = 16,
    LEAST_SHARED_WORK = 1 << 20,
    CLEARED_AT_ONCE = 1 << 16,
};

static const double least_zero_share = 0.25;

typedef struct buffer {
    char *bytes;
    int64_t size;
    bool is_taken;
} buffer;

typedef struct record {
    struct record *older;
    backward_function *backward;
    max_align_t job[];
} record;

tensor tensor_rows(tensor whole, int32_t first, int32_t count) {
    return (tensor){dense_rows(whole.value, first, count),
                    learns(whole) ? dense_rows(whole.gradient, first, count) : (dense){0}};
}

tensor tensor_columns(tensor whole, int32_t first, int32_t count) {
    return (tensor){dense_columns(whole.value, first, count),
                    learns(whole) ? dense_columns(whole.gradient, first, count) : (dense){0}};
}

/* Rows a whole number of pages apart would compete for the same few sets of the cache. */
int32_t tensor_stride(int32_t columns) {
    return columns % 1024 == 0 ? columns + 16 : columns;
}

thaw_status tape_open(thaw_context *context, arena *memory, tape *opened) {
    *opened = (tape){.context = context, .memory = memory};
    return kernels_choose(context, &opened->kernels);
}

void tape_reset(tape *self, bool is_training) {
    for (int32_t at = 0; at < self->buffer_count; at++) {
        self->buffers[at].is_taken = false;
    }
    self->is_training = is_training;
    self->status = THAW_OK;
    self->loss = 0;
    self->newest = NULL;
}

void tape_backward(tape *self) {
    for (record *next = self->newest; next && self->status == THAW_OK; next = next->older) {
        next->backward(self, next->job);
    }
}

/* Sizes are rounded up, so that a slightly larger batch finds the last one's buffers. */
static thaw_status add_buffer(tape *self, int64_t size) {
    buffer added = {.size = 256};
    while (added.size < size) {
        added.size += added.size / 2;
    }
    RESERVE(self->context, self->memory, self->buffers, self->buffer_count + 1);
    ALLOCATE(self->context, self->memory, added.bytes, added.size);
    self->buffers[self->buffer_count++] = added;
    return THAW_OK;
}

void *tape_bytes(tape *self, int64_t size) {
    int32_t found = -1;
    for (int32_t at = 0; at < self->buffer_count; at++) {
        buffer one = self->buffers[at];
        if (!one.is_taken && one.size >= size &&
            (found < 0 || one.size < self->buffers[found].size)) {
            found = at;
        }
    }
    if (found < 0 && self->status == THAW_OK) {
        found = self->buffer_count;
        self->status = add_buffer(self, size);
    }
    if (self->status != THAW_OK) {
        return NULL;
    }
    self->buffers[found].is_taken = true;
    return self->buffers[found].bytes;
}

dense tape_matrix(tape *self, int32_t rows, int32_t columns) {
    int32_t stride = tensor_stride(columns);
    return (dense){rows, columns, stride,
                   tape_bytes(self, (int64_t)rows * stride * (int64_t)sizeof(float))};
}

dense tape_zeros(tape *self, int32_t rows, int32_t columns) {
    dense matrix = tape_matrix(self, rows, columns);
    tape_clear(self, matrix);
    return matrix;
}

tensor tape_tensor(tape *self, int32_t rows, int32_t columns, bool wants_gradient) {
    tensor made = {.value = tape_matrix(self, rows, columns)};
    if (wants_gradient && self->is_training) {
        made.gradient = tape_zeros(self, rows, columns);
    }
    return made;
}

void tape_release(tape *self, tensor finished) {
    for (int32_t at = 0; !self->is_training && at < self->buffer_count; at++) {
        if (self->buffers[at].bytes == (char *)finished.value.at) {
            self->buffers[at].is_taken = false;
        }
    }
}

void tape_record(tape *self, tensor result, backward_function *backward, const void *job,
                 size_t size) {
    record *added = learns(result) ? tape_bytes(self, (int64_t)(sizeof(record) + size)) : NULL;
    if (added) {
        added->older = self->newest;
        added->backward = backward;
        memcpy(added->job, job, size);
        self->newest = added;
    }
}

typedef struct sharing {
    const kernels *kernels;
    range_function *body;
    const void *job;
} sharing;

static thaw_status run_range(void *shared, worker *self, int64_t first, int64_t end) {
    const sharing *work = shared;
    tape own = {.context = self->context, .kernels = work->kernels};
    work->body(&own, work->job, (int32_t)first, (int32_t)(end - first));
    return THAW_OK;
}

void tape_share(tape *self, range_function *body, const void *job, int32_t count, int32_t grain) {
    if (self->status == THAW_OK) {
        sharing work = {self->kernels, body, job};
        self->status = parallel_run(
            self->context,
            &(parallel_loop){.count = count, .grain = grain, .shared = &work, .body = run_range});
    }
}

typedef struct multiplying {
    product terms;
    dense result;
} multiplying;

static void multiply_rows(tape *self, const void *shared, int32_t first, int32_t count) {
    const multiplying *job = shared;
    product terms = job->terms;
    terms.a = (terms.transpose_a ? dense_columns : dense_rows)(terms.a, first, count);
    tape_multiply(self, terms, dense_rows(job->result, first, count));
}

static void multiply_columns(tape *self, const void *shared, int32_t first, int32_t count) {
    const multiplying *job = shared;
    product terms = job->terms;
    terms.b = (terms.transpose_b ? dense_rows : dense_columns)(terms.b, first, count);
    tape_multiply(self, terms, dense_columns(job->result, first, count));
}

/* BLAS's own threads would round differently from one thread, and training magnifies that. */
static void multiply_in_pieces(tape *self, product terms, dense result) {
    int32_t length = MAX(result.rows, result.columns);
    int32_t pieces = 2;
    while (pieces < MOST_PIECES && length / (2 * pieces) >= LEAST_PIECE) {
        pieces *= 2;
    }
    tape_share(self, length == result.rows ? multiply_rows : multiply_columns,
               &(multiplying){terms, result}, length,
               (int32_t)divide_up(length, (int64_t)pieces * 16) * 16);
}

/* Judged by a few rows. */
static bool is_worth_skipping(product terms) {
    dense a = terms.a;
    if (a.columns % SKIPPING_UNIT || terms.b.columns % SKIPPING_UNIT) {
        return false;
    }
    int32_t zeros = 0;
    for (int64_t sample = 0; sample < SAMPLED_ROWS; sample++) {
        const float *row = dense_row(a, sample * a.rows / SAMPLED_ROWS);
        for (int32_t column = 0; column < a.columns; column++) {
            zeros += row[column] == 0;
        }
    }
    return zeros > least_zero_share * SAMPLED_ROWS * a.columns;
}

void tape_multiply(tape *self, product terms, dense result) {
    bool is_plain = !terms.transpose_a && !terms.transpose_b;
    int32_t inner = terms.transpose_a ? terms.a.rows : terms.a.columns;
    int64_t work = (int64_t)result.rows * result.columns * inner;
    if (self->status != THAW_OK) {
        return;
    }
    if (self->is_shared && work >= LEAST_SHARED_WORK) {
        multiply_in_pieces(self, terms, result);
    } else if (is_plain && (result.rows <= THIN_ROWS || is_worth_skipping(terms))) {
        if (terms.keep == 0) {
            tape_clear(self, result);
        }
        (result.rows <= THIN_ROWS ? self->kernels->add_thin_product
                                  : self->kernels->add_skipping_product)(terms.a, terms.b, result);
    } else {
        dense_multiply(&(thaw_context){.threads = 1}, terms, result);
    }
}

void tape_add(tape *self, dense from, dense to) {
    for (int32_t row = 0; self->status == THAW_OK && to.at && row < to.rows; row++) {
        const float *restrict source = dense_row(from, from.rows == 1 ? 0 : row);
        float *restrict target = dense_row(to, row);
        for (int32_t column = 0; column < to.columns; column++) {
            target[column] += source[column];
        }
    }
}

static void clear_rows(tape *self, const void *shared, int32_t first, int32_t count) {
    (void)self;
    dense matrix = *(const dense *)shared;
    int32_t together = matrix.stride == matrix.columns ? count : 1;
    for (int32_t row = first; row < first + count; row += together) {
        memset(dense_row(matrix, row), 0, (size_t)together * matrix.columns * sizeof(float));
    }
}

void tape_clear(tape *self, dense matrix) {
    tape_share(self, clear_rows, &matrix, matrix.rows, CLEARED_AT_ONCE / MAX(matrix.columns, 1));
}
