/* A loss ends the computation, so it adds to its input's gradient at once and needs no record. */
#include "base/numbers.h"
#include "nn/layers.h"

#include <math.h>
#include <string.h>

float softmax(float *values, int32_t count) {
    float largest = values[0];
    float total = 0;
    for (int32_t at = 1; at < count; at++) {
        largest = MAX(largest, values[at]);
    }
    for (int32_t at = 0; at < count; at++) {
        values[at] = expf(values[at] - largest);
        total += values[at];
    }
    for (int32_t at = 0; at < count; at++) {
        values[at] /= total;
    }
    return largest + logf(total);
}

double loss_softmax(tape *self, tensor logits, dense targets, dense weights) {
    int32_t count = logits.value.columns;
    float *shares = tape_matrix(self, 1, count).at;
    double loss = 0;
    for (int32_t row = 0; shares && row < logits.value.rows; row++) {
        const float *logit = dense_row(logits.value, row);
        const float *target = dense_row(targets, row);
        float weight = *dense_row(weights, row);
        memcpy(shares, logit, (size_t)count * sizeof *shares);
        float log_total = softmax(shares, count);
        for (int32_t at = 0; at < count; at++) {
            loss += (double)weight * target[at] * (log_total - logit[at]);
            if (learns(logits)) {
                dense_row(logits.gradient, row)[at] += weight * (shares[at] - target[at]);
            }
        }
    }
    self->loss += loss;
    return loss;
}

double loss_logistic(tape *self, tensor logits, dense targets, dense weights) {
    double loss = 0;
    for (int32_t row = 0; self->status == THAW_OK && row < logits.value.rows; row++) {
        float logit = *dense_row(logits.value, row);
        float target = *dense_row(targets, row);
        float weight = *dense_row(weights, row);
        loss -= (double)weight * (log_sigmoid(logit) - (1 - target) * logit);
        if (learns(logits)) {
            *dense_row(logits.gradient, row) += weight * (expf(log_sigmoid(logit)) - target);
        }
    }
    self->loss += loss;
    return loss;
}

float log_sigmoid(float logit) {
    return MIN(logit, 0) - log1pf(expf(-fabsf(logit)));
}

double loss_penalty(tape *self, tensor of, float l1, float l2) {
    double loss = 0;
    for (int32_t row = 0; self->status == THAW_OK && (l1 || l2) && row < of.value.rows; row++) {
        const float *value = dense_row(of.value, row);
        float total = 0;
#pragma omp simd reduction(+ : total)
        for (int32_t at = 0; at < of.value.columns; at++) {
            total += l1 * fabsf(value[at]) + l2 * value[at] * value[at];
        }
        loss += total;
        float *restrict gradient = learns(of) ? dense_row(of.gradient, row) : NULL;
        for (int32_t at = 0; gradient && at < of.value.columns; at++) {
            gradient[at] += l1 * (float)((value[at] > 0) - (value[at] < 0)) + 2 * l2 * value[at];
        }
    }
    self->loss += loss;
    return loss;
}
