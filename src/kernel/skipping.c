/* A matrix product that skips the zeros of its left factor. ReLUs leave more than half of
 * ResNet-50's activations zero, which BLAS multiplies like any others.
 *
 * A tile of the right factor is copied to the first-level cache. Each row of the left factor has a
 * word with a bit for each of the tile's rows that it needs. */
#include "kernel/variant.h"

#include "base/numbers.h"

enum { DEPTH = SKIPPING_UNIT, ROWS_AT_ONCE = 128, TILES_AT_ONCE = 16, MOST_SUMS = 8, LINE = 16 };

typedef VECTOR_OF(uint32_t, LANES) words;

static inline uint32_t mark_half(const float *values) {
    integers bit;
    integers marks = {0};
    for (int lane = 0; lane < LANES; lane++) {
        bit[lane] = 1 << lane;
    }
    for (int part = 0; part < DEPTH / 2 / LANES; part++) {
        marks |= (((const floats *)values)[part] != 0) & bit;
        bit = (integers)((words)bit << LANES);
    }
    uint32_t all = 0;
    for (int lane = 0; lane < LANES; lane++) {
        all |= (uint32_t)marks[lane];
    }
    return all;
}

typedef struct tile_marks {
    uint64_t of_row[ROWS_AT_ONCE];
    uint64_t of_any;
} tile_marks;

/* Inlined with a constant number of vectors, so that the sums stay in registers. */
static inline __attribute__((always_inline)) void add_tile(dense a, const tile_marks *marks,
                                                           dense b, dense result, int vectors) {
    floats tile[DEPTH][MOST_SUMS] __attribute__((aligned(64)));
    for (uint64_t left = marks->of_any; left; left &= left - 1) {
        int inner = __builtin_ctzll(left);
        for (int part = 0; part < vectors; part++) {
            tile[inner][part] = ((const floats *)dense_row(b, inner))[part];
        }
    }
    for (int32_t row = 0; row < a.rows; row++) {
        const float *weights = dense_row(a, row);
        floats *to = (floats *)dense_row(result, row);
        floats sums[MOST_SUMS];
        for (int part = 0; part < vectors; part++) {
            sums[part] = to[part];
        }
        int32_t ahead = MIN(row + 2, a.rows - 1);
        for (int at = 0; at < DEPTH; at += LINE) {
            __builtin_prefetch(dense_row(a, ahead) + at);
            __builtin_prefetch(dense_row(result, ahead) + at);
            __builtin_prefetch(dense_row(b, MIN(DEPTH + row % DEPTH, b.rows - 1)) + at, 0, 2);
        }
        for (uint64_t left = marks->of_row[row]; left; left &= left - 1) {
            uint64_t inner = (unsigned)__builtin_ctzll(left);
            for (int part = 0; part < vectors; part++) {
                sums[part] += weights[inner] * tile[inner][part];
            }
        }
        for (int part = 0; part < vectors; part++) {
            to[part] = sums[part];
        }
    }
}

static void add_block(dense a, dense b, dense result) {
    tile_marks marks[TILES_AT_ONCE];
    int32_t tiles = a.columns / DEPTH;
    for (int32_t tile = 0; tile < tiles; tile++) {
        marks[tile].of_any = 0;
    }
    for (int32_t row = 0; row < a.rows; row++) {
        for (int64_t tile = 0; tile < tiles; tile++) {
            const float *values = dense_row(a, row) + tile * DEPTH;
            marks[tile].of_row[row] = mark_half(values) | (uint64_t)mark_half(values + DEPTH / 2)
                                                              << 32;
            marks[tile].of_any |= marks[tile].of_row[row];
        }
    }
    int32_t width = b.columns % (MOST_SUMS * LANES) ? SKIPPING_UNIT : MOST_SUMS * LANES;
    for (int32_t column = 0; column < b.columns; column += width) {
        for (int32_t tile = 0; tile < tiles; tile++) {
            dense left = dense_columns(a, tile * DEPTH, DEPTH);
            dense right =
                dense_columns(dense_rows(b, tile * DEPTH, b.rows - tile * DEPTH), column, width);
            dense to = dense_columns(result, column, width);
            if (width == MOST_SUMS * LANES) {
                add_tile(left, &marks[tile], right, to, MOST_SUMS);
            } else {
                add_tile(left, &marks[tile], right, to, MOST_SUMS / 2);
            }
        }
    }
}

void VARIANT(add_skipping_product)(dense a, dense b, dense result) {
    for (int32_t row = 0; row < a.rows; row += ROWS_AT_ONCE) {
        int32_t rows = MIN(ROWS_AT_ONCE, a.rows - row);
        for (int32_t inner = 0; inner < a.columns; inner += TILES_AT_ONCE * DEPTH) {
            int32_t depth = MIN(TILES_AT_ONCE * DEPTH, a.columns - inner);
            add_block(dense_columns(dense_rows(a, row, rows), inner, depth),
                      dense_rows(b, inner, depth), dense_rows(result, row, rows));
        }
    }
}
