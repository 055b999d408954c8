/* Batch normalisation. */
#include "base/numbers.h"
#include "nn/layers.h"

static const float momentum = 0.1F;

typedef struct batch_norm {
    tensor in;
    tensor norm;
    norm_options options;
    tensor out;
    dense statistics; /* the means, then the variances */
    bool is_training;
} batch_norm;

static dense columns_if_present(dense matrix, int32_t first, int32_t count) {
    return matrix.at ? dense_columns(matrix, first, count) : matrix;
}

static normalizing strip_of(const batch_norm *job, int32_t first, int32_t count) {
    return (normalizing){.in = dense_columns(job->in.value, first, count),
                         .out = dense_columns(job->out.value, first, count),
                         .skip = columns_if_present(job->options.skip.value, first, count),
                         .rectifies = job->options.rectifies,
                         .gain = dense_row(job->norm.value, NORM_GAIN) + first,
                         .shift = dense_row(job->norm.value, NORM_SHIFT) + first,
                         .mean = dense_row(job->statistics, 0) + first,
                         .variance = dense_row(job->statistics, 1) + first,
                         .epsilon = job->options.epsilon};
}

static void follow_batch(const normalizing *strip, dense norm) {
    float *mean = dense_row(norm, NORM_MEAN);
    float *variance = dense_row(norm, NORM_VARIANCE);
    float unbiased = (float)strip->in.rows / (float)MAX(strip->in.rows - 1, 1);
    for (int32_t at = 0; at < norm.columns; at++) {
        mean[at] += momentum * (strip->mean[at] - mean[at]);
        variance[at] += momentum * (unbiased * strip->variance[at] - variance[at]);
    }
}

static void forward_strip(tape *self, const void *shared, int32_t first, int32_t count) {
    const batch_norm *job = shared;
    normalizing strip = strip_of(job, first, count);
    if (job->is_training) {
        self->kernels->measure_columns(&strip);
        follow_batch(&strip, dense_columns(job->norm.value, first, count));
    }
    self->kernels->normalize_columns(&strip);
}

static void backward_strip(tape *self, const void *shared, int32_t first, int32_t count) {
    const batch_norm *job = shared;
    normalizing strip = strip_of(job, first, count);
    normalizing_gradients of = {.in = columns_if_present(job->in.gradient, first, count),
                                .out = dense_columns(job->out.gradient, first, count),
                                .skip =
                                    columns_if_present(job->options.skip.gradient, first, count),
                                .gain = dense_row(job->norm.gradient, NORM_GAIN) + first,
                                .shift = dense_row(job->norm.gradient, NORM_SHIFT) + first};
    self->kernels->normalize_backward(&strip, &of);
}

static void share_strips(tape *self, range_function *body, const batch_norm *job) {
    int32_t columns = job->in.value.columns;
    tape_share(self, body, job, columns,
               MIN(self->is_shared ? columns / 2 : columns, MOST_NORMALIZED));
}

static void backward(tape *self, void *recorded) {
    share_strips(self, backward_strip, recorded);
}

tensor layer_normalize(tape *self, tensor in, tensor norm, norm_options options) {
    batch_norm job = {
        in, norm, options, in, dense_rows(norm.value, NORM_MEAN, 2), self->is_training};
    if (self->is_training) {
        job.out = tape_tensor(self, in.value.rows, in.value.columns, learns(norm));
        job.statistics = tape_matrix(self, 2, in.value.columns);
    }
    share_strips(self, forward_strip, &job);
    tape_record(self, job.out, backward, &job, sizeof job);
    return job.out;
}
