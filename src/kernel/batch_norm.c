/* Batch normalisation (Ioffe and Szegedy 2015), fused with a residual sum and a ReLU. */
#include "kernel/variant.h"

#include <math.h>

static const float zeros[MOST_NORMALIZED];

void VARIANT(measure_columns)(const normalizing *job) {
    dense in = job->in;
    float sums[MOST_NORMALIZED] = {0};
    float squares[MOST_NORMALIZED] = {0};
    for (int32_t row = 0; row < in.rows; row++) {
        for (int32_t column = 0; column < in.columns; column++) {
            sums[column] += dense_row(in, row)[column];
        }
    }
    for (int32_t column = 0; column < in.columns; column++) {
        sums[column] /= (float)in.rows;
    }
    for (int32_t row = 0; row < in.rows; row++) {
        for (int32_t column = 0; column < in.columns; column++) {
            float centred = dense_row(in, row)[column] - sums[column];
            squares[column] += centred * centred;
        }
    }
    for (int32_t column = 0; column < in.columns; column++) {
        job->mean[column] = sums[column];
        job->variance[column] = squares[column] / (float)in.rows;
    }
}

void VARIANT(normalize_columns)(const normalizing *job) {
    int32_t columns = job->in.columns;
    float scale[MOST_NORMALIZED];
    float shift[MOST_NORMALIZED];
    float least = job->rectifies ? 0 : -INFINITY;
    for (int32_t column = 0; column < columns; column++) {
        scale[column] = job->gain[column] / sqrtf(job->variance[column] + job->epsilon);
        shift[column] = job->shift[column] - job->mean[column] * scale[column];
    }
    for (int32_t row = 0; row < job->in.rows; row++) {
        const float *from = dense_row(job->in, row);
        const float *skip = job->skip.at ? dense_row(job->skip, row) : zeros;
        float *to = dense_row(job->out, row);
        for (int32_t column = 0; column < columns; column++) {
            float value = from[column] * scale[column] + shift[column] + skip[column];
            to[column] = value > least ? value : least;
        }
    }
}

/* Takes the gradient back through the ReLU and the sum, and totals it by column. */
static void total_gradients(const normalizing *job, const normalizing_gradients *of,
                            float *restrict plain, float *restrict weighted) {
    int32_t columns = job->in.columns;
    const float *mean = job->mean;
    float least = job->rectifies ? 0 : -INFINITY;
    for (int32_t row = 0; row < job->in.rows; row++) {
        const float *in = dense_row(job->in, row);
        const float *out = dense_row(job->out, row);
        float *restrict gradient = dense_row(of->out, row);
        for (int32_t column = 0; column < columns; column++) {
            float passed = gradient[column] * (out[column] > least ? 1.0F : 0.0F);
            gradient[column] = passed;
            plain[column] += passed;
            weighted[column] += passed * (in[column] - mean[column]);
        }
        for (int32_t column = 0; of->skip.at && column < columns; column++) {
            dense_row(of->skip, row)[column] += gradient[column];
        }
    }
}

void VARIANT(normalize_backward)(const normalizing *job, const normalizing_gradients *of) {
    int32_t columns = job->in.columns;
    const float *mean = job->mean;
    float plain[MOST_NORMALIZED] = {0};
    float weighted[MOST_NORMALIZED] = {0};
    float scale[MOST_NORMALIZED];
    total_gradients(job, of, plain, weighted);
    for (int32_t column = 0; column < columns; column++) {
        float precision = 1 / (job->variance[column] + job->epsilon);
        of->shift[column] += plain[column];
        of->gain[column] += weighted[column] * sqrtf(precision);
        scale[column] = job->gain[column] * sqrtf(precision);
        plain[column] /= (float)job->in.rows;
        weighted[column] *= precision / (float)job->in.rows;
    }
    for (int32_t row = 0; of->in.at && row < job->in.rows; row++) {
        const float *in = dense_row(job->in, row);
        const float *from = dense_row(of->out, row);
        float *restrict to = dense_row(of->in, row);
        for (int32_t column = 0; column < columns; column++) {
            float centred = in[column] - mean[column];
            to[column] +=
                scale[column] * (from[column] - plain[column] - centred * weighted[column]);
        }
    }
}
