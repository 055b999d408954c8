#include "support/oracle.h"

#include <math.h>
#include <stdlib.h>

static double distance_between(thaw_sample sample, int64_t i, int64_t j) {
    if (sample.dimensions == 1) {
        return fabs(sample.values[i] - sample.values[j]);
    }
    double squares = 0;
    for (int64_t at = 0; at < sample.dimensions; at++) {
        double difference =
            sample.values[i * sample.dimensions + at] - sample.values[j * sample.dimensions + at];
        squares += difference * difference;
    }
    return sqrt(squares);
}

/* Terms m such that the centred distance is a_ij - m_i - m_j. The caller frees them. */
static double *centring_terms(thaw_sample sample, bool is_biased) {
    double n = (double)sample.rows;
    double *terms = calloc((size_t)sample.rows, sizeof *terms);
    double total = 0;
    for (int64_t i = 0; i < sample.rows; i++) {
        double sum = 0;
        for (int64_t j = 0; j < sample.rows; j++) {
            sum += distance_between(sample, i, j);
        }
        terms[i] = sum;
        total += sum;
    }
    for (int64_t i = 0; i < sample.rows; i++) {
        terms[i] = is_biased ? (terms[i] - total / (2 * n)) / n
                             : (terms[i] - total / (2 * (n - 1))) / (n - 2);
    }
    return terms;
}

/* Whether the second-smallest value is the second-largest, so that the U-centred matrix is 0. */
static bool lacks_distance_variance(thaw_sample sample) {
    for (int64_t pivot = 0; sample.dimensions == 1 && pivot < 3; pivot++) {
        int64_t below = 0;
        int64_t above = 0;
        for (int64_t at = 0; at < sample.rows; at++) {
            below += sample.values[at] < sample.values[pivot];
            above += sample.values[at] > sample.values[pivot];
        }
        if (below <= 1 && above <= 1) {
            return true;
        }
    }
    return false;
}

static oracle_answer distance_answer(measure chosen, thaw_sample x, thaw_sample y) {
    bool is_biased = chosen == MEASURE_DCOR;
    if (x.rows < (is_biased ? 2 : 4)) {
        return (oracle_answer){.similarity = NAN, .scale = 1};
    }
    if (!is_biased && (lacks_distance_variance(x) || lacks_distance_variance(y))) {
        return (oracle_answer){.similarity = 0, .scale = 0};
    }
    double *x_terms = centring_terms(x, is_biased);
    double *y_terms = centring_terms(y, is_biased);
    double xy = 0;
    double xx = 0;
    double yy = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < i + is_biased; j++) {
            double a = distance_between(x, i, j) - x_terms[i] - x_terms[j];
            double b = distance_between(y, i, j) - y_terms[i] - y_terms[j];
            double cells = i == j ? 1 : 2;
            xy += cells * a * b;
            xx += cells * a * a;
            yy += cells * b * b;
        }
    }
    free(x_terms);
    free(y_terms);
    if (chosen == MEASURE_DCOV) {
        double divisor = (double)x.rows * (double)(x.rows - 3);
        return (oracle_answer){.similarity = xy / divisor, .scale = sqrt(xx * yy) / divisor};
    }
    double ratio = xx * yy > 0 ? xy / sqrt(xx * yy) : 0;
    return (oracle_answer){.similarity = is_biased ? sqrt(fmax(ratio, 0)) : ratio, .scale = 1};
}

double oracle_distance(measure chosen, thaw_sample x, thaw_sample y) {
    return distance_answer(chosen, x, y).similarity;
}

/* Pearson's correlation, or without centring the cosine. */
static double correlate(const double *x, const double *y, int32_t count, bool is_centred) {
    double x_mean = is_centred ? row_mean((sparse_row){.count = count, .value = x}) : 0;
    double y_mean = is_centred ? row_mean((sparse_row){.count = count, .value = y}) : 0;
    double xy = 0;
    double xx = 0;
    double yy = 0;
    for (int32_t at = 0; at < count; at++) {
        xy += (x[at] - x_mean) * (y[at] - y_mean);
        xx += (x[at] - x_mean) * (x[at] - x_mean);
        yy += (y[at] - y_mean) * (y[at] - y_mean);
    }
    return xx * yy > 0 ? xy / sqrt(xx * yy) : NAN;
}

