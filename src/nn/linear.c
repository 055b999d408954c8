/* Dense layers and their activation. */
#include "nn/layers.h"

enum { STRIP = 64, RECTIFIED_AT_ONCE = 1 << 16 };

typedef struct linear {
    tensor in;
    const sparse *sparse_in; /* in place of `in` */
    tensor weights;
    tensor bias;
    tensor out;
} linear;

static void start_from_bias(dense bias, dense out) {
    bias.rows = out.rows;
    bias.stride = 0;
    dense_copy(bias, out);
}

static void total_rows(dense from, dense total) {
    float *restrict sums = total.at;
    for (int32_t row = 0; row < from.rows; row++) {
        for (int32_t column = 0; column < from.columns; column++) {
            sums[column] += dense_row(from, row)[column];
        }
    }
}

void product_backward(tape *self, tensor in, tensor weights, dense from) {
    if (learns(in)) {
        tape_multiply(self,
                      (product){.a = from, .b = weights.value, .transpose_b = true, .keep = 1},
                      in.gradient);
    }
    tape_multiply(self, (product){.a = in.value, .transpose_a = true, .b = from, .keep = 1},
                  weights.gradient);
}

static void linear_backward(tape *self, void *recorded) {
    const linear *job = recorded;
    product_backward(self, job->in, job->weights, job->out.gradient);
    if (learns(job->bias)) {
        total_rows(job->out.gradient, job->bias.gradient);
    }
}

tensor layer_linear(tape *self, tensor in, tensor weights, tensor bias) {
    tensor out = tape_tensor(self, in.value.rows, weights.value.columns, learns(weights));
    if (bias.value.at && self->status == THAW_OK) {
        start_from_bias(bias.value, out.value);
    }
    tape_multiply(self, (product){.a = in.value, .b = weights.value, .keep = bias.value.at ? 1 : 0},
                  out.value);
    linear job = {.in = in, .weights = weights, .bias = bias, .out = out};
    tape_record(self, out, linear_backward, &job, sizeof job);
    return out;
}

/* A strip of the weights stays in the cache while every row reads it. */
static void sparse_strip(tape *self, const void *shared, int32_t first, int32_t count) {
    const linear *job = shared;
    dense out = dense_columns(job->out.value, first, count);
    start_from_bias(dense_columns(job->bias.value, first, count), out);
    self->kernels->add_sparse_product(&job->sparse_in[0],
                                      dense_columns(job->weights.value, first, count), out);
}

static void sparse_strip_backward(tape *self, const void *shared, int32_t first, int32_t count) {
    const linear *job = shared;
    dense from = dense_columns(job->out.gradient, first, count);
    total_rows(from, dense_columns(job->bias.gradient, first, count));
    self->kernels->add_sparse_product(&job->sparse_in[1], from,
                                      dense_columns(job->weights.gradient, first, count));
}

static void sparse_backward(tape *self, void *recorded) {
    const linear *job = recorded;
    tape_share(self, sparse_strip_backward, job, job->out.value.columns, STRIP);
}

tensor layer_sparse_linear(tape *self, const sparse in[2], tensor weights, tensor bias) {
    tensor out = tape_tensor(self, in->rows, weights.value.columns, learns(weights));
    linear job = {.sparse_in = in, .weights = weights, .bias = bias, .out = out};
    tape_share(self, sparse_strip, &job, out.value.columns, STRIP);
    tape_record(self, out, sparse_backward, &job, sizeof job);
    return out;
}

typedef struct rectifying {
    tensor in;
    tensor out;
    float dropout;
    uint32_t key;
} rectifying;

static void rectify_rows(tape *self, const void *shared, int32_t first, int32_t count) {
    const rectifying *job = shared;
    self->kernels->rectify(dense_rows(job->in.value, first, count),
                           dense_rows(job->out.value, first, count), job->dropout,
                           job->key + (uint32_t)first * (uint32_t)job->in.value.columns);
}

static void rectify_rows_backward(tape *self, const void *shared, int32_t first, int32_t count) {
    const rectifying *job = shared;
    tensor out = tensor_rows(job->out, first, count);
    self->kernels->rectify_backward(out.value, out.gradient,
                                    dense_rows(job->in.gradient, first, count), job->dropout);
}

static void share_rows(tape *self, range_function *body, const rectifying *job) {
    tape_share(self, body, job, job->in.value.rows, RECTIFIED_AT_ONCE / job->in.value.columns);
}

static void rectify_backward(tape *self, void *recorded) {
    share_rows(self, rectify_rows_backward, recorded);
}

tensor layer_rectify(tape *self, tensor in, float dropout, uint32_t key) {
    tensor out = tape_tensor(self, in.value.rows, in.value.columns, learns(in));
    rectifying job = {in, out, self->is_training ? dropout : 0, key};
    share_rows(self, rectify_rows, &job);
    tape_record(self, out, rectify_backward, &job, sizeof job);
    return out;
}
