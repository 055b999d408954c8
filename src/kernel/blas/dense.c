#include "kernel/blas/dense.h"

#include "base/numbers.h"
#include "kernel/blas/calls.h"

#include <cblas.h>
#include <lapack.h>
#include <math.h>
#include <string.h>

enum { TILE = 32 };

thaw_status dense_allocate(thaw_context *context, arena *memory, int32_t rows, int32_t columns,
                           dense *matrix) {
    int32_t stride = dense_stride(columns);
    *matrix = (dense){.rows = rows, .columns = columns, .stride = stride};
    ALLOCATE(context, memory, matrix->at, (int64_t)rows * stride);
    return THAW_OK;
}

void dense_copy(dense from, dense to) {
    for (int32_t row = 0; row < from.rows; row++) {
        memcpy(dense_row(to, row), dense_row(from, row), (size_t)from.columns * sizeof *from.at);
    }
}

void dense_transpose(dense from, dense to) {
    cblas_somatcopy(CblasRowMajor, CblasTrans, from.rows, from.columns, 1, from.at, from.stride,
                    to.at, to.stride);
}

void dense_multiply(const thaw_context *context, product terms, dense result) {
    USE_THREADS_OF(context, INFINITY);
    cblas_sgemm(CblasRowMajor, terms.transpose_a ? CblasTrans : CblasNoTrans,
                terms.transpose_b ? CblasTrans : CblasNoTrans, result.rows, result.columns,
                terms.transpose_a ? terms.a.rows : terms.a.columns, terms.scale ? terms.scale : 1,
                terms.a.at, terms.a.stride, terms.b.at, terms.b.stride, terms.keep, result.at,
                result.stride);
}

void dense_mirror(dense matrix) {
    for (int32_t first = 0; first < matrix.rows; first += TILE) {
        for (int32_t row = first; row < matrix.rows; row++) {
            for (int32_t column = first; column < MIN(first + TILE, row); column++) {
                dense_row(matrix, column)[row] = dense_row(matrix, row)[column];
            }
        }
    }
}

void dense_gram(const thaw_context *context, dense matrix, dense result) {
    USE_THREADS_OF(context, matrix.rows * pow(matrix.columns, 2));
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, matrix.columns, matrix.rows, 1, matrix.at,
                matrix.stride, 0, result.at, result.stride);
    dense_mirror(result);
}

thaw_status dense_eigen(thaw_context *context, dense matrix, float *values) {
    SCRATCH(scratch);
    USE_THREADS_OF(context, pow(matrix.rows, 3));
    int size = matrix.rows;
    int real_count = 1 + 6 * size + 2 * size * size;
    int whole_count = 3 + 5 * size;
    float *reals = NULL;
    int *wholes = NULL;
    ALLOCATE(context, &scratch, reals, real_count);
    ALLOCATE(context, &scratch, wholes, whole_count);
    int outcome = 0;
    LAPACK_ssyevd("V", "U", &size, matrix.at, &matrix.stride, values, reals, &real_count, wholes,
                  &whole_count, &outcome);
    return check_lapack(context, outcome);
}

thaw_status dense_orthogonalise(thaw_context *context, dense matrix) {
    SCRATCH(scratch);
    USE_THREADS_OF(context, pow(matrix.rows, 3));
    int size = matrix.rows;
    int real_count = 64 * size;
    dense left = {0};
    dense right = {0};
    float *reals = NULL;
    TRY(dense_allocate(context, &scratch, size, size, &left));
    TRY(dense_allocate(context, &scratch, size, size, &right));
    ALLOCATE(context, &scratch, reals, size + real_count);
    int outcome = 0;
    LAPACK_sgesvd("A", "A", &size, &size, matrix.at, &matrix.stride, reals, right.at, &right.stride,
                  left.at, &left.stride, reals + size, &real_count, &outcome);
    dense_multiply(context, (product){.a = left, .b = right}, matrix);
    return check_lapack(context, outcome);
}
