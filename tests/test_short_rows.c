/* A short row's draw is linear in its noise, so its mean and covariance can be checked exactly. */
#include "base/numbers.h"
#include "factor/short_rows.h"
#include "support/check.h"
#include "support/matrices.h"

enum { OTHERS = 16, WIDEST = 32 };

static const int32_t chosen[OTHERS] = {3, 0, 7, 15, 1, 9, 4, 12, 2, 14, 5, 11, 6, 13, 8, 10};
static const float weights[OTHERS] = {2, 0, 0.5F, 9, 1, 1, 3, 0.1F, 1, 2, 1, 4, 1, 1, 0, 1};

static dense random_precision(arena *memory, random_stream *stream, int32_t width,
                              bool is_diagonal) {
    dense precision = random_dense(memory, stream, width, width);
    dense_gram(test_context, random_dense(memory, stream, is_diagonal ? 0 : 5, width), precision);
    for (int32_t at = 0; at < width; at++) {
        dense_row(precision, at)[at] += 1 + (float)at;
    }
    return precision;
}

static void check_draws(int32_t width, int32_t count, bool is_diagonal) {
    SCRATCH(memory);
    random_stream stream = random_open(1, (uint64_t)count);
    row_terms terms = {random_dense(&memory, &stream, OTHERS, width),
                       {count, chosen, weights},
                       random_dense(&memory, &stream, 1, OTHERS).at,
                       random_precision(&memory, &stream, width, is_diagonal)};
    short_solver solver = {0};
    assert_ok(short_solver_open(test_context, &memory, terms.precision, &solver));
    assert_int_equal(solver.diagonal != NULL, is_diagonal);
    float noise[WIDEST + OTHERS] = {0};
    float mean[WIDEST] = {1, -2};
    float expected[WIDEST] = {1, -2};
    dense gram = random_dense(&memory, &stream, width, width);
    draw_short_row(&solver, &terms, noise, mean);
    solve_row(solver.kernel, &terms, NULL, gram, expected);
    double covariance[WIDEST][WIDEST] = {0};
    for (int32_t source = 0; source < width + count; source++) {
        float drawn[WIDEST] = {1, -2};
        noise[source] = 1;
        draw_short_row(&solver, &terms, noise, drawn);
        noise[source] = 0;
        for (int32_t at = 0; at < width * width; at++) {
            covariance[at / width][at % width] +=
                (drawn[at / width] - mean[at / width]) * (drawn[at % width] - mean[at % width]);
        }
    }
    for (int32_t row = 0; row < width; row++) {
        float inverse[WIDEST] = {0};
        inverse[row] = 1;
        solver.kernel->solve_factorised(gram, NULL, inverse);
        assert_near(mean[row], expected[row], 1e-4);
        for (int32_t at = 0; at < width; at++) {
            assert_near(covariance[row][at], inverse[at], 1e-4);
        }
    }
}

static void draws_follow_the_posterior(void **state) {
    static const int32_t widths[] = {2, 7, 19, WIDEST};
    for (const int32_t *width = widths; width < widths + COUNT_OF(widths); width++) {
        for (int32_t count = 1; count <= *width / 2; count++) {
            check_draws(*width, count, true);
            check_draws(*width, count, false);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(draws_follow_the_posterior)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