static oracle_answer compare_values(const search_options *options, int32_t columns, thaw_sample x,
                                    thaw_sample y) {
    int32_t count = (int32_t)x.rows;
    if (options->measure == MEASURE_EUCLIDEAN) {
        double squares = 0;
        for (int32_t at = 0; at < count; at++) {
            squares += (x.values[at] - y.values[at]) * (x.values[at] - y.values[at]);
        }
        squares *= options->missing == MISSING_PAIRWISE ? (double)columns / count : 1;
        return (oracle_answer){1 / (1 + sqrt(squares)), .scale = 1};
    }
    double linear = correlate(x.values, y.values, count, options->measure != MEASURE_COSINE);
    if (options->measure == MEASURE_PEARSON || options->measure == MEASURE_COSINE) {
        return (oracle_answer){linear, .scale = 1};
    }
    oracle_answer answer = distance_answer(options->measure, x, y);
    if (options->is_signed && !isnan(answer.similarity)) {
        answer.similarity = fabs(linear) > 1e-9 ? copysign(fmax(answer.similarity, 0), linear) : 0;
    }
    return answer;
}

static double treated(sparse_row row, int32_t column, double mean) {
    int32_t at = row_find(row, column);
    return at < 0 ? 0 : value_at(row, at) - mean;
}

static oracle_answer compare_ratings(const search_options *options, int32_t columns, sparse_row a,
                                     sparse_row b) {
    double *x = calloc(2 * (size_t)columns + 1, sizeof *x);
    double *y = x + columns;
    double a_mean = options->missing == MISSING_CENTRED_ZERO ? row_mean(a) : 0;
    double b_mean = options->missing == MISSING_CENTRED_ZERO ? row_mean(b) : 0;
    int32_t count = 0;
    for (int32_t column = 0; column < columns; column++) {
        if (options->missing != MISSING_PAIRWISE ||
            (row_find(a, column) >= 0 && row_find(b, column) >= 0)) {
            x[count] = treated(a, column, a_mean);
            y[count++] = treated(b, column, b_mean);
        }
    }
    oracle_answer answer =
        compare_values(options, columns, (thaw_sample){x, count, 1}, (thaw_sample){y, count, 1});
    free(x);
    return answer;
}

static double rows_with_both(const sparse *matrix, int32_t i, int32_t j) {
    int32_t count = 0;
    for (int32_t row = 0; row < matrix->rows; row++) {
        count += row_find(row_of(matrix, row), i) >= 0 && row_find(row_of(matrix, row), j) >= 0;
    }
    return count;
}

static double affinity(const sparse *matrix, sparse_row a, sparse_row b) {
    double sum = 0;
    for (int32_t in_a = 0; in_a < a.count; in_a++) {
        for (int32_t in_b = 0; in_b < b.count; in_b++) {
            int32_t i = a.index[in_a];
            int32_t j = b.index[in_b];
            double both = i == j ? 0 : rows_with_both(matrix, i, j);
            if (both > 0) {
                sum += both / (rows_with_both(matrix, i, i) + rows_with_both(matrix, j, j) - both);
            }
        }
    }
    return sum / ((double)a.count * b.count);
}

static double karypis(const sparse *matrix, sparse_row a, sparse_row b) {
    double sum = 0;
    for (int32_t at = 0; at < a.count; at++) {
        if (row_find(b, a.index[at]) >= 0) {
            sum += 1 / sqrt(rows_with_both(matrix, a.index[at], a.index[at]));
        }
    }
    return sum / (a.count * pow(b.count, 0.5));
}

static double compare_sets(const sparse *matrix, measure chosen, sparse_row a, sparse_row b,
                           double both) {
    double only_a = a.count - both;
    double only_b = b.count - both;
    double neither = matrix->columns - both - only_a - only_b;
    switch (chosen) {
    case MEASURE_JACCARD:
        return both / fmax(both + only_a + only_b, 1);
    case MEASURE_DICE:
        return 2 * both / fmax(2 * both + only_a + only_b, 1);
    case MEASURE_MATCHING:
        return (both + neither) / matrix->columns;
    case MEASURE_PHI:
        return (both * neither - only_a * only_b) /
               sqrt((both + only_a) * (both + only_b) * (neither + only_a) * (neither + only_b));
    case MEASURE_AFFINITY:
        return affinity(matrix, a, b);
    case MEASURE_KARYPIS:
        return karypis(matrix, a, b);
    default:
        return both / a.count;
    }
}

oracle_answer oracle_compare(const sparse *matrix, const search_options *options, sparse_row query,
                             int32_t b) {
    sparse_row row = row_of(matrix, b);
    int32_t overlap = 0;
    for (int32_t at = 0; at < query.count; at++) {
        overlap += row_find(row, query.index[at]) >= 0;
    }
    oracle_answer answer = {.scale = 1};
    if (options->measure < MEASURE_JACCARD) {
        answer = compare_ratings(options, matrix->columns, query, row);
    } else {
        answer.similarity = compare_sets(matrix, options->measure, query, row, overlap);
    }
    answer.overlap = overlap;
    answer.similarity *= options->shrink > 0 ? overlap / (overlap + options->shrink) : 1;
    return answer;
}
