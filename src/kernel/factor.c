#include "base/numbers.h"
#include "kernel/variant.h"

#include <math.h>

/* Rows are padded to a strip, so loops go strip by strip with the strip in registers. */
enum { STRIP = 16, PARTS = STRIP / LANES, ROWS_AT_ONCE = 4, CHUNK = 64 };

void VARIANT(score_rows)(dense matrix, const int32_t *index, int32_t count, const float *vector,
                         float *scores) {
    int32_t width = dense_stride(matrix.columns);
    for (int32_t first = 0; first < count; first += ROWS_AT_ONCE) {
        const float *rows[ROWS_AT_ONCE];
        floats sums[ROWS_AT_ONCE] = {0};
        for (int row = 0; row < ROWS_AT_ONCE; row++) {
            int32_t at = MIN(first + row, count - 1);
            rows[row] = dense_row(matrix, index ? index[at] : at);
        }
        for (int32_t column = 0; column < width; column += LANES) {
            for (int row = 0; row < ROWS_AT_ONCE; row++) {
                sums[row] += FLOATS_AT(rows[row] + column) * FLOATS_AT(vector + column);
            }
        }
        for (int row = 0; row < ROWS_AT_ONCE; row++) {
            scores[MIN(first + row, count - 1)] = sum_lanes(sums[row]);
        }
    }
}

void VARIANT(add_rows)(dense matrix, weighted_rows rows, float *sum) {
    int32_t width = dense_stride(matrix.columns);
    for (int32_t first = 0; first < rows.count; first += ROWS_AT_ONCE) {
        const float *row[ROWS_AT_ONCE];
        float weight[ROWS_AT_ONCE];
        for (int next = 0; next < ROWS_AT_ONCE; next++) {
            bool is_real = first + next < rows.count;
            row[next] = dense_row(matrix, rows.index[is_real ? first + next : first]);
            weight[next] = is_real ? rows.weight[first + next] : 0;
        }
        for (int32_t at = 0; at < width; at += LANES) {
            FLOATS_AT(sum + at) +=
                (weight[0] * FLOATS_AT(row[0] + at) + weight[1] * FLOATS_AT(row[1] + at)) +
                (weight[2] * FLOATS_AT(row[2] + at) + weight[3] * FLOATS_AT(row[3] + at));
        }
    }
}

void VARIANT(add_to_rows)(dense matrix, weighted_rows rows, const float *vector) {
    int32_t width = dense_stride(matrix.columns);
    for (int32_t next = 0; next < rows.count; next++) {
        float *row = dense_row(matrix, rows.index[next]);
        float weight = rows.weight[next];
        for (int32_t at = 0; at < width; at += LANES) {
            FLOATS_AT(row + at) += weight * FLOATS_AT(vector + at);
        }
    }
}

/* One tile of the Gram matrix: ROWS_AT_ONCE rows from `top`, and a strip from `left`. */
static inline void add_tile(const float *const *rows, const float *weight, int32_t count,
                            int32_t top, int32_t left, dense gram) {
    floats tile[ROWS_AT_ONCE][PARTS] = {0};
    for (int32_t next = 0; next < count; next++) {
        for (int part = 0; part < PARTS; part++) {
            floats across = weight[next] * FLOATS_AT(rows[next] + left + part * LANES);
            for (int row = 0; row < ROWS_AT_ONCE; row++) {
                tile[row][part] += rows[next][top + row] * across;
            }
        }
    }
    for (int row = 0; row < ROWS_AT_ONCE && top + row < gram.rows; row++) {
        for (int part = 0; part < PARTS; part++) {
            FLOATS_AT(dense_row(gram, top + row) + left + part * LANES) += tile[row][part];
        }
    }
}

void VARIANT(add_outer_products)(dense matrix, weighted_rows rows, dense gram) {
    for (int32_t first = 0; first < rows.count; first += CHUNK) {
        const float *chunk[CHUNK];
        int32_t count = MIN(CHUNK, rows.count - first);
        for (int32_t next = 0; next < count; next++) {
            chunk[next] = dense_row(matrix, rows.index[first + next]);
        }
        for (int32_t top = 0; top < gram.rows; top += ROWS_AT_ONCE) {
            for (int32_t left = top / STRIP * STRIP; left < gram.columns; left += STRIP) {
                add_tile(chunk, rows.weight + first, count, top, left, gram);
            }
        }
    }
}

void VARIANT(factorise)(dense gram) {
    for (int32_t row = 0; row < gram.rows; row++) {
        float *own = dense_row(gram, row);
        int32_t start = row / STRIP * STRIP;
        float before = own[row];
        for (int32_t left = start; left < gram.columns; left += STRIP) {
            floats sums[2][PARTS] = {0};
            int32_t above = row % 2;
            for (int part = 0; above && part < PARTS; part++) {
                sums[0][part] = gram.at[row] * FLOATS_AT(gram.at + left + part * LANES);
            }
            for (; above < row; above += 2) {
                for (int turn = 0; turn < 2; turn++) {
                    const float *other = dense_row(gram, above + turn);
                    for (int part = 0; part < PARTS; part++) {
                        sums[turn][part] += other[row] * FLOATS_AT(other + left + part * LANES);
                    }
                }
            }
            for (int part = 0; part < PARTS; part++) {
                FLOATS_AT(own + left + part * LANES) -= sums[0][part] + sums[1][part];
            }
        }
        float reciprocal = own[row] > 1e-6F * before ? 1 / sqrtf(own[row]) : 0;
        for (int32_t at = start; at < gram.columns; at += LANES) {
            integers column = {0};
            for (int lane = 0; lane < LANES; lane++) {
                column[lane] = at + lane;
            }
            FLOATS_AT(own + at) =
                (floats)((integers)(FLOATS_AT(own + at) * reciprocal) & (column > row));
        }
        own[row] = reciprocal;
    }
}

void VARIANT(solve_factorised)(dense factorised, const float *noise, float *side) {
    int32_t size = factorised.rows;
    for (int32_t row = 0; row < size; row++) {
        const float *own = dense_row(factorised, row);
        float solved = side[row] * own[row];
        for (int32_t at = row / LANES * LANES; at < size; at += LANES) {
            FLOATS_AT(side + at) -= solved * FLOATS_AT(own + at);
        }
        side[row] = solved + (noise ? noise[row] : 0);
    }
    for (int32_t row = size - 1; row >= 0; row--) {
        const float *own = dense_row(factorised, row);
        float known = side[row];
        floats sum = {0};
        side[row] = 0;
        for (int32_t at = row / LANES * LANES; at < size; at += LANES) {
            sum += FLOATS_AT(own + at) * FLOATS_AT(side + at);
        }
        side[row] = (known - sum_lanes(sum)) * own[row];
    }
}
