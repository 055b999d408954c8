/* Matrix products. */
#pragma once

#include "kernel/cuda/network/common.cuh"

static void gpu_multiply(device *self, product terms, dense result) {
    self->table->multiply(self, terms, result);
}

/* As `multiply` does it, in one launch. The results must not overlap. */
static void multiply_apart(device *self, product_series job) {
    const float scale = 1;
    product terms = job.terms;
    RUN(self,
        cublasSgemmStridedBatched(
            self->state->blas, operation_of(terms.transpose_b), operation_of(terms.transpose_a),
            job.result.columns, job.result.rows, terms.transpose_a ? terms.a.rows : terms.a.columns,
            &scale, terms.b.at, terms.b.stride, job.b_step, terms.a.at, terms.a.stride, job.a_step,
            &terms.keep, job.result.at, job.result.stride, job.result_step, job.count));
}

static void multiply_and_sum(device *self, product_series job) {
    dense total = job.result;
    int32_t count = job.count;
    dense parts = lender{self}.matrix(count * total.rows, total.columns);
    job.terms.keep = 0;
    job.result = {total.rows, total.columns, parts.stride, parts.at};
    job.result_step = (int64_t)total.rows * parts.stride;
    multiply_apart(self, job);
    for_elements(
        self, total.rows, total.columns, ELEMENT(row, column) {
            float sum = 0;
            for (int64_t part = 0; part < count; part++) {
                sum += row_at(parts, part * total.rows + row)[column];
            }
            row_at(total, row)[column] += sum;
        });
}

static void gpu_multiply_series(device *self, product_series job) {
    if (job.count == 1) {
        gpu_multiply(self, job.terms, job.result);
    } else if (job.result_step) {
        multiply_apart(self, job);
    } else {
        multiply_and_sum(self, job);
    }
}

/* As a product with ones, which cuBLAS sums in a fixed order. */
static void gpu_add_totals(device *self, dense from, dense totals) {
    bool is_row = totals.rows == 1 && totals.columns == from.columns;
    dense ones = lender{self}.matrix(is_row ? from.rows : from.columns, 1);
    for_elements(
        self, ones.rows, 1, ELEMENT(row, column) { ones.at[row] = 1; });
    product of_columns = {.a = ones, .transpose_a = true, .b = from, .keep = 1};
    product of_rows = {.a = from, .b = ones, .keep = 1};
    gpu_multiply(self, is_row ? of_columns : of_rows, totals);
}

/* cuSPARSE wants offsets and indices of one type, and values of the result's. */
static void gpu_multiply_sparse(device *self, const sparse *a, dense b, dense result) {
    lender room = {self};
    const int64_t *start = room.copy_of(a->start, a->rows + 1);
    const int32_t *index = room.copy_of(a->index, sparse_count(a));
    const double *value = room.copy_of(a->value, sparse_count(a));
    for_elements(
        self, result.rows, result.columns, ELEMENT(row, column) {
            float sum = 0;
            for (int64_t at = start[row], end = start[row + 1]; at < end; at++) {
                sum += (float)value[at] * row_at(b, index[at])[column];
            }
            row_at(result, row)[column] += sum;
        });
}
