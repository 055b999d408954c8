/* Building, factorising and solving the small symmetric system of one row. Each works on a block of
 * rows at a time, so that the steps that must wait for one another stay in registers. */
#include "base/numbers.h"
#include "kernel/variant.h"

#include <math.h>

enum { BLOCK = LANES >= 16 ? 8 : 4, MOST_PARTS = 3, MOST_PACKED = 96 };

/* Where the vector that holds a column starts. */
static inline int32_t vector_start(int32_t column) {
    return column / LANES * LANES;
}

/* `band` is at most a block of the Gram matrix's rows, from the row `top`. */
typedef struct band_update {
    dense source;
    float sign;
    int32_t top;
    dense band;
} band_update;

INLINED void update_tile(int size, int parts, int32_t left, const band_update *job) {
    floats tile[BLOCK][MOST_PARTS] = {0};
    for (int32_t next = 0; next < job->source.rows; next++) {
        const float *source = dense_row(job->source, next);
        for (int row = 0; row < size; row++) {
            for (int64_t part = 0; part < parts; part++) {
                tile[row][part] += source[job->top + row] * FLOATS_AT(source + left + part * LANES);
            }
        }
    }
    for (int row = 0; row < size; row++) {
        for (int64_t part = 0; row < job->band.rows && part < parts; part++) {
            FLOATS_AT(dense_row(job->band, row) + left + part * LANES) +=
                job->sign * tile[row][part];
        }
    }
}

/* band += sign x source'source, from the diagonal on. `size` is a constant, at least the band's
 * rows. */
INLINED void update_band(int size, band_update job) {
    for (int32_t left = vector_start(job.top); left < job.band.columns;) {
        int64_t parts = divide_up(job.band.columns - left, LANES);
        if (parts == 1) {
            update_tile(size, 1, left, &job);
            left += LANES;
        } else if (parts == 2 || parts == 4) {
            update_tile(size, 2, left, &job);
            left += 2 * LANES;
        } else {
            update_tile(size, MOST_PARTS, left, &job);
            left += MOST_PARTS * LANES;
        }
    }
}

void VARIANT(add_outer_products)(dense matrix, weighted_rows rows, dense gram) {
    _Alignas(64) float room[MOST_GRAM_COLUMNS];
    dense packed = {.columns = gram.columns, .stride = dense_stride(gram.columns), .at = room};
    int32_t group = MIN(MOST_PACKED, MOST_GRAM_COLUMNS / packed.stride);
    for (int32_t first = 0; first < rows.count; first += group) {
        packed.rows = MIN(group, rows.count - first);
        for (int32_t next = 0; next < packed.rows; next++) {
            const float *row = dense_row(matrix, rows.index[first + next]);
            float root = sqrtf(rows.weight[first + next]);
            for (int32_t at = 0; at < packed.columns; at += LANES) {
                FLOATS_AT(dense_row(packed, next) + at) = root * FLOATS_AT(row + at);
            }
        }
        for (int32_t top = 0; top < gram.rows; top += BLOCK) {
            dense band = dense_rows(gram, top, MIN(BLOCK, gram.rows - top));
            update_band(BLOCK, (band_update){packed, 1, top, band});
        }
    }
}

/* Finds `size` rows of U. The square on the diagonal is eliminated without roots, which keeps those
 * out of the chain of dependent steps. */
