/* Seeded matrices for the tests of factor models. */
#pragma once

#include "base/random.h"
#include "data/sparse.h"
#include "kernel/blas/dense.h"

/* Standard normal entries, with the padding left at 0. */
dense random_dense(arena *memory, random_stream *stream, int32_t rows, int32_t columns);

/* The entries that are not 0. */
sparse sparse_of(arena *memory, dense matrix);

/* In double precision. */
double dot(const float *a, const float *b, int32_t count);

/* `count` zeros. */
double *zeros(arena *memory, int64_t count);

/* Inverts a positive definite matrix of size x size in place, by Gauss-Jordan elimination. */
void invert_plainly(double *matrix, int64_t size);
