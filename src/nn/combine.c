/* Layers without parameters, which combine or rearrange their inputs. */
#include "nn/layers.h"

#include <string.h>

typedef struct combining {
    tensor a;
    tensor b;
    tensor out;
    const int32_t *rows;
} combining;

static void pass_backward(tape *self, void *recorded) {
    const combining *job = recorded;
    tape_add(self, job->out.gradient, job->a.gradient);
}

/* Adds a tensor to a result that starts as zeros. */
static void pour(tape *self, tensor from, tensor to) {
    combining job = {.a = from, .out = to};
    tape_add(self, from.value, to.value);
    tape_record(self, to, pass_backward, &job, sizeof job);
}

static tensor zeros(tape *self, int32_t rows, int32_t columns, bool wants_gradient) {
    tensor out = tape_tensor(self, rows, columns, wants_gradient);
    tape_clear(self, out.value);
    return out;
}

tensor layer_add(tape *self, tensor a, tensor b) {
    tensor out = zeros(self, a.value.rows, a.value.columns, learns(a) || learns(b));
    pour(self, a, out);
    pour(self, b, out);
    return out;
}

tensor layer_join(tape *self, const tensor *parts, int count) {
    int32_t columns = 0;
    bool wants_gradient = false;
    for (int at = 0; at < count; at++) {
        columns += parts[at].value.columns;
        wants_gradient |= learns(parts[at]);
    }
    tensor out = zeros(self, parts->value.rows, columns, wants_gradient);
    for (int32_t at = 0, first = 0; at < count; first += parts[at++].value.columns) {
        pour(self, parts[at], tensor_columns(out, first, parts[at].value.columns));
    }
    return out;
}

/* to += a * b, where `to` has memory. */
static void add_products(const tape *self, dense a, dense b, dense to) {
    for (int32_t row = 0; self->status == THAW_OK && to.at && row < to.rows; row++) {
        float *restrict target = dense_row(to, row);
        for (int32_t column = 0; column < to.columns; column++) {
            target[column] += dense_row(a, row)[column] * dense_row(b, row)[column];
        }
    }
}

static void multiply_backward(tape *self, void *recorded) {
    const combining *job = recorded;
    add_products(self, job->out.gradient, job->b.value, job->a.gradient);
    add_products(self, job->out.gradient, job->a.value, job->b.gradient);
}

tensor layer_multiply(tape *self, tensor a, tensor b) {
    combining job = {a, b, zeros(self, a.value.rows, a.value.columns, learns(a) || learns(b))};
    add_products(self, a.value, b.value, job.out.value);
    tape_record(self, job.out, multiply_backward, &job, sizeof job);
    return job.out;
}

static void total_backward(tape *self, void *recorded) {
    (void)self;
    const combining *job = recorded;
    for (int32_t row = 0; row < job->a.value.rows; row++) {
        for (int32_t column = 0; column < job->a.value.columns; column++) {
            dense_row(job->a.gradient, row)[column] += *dense_row(job->out.gradient, row);
        }
    }
}

tensor layer_dot(tape *self, tensor a, tensor b) {
    tensor terms = layer_multiply(self, a, b);
    combining job = {.a = terms, .out = zeros(self, a.value.rows, 1, learns(terms))};
    for (int32_t column = 0; column < a.value.columns; column++) {
        tape_add(self, dense_columns(terms.value, column, 1), job.out.value);
    }
    tape_record(self, job.out, total_backward, &job, sizeof job);
    return job.out;
}

static void gather_backward(tape *self, void *recorded) {
    const combining *job = recorded;
    for (int32_t row = 0; row < job->out.value.rows; row++) {
        tape_add(self, dense_rows(job->out.gradient, row, 1),
                 dense_rows(job->a.gradient, job->rows[row], 1));
    }
}

tensor layer_gather(tape *self, tensor in, const int32_t *rows, int32_t count) {
    tensor out = tape_tensor(self, count, in.value.columns, learns(in));
    for (int32_t row = 0; self->status == THAW_OK && row < count; row++) {
        memcpy(dense_row(out.value, row), dense_row(in.value, rows[row]),
               (size_t)in.value.columns * sizeof(float));
    }
    combining job = {.a = in, .out = out, .rows = rows};
    tape_record(self, out, gather_backward, &job, sizeof job);
    return out;
}
