/* The inverse by the sweep operator, on square tiles of the lower triangle. Sweeping a diagonal
 * tile D, with P for the rest of its column, turns D into -1/D and P into P/D, and takes P P'/D
 * from all else. Once every one is swept, the matrix is minus its inverse.
 *
 * That is as much work as LAPACK's, whose threads meet thousands of times. On a busy machine those
 * meetings can take many times as long as the work. */
#include "base/numbers.h"
#include "kernel/blas/calls.h"
#include "kernel/blas/dense.h"

#include <cblas.h>
#include <lapack.h>

enum { SIDE = 256 };

typedef struct sweep {
    dense matrix;
    int32_t tiles; /* along one side */
    int32_t pivot;
    dense panel; /* P W', where W is the inverse of D's Cholesky factor, and so 1/D = W'W */
} sweep;

static dense band_of(dense matrix, int32_t tile) {
    return dense_rows(matrix, tile * SIDE, MIN(SIDE, matrix.rows - tile * SIDE));
}

static dense tile_of(dense matrix, int32_t down, int32_t across) {
    return dense_columns(band_of(matrix, down), across * SIDE, band_of(matrix, across).rows);
}

static void negate(dense matrix) {
    for (int32_t row = 0; row < matrix.rows; row++) {
        cblas_sscal(matrix.columns, -1, dense_row(matrix, row), 1);
    }
}

static void multiply_by_triangle(dense lower, bool is_left, bool is_transposed, dense tile) {
    cblas_strmm(CblasRowMajor, is_left ? CblasLeft : CblasRight, CblasLower,
                is_transposed ? CblasTrans : CblasNoTrans, CblasNonUnit, tile.rows, tile.columns, 1,
                lower.at, lower.stride, tile.at, tile.stride);
}

/* The pivot's tile holds W. Above it, the column is stored as a row. */
static thaw_status sweep_column(void *shared, worker *self, int64_t first, int64_t end) {
    const sweep *job = shared;
    dense root = tile_of(job->matrix, job->pivot, job->pivot);
    USE_THREADS_OF(self->context, 0);
    for (int32_t other = (int32_t)first; other < end; other++) {
        bool is_above = other < job->pivot;
        dense tile = tile_of(job->matrix, MAX(other, job->pivot), MIN(other, job->pivot));
        if (other != job->pivot) {
            multiply_by_triangle(root, is_above, !is_above, tile);
            (is_above ? dense_transpose : dense_copy)(tile, band_of(job->panel, other));
            multiply_by_triangle(root, is_above, is_above, tile);
        }
    }
    return THAW_OK;
}

static thaw_status sweep_rest(void *shared, worker *self, int64_t first, int64_t end) {
    const sweep *job = shared;
    for (; first < end; first++) {
        int32_t down = (int32_t)(first / job->tiles);
        int32_t across = (int32_t)(first % job->tiles);
        if (across <= down && down != job->pivot && across != job->pivot) {
            product terms = {.a = band_of(job->panel, down),
                             .b = band_of(job->panel, across),
                             .transpose_b = true,
                             .scale = -1,
                             .keep = 1};
            dense_multiply(self->context, terms, tile_of(job->matrix, down, across));
        }
    }
    return THAW_OK;
}

/* LAPACK is column-major, so its upper triangle is our lower one. */
static thaw_status invert_factor(thaw_context *context, dense tile) {
    USE_THREADS_OF(context, 0);
    int outcome = 0;
    LAPACK_spotrf("U", &tile.rows, tile.at, &tile.stride, &outcome);
    TRY(check_lapack(context, outcome));
    LAPACK_strtri("U", "N", &tile.rows, tile.at, &tile.stride, &outcome);
    return check_lapack(context, outcome);
}

static thaw_status finish_pivot(thaw_context *context, dense tile) {
    USE_THREADS_OF(context, 0);
    int outcome = 0;
    LAPACK_slauum("U", &tile.rows, tile.at, &tile.stride, &outcome);
    negate(tile);
    return check_lapack(context, outcome);
}

thaw_status dense_invert(thaw_context *context, dense matrix) {
    SCRATCH(scratch);
    sweep job = {matrix, (int32_t)divide_up(matrix.rows, SIDE)};
    TRY(dense_allocate(context, &scratch, matrix.rows, MIN(matrix.rows, SIDE), &job.panel));
    for (; job.pivot < job.tiles; job.pivot++) {
        dense pivot = tile_of(matrix, job.pivot, job.pivot);
        job.panel.columns = pivot.columns;
        TRY(invert_factor(context, pivot));
        TRY(parallel_run(
            context, &(parallel_loop){.count = job.tiles, .shared = &job, .body = sweep_column}));
        TRY(parallel_run(context, &(parallel_loop){.count = (int64_t)job.tiles * job.tiles,
                                                   .shared = &job,
                                                   .body = sweep_rest}));
        TRY(finish_pivot(context, pivot));
    }
    negate(matrix);
    dense_mirror(matrix);
    return THAW_OK;
}
