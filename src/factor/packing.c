#include "factor/packing.h"

#include "base/numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

thaw_status packed_allocate(thaw_context *context, arena *memory, int32_t rows, int32_t columns,
                            bool is_coarse, packed_matrix *matrix) {
    *matrix = packed_shape(columns);
    int64_t count = (int64_t)rows * matrix->stride;
    ALLOCATE(context, memory, matrix->scales, rows);
    if (is_coarse) {
        ALLOCATE_UNSET(context, memory, matrix->bytes, count);
        memset(matrix->bytes, BYTE_ZERO, (size_t)count);
    } else {
        ALLOCATE(context, memory, matrix->shorts, count);
    }
    return THAW_OK;
}

void pack_row(packed_matrix matrix, int32_t row, const float *values, const int32_t *columns,
              int32_t count) {
    float most = matrix.shorts ? INT16_MAX : INT8_MAX;
    float largest = 2 * FLT_MIN * most;
#pragma omp simd reduction(max : largest)
    for (int32_t at = 0; at < count; at++) {
        largest = MAX(largest, fabsf(values[at]));
    }
    matrix.scales[row] = largest / most;
    for (int32_t at = 0; at < count; at++) {
        int64_t place = (int64_t)row * matrix.stride + (columns ? columns[at] : at);
        long whole = lrintf(values[at] * (most / largest));
        if (matrix.shorts) {
            matrix.shorts[place] = (int16_t)whole;
        } else {
            matrix.bytes[place] = (uint8_t)(BYTE_ZERO + whole);
        }
    }
}

thaw_status pack_transposed(thaw_context *context, dense source, sparse_row rows,
                            packed_matrix matrix) {
    enum { AT_ONCE = 16 };
    SCRATCH(scratch);
    dense some = {0};
    TRY(dense_allocate(context, &scratch, AT_ONCE, rows.count, &some));
    for (int32_t left = 0; left < source.columns; left += AT_ONCE) {
        some.rows = MIN(AT_ONCE, source.columns - left);
        for (int32_t at = 0; at < rows.count; at++) {
            const float *values = dense_row(source, rows.index ? rows.index[at] : at) + left;
            for (int32_t row = 0; row < some.rows; row++) {
                dense_row(some, row)[at] = values[row];
            }
        }
        for (int32_t row = 0; row < some.rows; row++) {
            pack_row(matrix, left + row, dense_row(some, row), NULL, rows.count);
        }
    }
    return THAW_OK;
}
