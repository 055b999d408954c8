/* Matrix products on the CPU. The number of threads changes no bit of them. */
#include "nn/cpu/cpu.h"

enum {
    THIN_ROWS = 4,
    SAMPLED_ROWS = 4,
    LEAST_PIECE = 96,
    MOST_PIECES = 16,
    LEAST_SHARED_WORK = 1 << 20,
    STRIP = 64,
};

static const double least_zero_share = 0.25;

typedef struct multiplying {
    product terms;
    dense result;
} multiplying;

static void multiply_rows(tape *self, const void *shared, int32_t first, int32_t count) {
    const multiplying *job = shared;
    product terms = job->terms;
    terms.a = (terms.transpose_a ? dense_columns : dense_rows)(terms.a, first, count);
    cpu_multiply(&self->device, terms, dense_rows(job->result, first, count));
}

static void multiply_columns(tape *self, const void *shared, int32_t first, int32_t count) {
    const multiplying *job = shared;
    product terms = job->terms;
    terms.b = (terms.transpose_b ? dense_rows : dense_columns)(terms.b, first, count);
    cpu_multiply(&self->device, terms, dense_columns(job->result, first, count));
}

/* BLAS's own threads would round differently from one thread, and training magnifies that. */
static void multiply_in_pieces(device *self, product terms, dense result) {
    int32_t length = MAX(result.rows, result.columns);
    int32_t pieces = 2;
    while (pieces < MOST_PIECES && length / (2 * pieces) >= LEAST_PIECE) {
        pieces *= 2;
    }
    cpu_share(self, length == result.rows ? multiply_rows : multiply_columns,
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

void cpu_multiply(device *self, product terms, dense result) {
    const tape *on = tape_of(self);
    bool is_plain = !terms.transpose_a && !terms.transpose_b;
    int32_t inner = terms.transpose_a ? terms.a.rows : terms.a.columns;
    int64_t work = (int64_t)result.rows * result.columns * inner;
    if (on->is_shared && work >= LEAST_SHARED_WORK) {
        multiply_in_pieces(self, terms, result);
    } else if (is_plain && (result.rows <= THIN_ROWS || is_worth_skipping(terms))) {
        if (terms.keep == 0) {
            cpu_clear(self, result);
        }
        (result.rows <= THIN_ROWS ? on->kernels->add_thin_product
                                  : on->kernels->add_skipping_product)(terms.a, terms.b, result);
    } else {
        dense_multiply(&(thaw_context){.threads = 1}, terms, result);
    }
}

void cpu_multiply_series(device *self, product_series job) {
    for (int64_t at = 0; at < job.count; at++) {
        product terms = job.terms;
        dense result = job.result;
        terms.a.at += at * job.a_step;
        terms.b.at += at * job.b_step;
        result.at += at * job.result_step;
        cpu_multiply(self, terms, result);
    }
}

typedef struct sparse_product {
    const sparse *a;
    dense b;
    dense result;
} sparse_product;

/* A strip of b stays in the cache while every row reads it. */
static void multiply_strip(tape *self, const void *shared, int32_t first, int32_t count) {
    const sparse_product *job = shared;
    self->kernels->add_sparse_product(job->a, dense_columns(job->b, first, count),
                                      dense_columns(job->result, first, count));
}

void cpu_multiply_sparse(device *self, const sparse *a, dense b, dense result) {
    cpu_share(self, multiply_strip, &(sparse_product){a, b, result}, result.columns, STRIP);
}
