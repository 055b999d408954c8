/* The operations that go element by element, or row by row. */
#pragma once

#include "kernel/cuda/network/common.cuh"

static void gpu_clear(device *self, dense matrix) {
    if (matrix.stride == matrix.columns) {
        self->table->clear(self, matrix.at, (int64_t)sizeof(float) * matrix.rows * matrix.columns);
    } else {
        for_elements(
            self, matrix.rows, matrix.columns,
            ELEMENT(row, column) { row_at(matrix, row)[column] = 0; });
    }
}

static void gpu_combine(device *self, combination terms, dense result) {
    for_elements(
        self, result.rows, result.columns, ELEMENT(row, column) {
            float a =
                row_at(terms.a, terms.a.rows == 1 ? 0 : row)[terms.a.columns == 1 ? 0 : column];
            float b = terms.b.at ? row_at(terms.b, row)[column] : 1;
            float *to = row_at(result, row) + column;
            *to = (terms.keeps ? *to : 0) + a * b;
        });
}

static void gpu_gather(device *self, dense from, const int32_t *rows, dense to) {
    const int32_t *source = lender{self}.copy_of(rows, to.rows);
    for_elements(
        self, to.rows, to.columns,
        ELEMENT(row, column) { row_at(to, row)[column] = row_at(from, source[row])[column]; });
}

/* Atomic additions would round differently in each run. So the host chains the sources of each
 * row: `links` has the first for each row of `to`, then the next for each of `from`; or -1. */
static void gpu_scatter(device *self, dense from, const int32_t *rows, dense to) {
    int64_t count = (int64_t)to.rows + from.rows;
    int32_t *links = (int32_t *)malloc((size_t)(count + 1) * sizeof *links);
    if (!links) {
        return fail(self, THAW_NO_MEMORY, "out of memory");
    }
    memset(links, 0xff, (size_t)to.rows * sizeof *links);
    for (int32_t row = from.rows - 1; row >= 0; row--) {
        links[(int64_t)to.rows + row] = links[rows[row]];
        links[rows[row]] = row;
    }
    const int32_t *chains = lender{self}.copy_of(links, count);
    free(links);
    for_elements(
        self, to.rows, to.columns, ELEMENT(row, column) {
            float sum = row_at(to, row)[column];
            for (int64_t source = chains[row]; source >= 0; source = chains[to.rows + source]) {
                sum += row_at(from, source)[column];
            }
            row_at(to, row)[column] = sum;
        });
}

static void gpu_rectify(device *self, const rectifying *job) {
    dense in = job->in.value;
    dense out = job->out.value;
    uint32_t key = job->key;
    uint32_t least = least_kept(job->dropout);
    float scale = 1 / (1 - job->dropout);
    for_elements(
        self, in.rows, in.columns, ELEMENT(row, column) {
            float kept = is_kept(key + (uint32_t)(row * in.columns + column), least) ? scale : 0;
            row_at(out, row)[column] = kept * fmaxf(row_at(in, row)[column], 0);
        });
}

static void gpu_rectify_backward(device *self, const rectifying *job) {
    dense to = job->in.gradient;
    tensor out = job->out;
    float scale = 1 / (1 - job->dropout);
    for_elements(
        self, to.rows, to.columns, ELEMENT(row, column) {
            float kept = row_at(out.value, row)[column] > 0 ? scale : 0;
            row_at(to, row)[column] += kept * row_at(out.gradient, row)[column];
        });
}

static void gpu_update(device *self, const adam_step *step, int64_t count) {
    adam_step adam = *step;
    for_elements(
        self, count, 1, ELEMENT(at, column) {
            adam.values[at] -= adam_fall(adam.gradients[at], adam.means + at, adam.squares + at,
                                         adam.rate, adam.square_corrector);
            adam.gradients[at] = 0;
        });
}
