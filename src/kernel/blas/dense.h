/* Dense matrices in single precision, on BLAS and LAPACK. Every call to those goes through here,
 * so that they use the context's threads and no more. */
#pragma once

#include "base/arena.h"

/* Row-major, and borrowed: several may describe the same numbers. */
typedef struct dense {
    int32_t rows;
    int32_t columns;
    int32_t stride; /* floats from one row to the next */
    float *at;
} dense;

static inline float *dense_row(dense matrix, int64_t row) {
    return matrix.at + row * matrix.stride;
}

static inline dense dense_rows(dense matrix, int32_t first, int32_t count) {
    return (dense){count, matrix.columns, matrix.stride, dense_row(matrix, first)};
}

static inline dense dense_columns(dense matrix, int32_t first, int32_t count) {
    return (dense){matrix.rows, count, matrix.stride, matrix.at + first};
}

/* Rows are padded with zeros to a multiple of 16 floats, so that kernels need no tail loop. */
static inline int32_t dense_stride(int32_t columns) {
    return columns > 0 ? (columns + 15) / 16 * 16 : 16;
}

/* Zeroed, and padded. */
THAW_CHECKED thaw_status dense_allocate(thaw_context *context, arena *memory, int32_t rows,
                                        int32_t columns, dense *matrix);

/* The shapes must agree. */
void dense_copy(dense from, dense to);

/* `to` has room for the transpose, and does not overlap `from`. */
void dense_transpose(dense from, dense to);

/* Copies the lower triangle to the upper. */
void dense_mirror(dense matrix);

/* result = scale * a * b + keep * result, with either factor transposed. A scale of 0 means 1. */
typedef struct product {
    dense a;
    bool transpose_a;
    dense b;
    bool transpose_b;
    float scale;
    float keep;
} product;

void dense_multiply(const thaw_context *context, product terms, dense result);

/* result = the transpose of `matrix` times itself, both triangles. */
void dense_gram(const thaw_context *context, dense matrix, dense result);

/* Overwrites a symmetric positive definite matrix, of which it reads the lower triangle, and fails
 * if it is not one. */
THAW_CHECKED thaw_status dense_invert(thaw_context *context, dense matrix);

/* Replaces a symmetric matrix by its eigenvectors, one to a row, in order of rising value. */
THAW_CHECKED thaw_status dense_eigen(thaw_context *context, dense matrix, float *values);

/* Replaces a square matrix by the orthogonal one nearest to it. */
THAW_CHECKED thaw_status dense_orthogonalise(thaw_context *context, dense matrix);
