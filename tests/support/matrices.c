#include "support/matrices.h"

#include "support/check.h"

dense random_dense(arena *memory, random_stream *stream, int32_t rows, int32_t columns) {
    dense matrix = {0};
    assert_ok(dense_allocate(test_context, memory, rows, columns, &matrix));
    for (int32_t row = 0; row < rows; row++) {
        for (int32_t at = 0; at < columns; at++) {
            dense_row(matrix, row)[at] = random_normal(stream);
        }
    }
    return matrix;
}

sparse sparse_of(arena *memory, dense matrix) {
    triplets entries = {0};
    sparse result = {matrix.rows, matrix.columns};
    for (int32_t row = 0; row < matrix.rows; row++) {
        for (int32_t at = 0; at < matrix.columns; at++) {
            struct triplet entry = {row, at, dense_row(matrix, row)[at]};
            if (entry.value != 0) {
                assert_ok(triplets_add(test_context, memory, &entries, entry));
            }
        }
    }
    assert_ok(sparse_from_triplets(test_context, memory, &entries, &result));
    return result;
}

double dot(const float *a, const float *b, int32_t count) {
    double sum = 0;
    for (int32_t at = 0; at < count; at++) {
        sum += (double)a[at] * b[at];
    }
    return sum;
}

double *zeros(arena *memory, int64_t count) {
    double *made = arena_allocate(test_context, memory, count, sizeof *made);
    assert_non_null(made);
    return made;
}

void invert_plainly(double *matrix, int64_t size) {
    for (int64_t pivot = 0; pivot < size; pivot++) {
        double *own = matrix + pivot * size;
        double scale = 1 / own[pivot];
        own[pivot] = 1;
        for (int64_t at = 0; at < size; at++) {
            own[at] *= scale;
        }
        for (double *row = matrix; row < matrix + size * size; row += size) {
            double multiple = row[pivot];
            for (int64_t at = 0; row != own && at < size; at++) {
                row[at] = (at == pivot ? 0 : row[at]) - multiple * own[at];
            }
        }
    }
}