INLINED void factorise_rows(int size, int32_t top, dense gram) {
    float least_pivot[BLOCK];
    float square[BLOCK][BLOCK];
    float multiple[BLOCK][BLOCK];
    float scale[BLOCK];
    for (int row = 0; row < size; row++) {
        least_pivot[row] = MAX(1e-6F * dense_row(gram, top + row)[top + row], 1e-30F);
    }
    update_band(size,
                (band_update){dense_rows(gram, 0, top), -1, top, dense_rows(gram, top, size)});
#pragma GCC unroll 8
    for (int row = 0; row < size; row++) {
#pragma GCC unroll 8
        for (int column = row; column < size; column++) {
            square[row][column] = dense_row(gram, top + row)[top + column];
#pragma GCC unroll 8
            for (int above = 0; above < row; above++) {
                square[row][column] -= multiple[above][row] * square[above][column];
            }
        }
        float reciprocal = square[row][row] > least_pivot[row] ? 1 / square[row][row] : 0;
#pragma GCC unroll 8
        for (int column = row + 1; column < size; column++) {
            multiple[row][column] = square[row][column] * reciprocal;
        }
        scale[row] = sqrtf(reciprocal);
    }
    for (int32_t at = vector_start(top); at < gram.columns; at += LANES) {
        floats parts[BLOCK];
#pragma GCC unroll 8
        for (int row = 0; row < size; row++) {
            parts[row] = FLOATS_AT(dense_row(gram, top + row) + at);
#pragma GCC unroll 8
            for (int above = 0; above < row; above++) {
                parts[row] -= multiple[above][row] * parts[above];
            }
            FLOATS_AT(dense_row(gram, top + row) + at) = parts[row] * scale[row];
        }
    }
    for (int row = 0; row < size; row++) {
        dense_row(gram, top + row)[top + row] = scale[row];
    }
}

void VARIANT(factorise)(dense gram) {
    int32_t blocked = gram.rows / BLOCK * BLOCK;
    for (int32_t top = 0; top < blocked; top += BLOCK) {
        factorise_rows(BLOCK, top, gram);
    }
    for (int32_t top = blocked; top < gram.rows; top++) {
        factorise_rows(1, top, gram);
    }
}

/* The vector at that place in a row, with zeros before the column `from`. */
static inline floats part_from(const float *row, int32_t at, int32_t from) {
    integers lanes;
    for (int lane = 0; lane < LANES; lane++) {
        lanes[lane] = lane;
    }
    return (floats)((integers)FLOATS_AT(row + at) & (lanes >= from - at));
}

/* Solves U'y = side for `size` entries, and takes them out of the entries after. */
INLINED void solve_forward(int size, int32_t top, dense factorised, float *side) {
    float solved[BLOCK];
    for (int row = 0; row < size; row++) {
        solved[row] = side[top + row];
        for (int above = 0; above < row; above++) {
            solved[row] -= solved[above] * dense_row(factorised, top + above)[top + row];
        }
        solved[row] *= dense_row(factorised, top + row)[top + row];
    }
    for (int32_t at = vector_start(top + size); at < factorised.columns; at += LANES) {
        floats rest = FLOATS_AT(side + at);
        for (int row = 0; row < size; row++) {
            rest -= solved[row] * part_from(dense_row(factorised, top + row), at, top + size);
        }
        FLOATS_AT(side + at) = rest;
    }
    for (int row = 0; row < size; row++) {
        side[top + row] = solved[row];
    }
}

/* Solves U x = side for `size` entries, given those after. */
INLINED void solve_backward(int size, int32_t top, dense factorised, float *side) {
    floats known[BLOCK] = {0};
    float solved[BLOCK];
    for (int32_t at = vector_start(top + size); at < factorised.columns; at += LANES) {
        for (int row = 0; row < size; row++) {
            known[row] +=
                part_from(dense_row(factorised, top + row), at, top + size) * FLOATS_AT(side + at);
        }
    }
    for (int row = size - 1; row >= 0; row--) {
        const float *own = dense_row(factorised, top + row) + top;
        solved[row] = side[top + row] - sum_lanes(known[row]);
        for (int below = size - 1; below > row; below--) {
            solved[row] -= own[below] * solved[below];
        }
        solved[row] *= own[row];
        side[top + row] = solved[row];
    }
}

void VARIANT(solve_factorised)(dense factorised, const float *noise, float *side) {
    int32_t blocked = factorised.rows / BLOCK * BLOCK;
    for (int32_t top = 0; top < blocked; top += BLOCK) {
        solve_forward(BLOCK, top, factorised, side);
    }
    for (int32_t top = blocked; top < factorised.rows; top++) {
        solve_forward(1, top, factorised, side);
    }
    for (int32_t at = 0; noise && at < factorised.rows; at++) {
        side[at] += noise[at];
    }
    for (int32_t top = factorised.rows - 1; top >= blocked; top--) {
        solve_backward(1, top, factorised, side);
    }
    for (int32_t top = blocked - BLOCK; top >= 0; top -= BLOCK) {
        solve_backward(BLOCK, top, factorised, side);
    }
}
