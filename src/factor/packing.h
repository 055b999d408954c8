/* Making and reading a packed_matrix. */
#pragma once

#include "data/sparse.h"
#include "kernel/packed.h"

/* Without its arrays. */
static inline packed_matrix packed_shape(int32_t columns) {
    return (packed_matrix){columns, (columns + PACKED_STRIP - 1) / PACKED_STRIP * PACKED_STRIP};
}

/* Zeroed; in 8 bits if it is coarse, and otherwise in 16. */
THAW_CHECKED thaw_status packed_allocate(thaw_context *context, arena *memory, int32_t rows,
                                         int32_t columns, bool is_coarse, packed_matrix *matrix);

/* Rounds the values into a row: into those of its columns, or with NULL into the first. */
void pack_row(packed_matrix matrix, int32_t row, const float *values, const int32_t *columns,
              int32_t count);

/* Rounds these rows of the source into the matrix's columns. Without an index, they are the first
 * so many. */
THAW_CHECKED thaw_status pack_transposed(thaw_context *context, dense source, sparse_row rows,
                                         packed_matrix matrix);

/* The rows from `first` on, of a matrix in 8 bits. */
static inline packed_matrix packed_rows_from(packed_matrix matrix, int32_t first) {
    matrix.bytes += (int64_t)first * matrix.stride;
    matrix.scales += first;
    return matrix;
}

static inline bool is_packed(packed_matrix matrix) {
    return matrix.bytes || matrix.shorts;
}

static inline float packed_entry(packed_matrix matrix, int32_t row, int32_t column) {
    int64_t at = (int64_t)row * matrix.stride + column;
    return matrix.scales[row] *
           (float)(matrix.shorts ? matrix.shorts[at] : matrix.bytes[at] - BYTE_ZERO);
}
