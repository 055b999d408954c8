/* Everything that a neural network does to its tensors, as one table. nn/cpu fills it for the CPU,
 * and kernel/cuda for a GPU. The layers in nn/layers.h say what each operation means.
 *
 * Matrices are in the device's memory, and arrays of indices in the host's. A backward operation
 * adds to the gradients of the job's inputs, and may spoil that of its `out`. No result depends on
 * the order in which threads run. */
#pragma once

#include "kernel/device.h"
#include "kernel/formulas.h"
#include "kernel/neural.h"

/* A tensor with no gradient is a constant; a zeroed one is absent. */
typedef struct tensor {
    dense value;
    dense gradient;
} tensor;

/* result = a * b, element by element. An `a` of one row is repeated, as is one of one column that
 * has a `b`. */
typedef struct combination {
    dense a;
    dense b;    /* optional */
    bool keeps; /* adds to the result */
} combination;

/* Products of one shape. Each one's matrices begin so many floats after the last one's. */
typedef struct product_series {
    product terms; /* with no scale, and a `keep` of 0 or 1 */
    dense result;
    int32_t count;
    int64_t a_step;
    int64_t b_step;
    int64_t result_step; /* 0 adds them all to the one result, which is kept */
} product_series;

typedef struct rectifying {
    tensor in;
    tensor out;
    float dropout;
    uint32_t key;
} rectifying;

/* A batch of square images has a column for each channel, and row (y * side + x) * batch + image.
 * So a tap of a convolution is a matrix product on a run of rows, and padding costs nothing. */
typedef struct window {
    int32_t side; /* of the input */
    int32_t size; /* odd; the padding is size / 2 */
    int32_t stride;
} window;

FORMULA int32_t side_after(window shape) {
    return (shape.side - 1) / shape.stride + 1;
}

FORMULA int32_t positions_after(window shape) {
    return side_after(shape) * side_after(shape);
}

/* The input position that a tap of the window reads for an output position, or -1 for padding. */
FORMULA int32_t source_of(window shape, int32_t position, int32_t tap_y, int32_t tap_x) {
    int32_t y = position / side_after(shape) * shape.stride + tap_y - shape.size / 2;
    int32_t x = position % side_after(shape) * shape.stride + tap_x - shape.size / 2;
    return y < 0 || x < 0 || y >= shape.side || x >= shape.side ? -1 : y * shape.side + x;
}

typedef struct sliding {
    tensor in;
    tensor out;
    window shape;
    int32_t batch;
} sliding;

/* The rows of a batch norm's parameter. */
enum { NORM_GAIN, NORM_SHIFT, NORM_MEAN, NORM_VARIANCE, NORM_ROWS };

#define NORM_MOMENTUM 0.1F

typedef struct norm_options {
    float epsilon;  /* added to each variance */
    tensor skip;    /* if present, added to the result */
    bool rectifies; /* last of all */
} norm_options;

typedef struct batch_norm {
    tensor in; /* on a GPU it learns in training, and has no gaps between its rows */
    tensor norm;
    norm_options options;
    tensor out;
    bool is_training;
    /* Two rows: the means and the variances to use or, in training, room for the batch's. */
    dense statistics;
} batch_norm;

/* Sequence s has the events [first_event[s], first_event[s + 1]), and is asked about the queries
 * [first_query[s], first_query[s + 1]). Either range may be empty. */
typedef struct sequences {
    int32_t count;
    const int32_t *first_event;
    const int32_t *first_query;
} sequences;

/* At least 1. */
static inline int32_t longest_of(sequences batch) {
    int32_t longest = 1;
    for (int32_t at = 0; at < batch.count; at++) {
        longest = MAX(longest, batch.first_event[at + 1] - batch.first_event[at]);
    }
    return longest;
}

typedef struct attending {
    tensor keys;
    tensor queries;
    tensor out;
    sequences batch;
} attending;

enum { WIDEST_STATE = 512 };

/* The GRU and the AUGRU, which are one recurrence. A lane is one state: a GRU has one for each
 * sequence, an AUGRU one for each query. */
typedef struct recurrence {
    tensor inputs;
    tensor weights;
    tensor attention;
    tensor out;
    sequences batch; /* without queries for a GRU */
    bool is_reversed;
    void *kept; /* whatever the device wants to remember for the backward operation */
} recurrence;

FORMULA int32_t first_lane(sequences batch, int32_t sequence) {
    return batch.first_query ? batch.first_query[sequence] : sequence;
}

FORMULA int32_t length_of(sequences batch, int32_t sequence) {
    return batch.first_event[sequence + 1] - batch.first_event[sequence];
}

typedef enum loss_form { SOFTMAX_LOSS, LOGISTIC_LOSS, PENALTY_LOSS } loss_form;

/* A loss ends the computation, so it adds to its input's gradient at once. */
typedef struct marking {
    loss_form form;
    tensor in;
    dense targets; /* these two unless it is a penalty */
    dense weights;
    float l1; /* these two if it is */
    float l2;
    double *total; /* on the device; is added to */
} marking;

typedef struct network_operations {
    /* Only on a GPU: copies the host's bytes there without waiting. They may change at once. */
    void (*send)(device *self, const void *from, void *to, int64_t size);

    void (*clear)(device *self, dense matrix);
    void (*combine)(device *self, combination terms, dense result);
    /* Adds the sums of `from`'s columns to a row, or those of its rows to a column. */
    void (*add_totals)(device *self, dense from, dense totals);
    /* dense_multiply for no scale and a `keep` of 0 or 1. */
    void (*multiply)(device *self, product terms, dense result);
    void (*multiply_series)(device *self, product_series job);
    /* result += a * b. `a` is the host's, and the columns are a multiple of 16. */
    void (*multiply_sparse)(device *self, const sparse *a, dense b, dense result);
    /* to[r] = from[rows[r]] */
    void (*gather)(device *self, dense from, const int32_t *rows, dense to);
    /* to[rows[r]] += from[r] */
    void (*scatter)(device *self, dense from, const int32_t *rows, dense to);
    void (*cut_patches)(device *self, const sliding *job);

    void (*rectify)(device *self, const rectifying *job);
    void (*rectify_backward)(device *self, const rectifying *job);
    void (*pool)(device *self, const sliding *job);
    void (*pool_backward)(device *self, const sliding *job);
    void (*normalize)(device *self, const batch_norm *job);
    void (*normalize_backward)(device *self, const batch_norm *job);
    void (*attend)(device *self, const attending *job);
    void (*attend_backward)(device *self, const attending *job);
    void (*recur)(device *self, recurrence *job);
    void (*recur_backward)(device *self, const recurrence *job);

    void (*mark)(device *self, const marking *job);
    void (*update)(device *self, const adam_step *step, int64_t count);
} network_operations;
