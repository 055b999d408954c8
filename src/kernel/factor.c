/* Products of a vector with chosen rows of a matrix. */
#include "base/numbers.h"
#include "kernel/panel.h"

enum {
    SCORED_AT_ONCE = 8,
    STREAMS = 8 /* wide rows read side by side: few enough for the CPU to fetch each ahead */
};

/* The sum of each of four vectors, in the same order of additions for each. */
static inline void sum_four(const floats *vectors, float *sums) {
#if VECTOR_BYTES == 32 && defined(__AVX2__)
    __m256 halves = _mm256_hadd_ps(_mm256_hadd_ps(vectors[0], vectors[1]),
                                   _mm256_hadd_ps(vectors[2], vectors[3]));
    _mm_storeu_ps(sums, _mm256_castps256_ps128(halves) + _mm256_extractf128_ps(halves, 1));
#else
    for (int at = 0; at < 4; at++) {
        sums[at] = sum_lanes(vectors[at]);
    }
#endif
}

INLINED void score_group(const float *const *rows, int32_t columns, const float *vector,
                         float *scores) {
    floats sums[SCORED_AT_ONCE] = {0};
    for (int64_t column = 0; column < columns; column += LANES) {
        floats part = FLOATS_AT(vector + column);
        for (int row = 0; row < SCORED_AT_ONCE; row++) {
            sums[row] += FLOATS_AT(rows[row] + column) * part;
        }
    }
    for (int row = 0; row < SCORED_AT_ONCE; row += 4) {
        sum_four(sums + row, scores + row);
    }
}

void VARIANT(score_rows)(dense matrix, const int32_t *index, int32_t count, const float *vector,
                         float *scores) {
    const float *rows[SCORED_AT_ONCE];
    int64_t first = 0;
    for (; first + SCORED_AT_ONCE <= count; first += SCORED_AT_ONCE) {
        for (int row = 0; row < SCORED_AT_ONCE; row++) {
            rows[row] = dense_row(matrix, index ? index[first + row] : first + row);
        }
        score_group(rows, matrix.columns, vector, scores + first);
    }
    if (first < count) {
        float last[SCORED_AT_ONCE];
        for (int row = 0; row < SCORED_AT_ONCE; row++) {
            int64_t at = MIN(first + row, count - 1);
            rows[row] = dense_row(matrix, index ? index[at] : at);
        }
        score_group(rows, matrix.columns, vector, last);
        for (int row = 0; row < SCORED_AT_ONCE; row++) {
            scores[MIN(first + row, count - 1)] = last[row];
        }
    }
}

void VARIANT(score_rows_thrice)(dense matrix, dense vectors, float *const scores[3]) {
    for (int64_t first = 0; first < matrix.rows; first += 4) {
        const float *rows[4];
        floats sums[3][4] = {0};
        for (int row = 0; row < 4; row++) {
            rows[row] = dense_row(matrix, MIN(first + row, matrix.rows - 1));
        }
        for (int64_t column = 0; column < matrix.columns; column += LANES) {
            for (int row = 0; row < 4; row++) {
                for (int vector = 0; vector < 3; vector++) {
                    sums[vector][row] += FLOATS_AT(rows[row] + column) *
                                         FLOATS_AT(dense_row(vectors, vector) + column);
                }
            }
        }
        for (int vector = 0; vector < 3; vector++) {
            sum_four(sums[vector], scores[vector] + first);
        }
    }
}

INLINED void add_panel(int parts, dense panel, weighted_rows rows, float *sum) {
    floats sums[PANEL];
    for (int64_t part = 0; part < parts; part++) {
        sums[part] = FLOATS_AT(sum + part * LANES);
    }
    for (int32_t next = 0; next < rows.count; next++) {
        const float *row = dense_row(panel, rows.index[next]);
        for (int64_t part = 0; part < parts; part++) {
            sums[part] += rows.weight[next] * FLOATS_AT(row + part * LANES);
        }
    }
    for (int64_t part = 0; part < parts; part++) {
        FLOATS_AT(sum + part * LANES) = sums[part];
    }
}

void VARIANT(add_rows)(dense matrix, weighted_rows rows, float *sum) {
    int32_t group = matrix.columns <= PANEL * LANES ? rows.count
                    : matrix.columns <= 256         ? 4 * STREAMS
                                                    : STREAMS;
    for (int32_t first = 0; first < rows.count; first += group) {
        weighted_rows some = some_rows(rows, first, group);
        for (int32_t left = 0; left < matrix.columns; left += PANEL * LANES) {
            dense rest = dense_columns(matrix, left, matrix.columns - left);
            WITH_PANEL(rest.columns, add_panel, rest, some, sum + left)
        }
    }
}

static inline floats widen(const int16_t *values) {
#if VECTOR_BYTES == 32 && defined(__AVX2__)
    return TO_FLOATS((integers)_mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)values)));
#else
    typedef VECTOR_OF(int16_t, LANES) shorts;
    return TO_FLOATS(__builtin_convertvector(*(const shorts *)values, integers));
#endif
}

INLINED void add_short_rows(int sets, short_matrix matrix, weighted_rows rows,
                            const float *const weights[2], float *const sums[2]) {
    enum { AT_ONCE = 6 };
    float *both[2] = {sums[0], sums[sets - 1]};
    for (int32_t first = 0; first < rows.count; first += AT_ONCE) {
        const int16_t *added[AT_ONCE];
        float factors[2][AT_ONCE];
        for (int row = 0; row < AT_ONCE; row++) {
            int32_t next = MIN(first + row, rows.count - 1);
            float scale = first + row == next ? matrix.scales[rows.index[next]] : 0;
            added[row] = matrix.at + (int64_t)rows.index[next] * matrix.stride;
            for (int set = 0; set < sets; set++) {
                factors[set][row] = scale * weights[set][next];
            }
        }
        for (int64_t at = 0; at < matrix.stride; at += LANES) {
            floats totals[2] = {FLOATS_AT(both[0] + at), FLOATS_AT(both[1] + at)};
            for (int row = 0; row < AT_ONCE; row++) {
                floats values = widen(added[row] + at);
                for (int set = 0; set < sets; set++) {
                    totals[set] += factors[set][row] * values;
                }
            }
            for (int set = 0; set < sets; set++) {
                FLOATS_AT(both[set] + at) = totals[set];
            }
        }
    }
}

void VARIANT(add_short_rows)(short_matrix matrix, weighted_rows rows, const float *other_weights,
                             float *const sums[2]) {
    const float *const weights[] = {rows.weight, other_weights};
    if (other_weights) {
        add_short_rows(2, matrix, rows, weights, sums);
    } else {
        add_short_rows(1, matrix, rows, weights, sums);
    }
}

INLINED void add_to_panel(int parts, dense panel, weighted_rows rows, const float *vector) {
    floats added[PANEL];
    for (int64_t part = 0; part < parts; part++) {
        added[part] = FLOATS_AT(vector + part * LANES);
    }
    for (int32_t next = 0; next < rows.count; next++) {
        float *row = dense_row(panel, rows.index[next]);
        float weight = rows.weight[next];
        for (int64_t part = 0; part < parts; part++) {
            FLOATS_AT(row + part * LANES) += weight * added[part];
        }
    }
}

void VARIANT(add_to_rows)(dense matrix, weighted_rows rows, const float *vector) {
    for (int32_t left = 0; left < matrix.columns; left += PANEL * LANES) {
        dense rest = dense_columns(matrix, left, matrix.columns - left);
        WITH_PANEL(rest.columns, add_to_panel, rest, rows, vector + left)
    }
}
