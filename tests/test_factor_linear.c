/* Inverses, EASE against its closed form, and ridge regression on planted maps. */
#include "base/numbers.h"
#include "factor/ease.h"
#include "factor/regression.h"
#include "support/check.h"
#include "support/matrices.h"

enum { PENALTY = 3 };

/* Only every `spacing`th item is used, and the first user has nothing. */
typedef struct shape {
    int32_t users;
    int32_t used;
    int32_t spacing;
} shape;

static dense random_events(arena *memory, shape size) {
    random_stream stream = random_open(1, (uint64_t)size.users);
    dense events = {0};
    assert_ok(dense_allocate(test_context, memory, size.users, size.used * size.spacing, &events));
    for (int32_t item = 0; item < size.used; item++) {
        for (int32_t user = 1; user < size.users; user++) {
            bool is_seen = user == 1 + item % (size.users - 1) || random_uniform(&stream) < 0.15;
            dense_row(events, user)[(int64_t)item * size.spacing] =
                is_seen ? 1 + random_normal(&stream) : 0;
        }
    }
    return events;
}

/* (X'X + penalty)^-1, among the used items. */
static double *plain_inverse(arena *memory, dense events, shape size) {
    double *matrix = zeros(memory, (int64_t)size.used * size.used);
    for (int64_t a = 0; a < size.used; a++) {
        matrix[a * size.used + a] = PENALTY;
        for (int32_t user = 0; user < size.users; user++) {
            const float *row = dense_row(events, user);
            for (int64_t b = 0; row[a * size.spacing] != 0 && b < size.used; b++) {
                matrix[a * size.used + b] += (double)row[a * size.spacing] * row[b * size.spacing];
            }
        }
    }
    invert_plainly(matrix, size.used);
    return matrix;
}

/* Every weight is right, or else was dropped for being no stronger than those that were kept. */
static void check_row(const ease_weights *fitted, const double *inverse, shape size, int32_t from) {
    SCRATCH(memory);
    const kernels *kernel = NULL;
    dense scores = {0};
    int32_t item = from * size.spacing;
    assert_ok(kernels_choose(test_context, &kernel));
    assert_ok(dense_allocate(test_context, &memory, 1, size.used * size.spacing, &scores));
    ease_score(kernel, fitted, (weighted_rows){1, &item, &(float){1}}, scores.at);
    sparse_row kept = row_of(&fitted->strongest, item);
    double weakest = is_packed(fitted->all) ? 0 : INFINITY;
    assert_int_equal(kept.count, is_packed(fitted->all) ? 0 : MIN(EASE_KEPT, size.used - 1));
    for (int32_t at = 0; at < kept.count; at++) {
        weakest = MIN(weakest, fabs(value_at(kept, at)));
        assert_true(at == 0 || kept.index[at - 1] < kept.index[at]);
    }
    for (int64_t to = 0; to < size.used; to++) {
        double own = inverse[to * size.used + to];
        double expected = to == from ? 0 : -inverse[to * size.used + from] / own;
        float actual = scores.at[to * size.spacing];
        assert_near(actual, expected, 2e-5 + (actual == 0 ? weakest : 0));
    }
    assert_near(fitted->inverse_diagonal[item], inverse[from * size.used + from], 1e-5);
}

static void check_ease(shape size) {
    SCRATCH(memory);
    dense events = random_events(&memory, size);
    sparse matrix = sparse_of(&memory, events);
    ease_weights fitted = {0};
    assert_ok(ease_fit(test_context, &memory, &matrix, PENALTY, (ease_thrift){0}, &fitted));
    assert_int_equal(is_packed(fitted.all), matrix.columns <= EASE_MOST_DENSE);
    const double *inverse = plain_inverse(&memory, events, size);
    for (int32_t from = 0; from < size.used; from++) {
        check_row(&fitted, inverse, size, from);
    }
    for (int32_t item = 0; item < matrix.columns; item++) {
        if (item % size.spacing) {
            assert_int_equal(row_of(&fitted.strongest, item).count, 0);
            assert_near(fitted.inverse_diagonal[item], 0, 0);
        }
    }
}

static void ease_among_items_is_the_closed_form(void **state) {
    check_ease((shape){150, 70, 1});
    check_ease((shape){90, 37, 2});
}

static void ease_among_users_is_the_closed_form(void **state) {
    check_ease((shape){41, 150, 1});
    check_ease((shape){34, 35, 3});
}

static void ease_keeps_the_strongest_weights_of_a_large_catalogue(void **state) {
    check_ease((shape){330, 300, 14});
    check_ease((shape){60, 1100, 4});
    check_ease((shape){40, 100, 50});
}

static void ease_can_keep_to_the_most_used_items(void **state) {
    SCRATCH(memory);
    sparse matrix = sparse_of(&memory, random_events(&memory, (shape){41, 150, 1}));
    sparse by_item = {0};
    ease_weights fitted = {0};
    assert_ok(sparse_transpose(test_context, &memory, &matrix, &by_item));
    assert_ok(ease_fit(test_context, &memory, &matrix, PENALTY, (ease_thrift){true, 60}, &fitted));
    int32_t taking_part = 0;
    int32_t least_kept = INT32_MAX;
    int32_t most_dropped = 0;
    for (int32_t item = 0; item < by_item.rows; item++) {
        bool is_kept = fitted.inverse_diagonal[item] > 0;
        taking_part += is_kept;
        least_kept = is_kept ? MIN(least_kept, row_of(&by_item, item).count) : least_kept;
        most_dropped = is_kept ? most_dropped : MAX(most_dropped, row_of(&by_item, item).count);
    }
    assert_int_equal(taking_part, 60);
    assert_true(least_kept >= most_dropped);
}

enum { ROWS = 600, TELLING = 8, USELESS = 100, FEATURES = TELLING + USELESS, TARGETS = 37 };

typedef struct ridge_case {
    dense planted; /* TELLING rows, then the intercept */
    dense fitted;
    double optimism;
} ridge_case;

/* Every tenth row has absurd targets, and no weight. */
static ridge_case fit_planted(arena *memory, float noise, int threads) {
    random_stream stream = random_open(2, 0);
    ridge_case made = {random_dense(memory, &stream, TELLING + 1, TARGETS),
                       random_dense(memory, &stream, FEATURES + 1, TARGETS)};
    dense features = random_dense(memory, &stream, ROWS, FEATURES);
    dense targets = random_dense(memory, &stream, ROWS, TARGETS);
    float scale[ROWS];
    for (int32_t row = 0; row < ROWS; row++) {
        scale[row] = row % 10 ? 1 : 0;
        for (int32_t at = 0; at < TARGETS; at++) {
            float *target = dense_row(targets, row) + at;
            *target = *target * (row % 10 ? noise : 1e6F) + dense_row(made.planted, TELLING)[at];
            for (int32_t feature = 0; feature < TELLING; feature++) {
                *target += dense_row(features, row)[feature] * dense_row(made.planted, feature)[at];
            }
        }
    }
    sparse matrix = sparse_of(memory, features);
    feature_table table = {&matrix, 2, (const int32_t[]){0, TELLING, FEATURES}, scale};
    assert_ok(ridge_fit(&(thaw_context){.threads = threads}, &table, targets, made.fitted,
                        &made.optimism));
    return made;
}

static void ridge_recovers_a_planted_map(void **state) {
    SCRATCH(memory);
    ridge_case made = fit_planted(&memory, 0.05F, 0);
    for (int32_t at = 0; at < (TELLING + 1) * TARGETS; at++) {
        int32_t row = at / TARGETS;
        assert_near(dense_row(made.fitted, row < TELLING ? row : FEATURES)[at % TARGETS],
                    dense_row(made.planted, row)[at % TARGETS], 0.01);
    }
}

/* Least squares would give each useless feature a weight of about noise / sqrt(rows). */
static void ridge_shrinks_a_useless_group(void **state) {
    SCRATCH(memory);
    ridge_case made = fit_planted(&memory, 1, 0);
    dense useless = dense_rows(made.fitted, TELLING, USELESS);
    double squares = dot(useless.at, useless.at, useless.rows * useless.stride);
    assert_near(sqrt(squares / (USELESS * TARGETS)), 0, 0.2 / sqrt(ROWS));
    assert_near(made.optimism, 1.06, 0.05);
}

static void ridge_does_not_depend_on_the_threads(void **state) {
    SCRATCH(memory);
    dense one = fit_planted(&memory, 1, 1).fitted;
    dense three = fit_planted(&memory, 1, 3).fitted;
    assert_memory_equal(one.at, three.at, (size_t)one.rows * (size_t)one.stride * sizeof *one.at);
}

/* Positive definite, with the upper triangle spoilt, since it must not be read. */
static dense random_gram(arena *memory, int32_t size) {
    random_stream stream = random_open(2, (uint64_t)size);
    dense gram = {0};
    assert_ok(dense_allocate(test_context, memory, size, size, &gram));
    dense_gram(&(thaw_context){.threads = 1}, random_dense(memory, &stream, 2 * size, size), gram);
    for (int32_t row = 0; row < size; row++) {
        for (int32_t column = row + 1; column < size; column++) {
            dense_row(gram, row)[column] = 1e6F;
        }
    }
    return gram;
}

static void an_inverse_is_right_on_any_number_of_tiles_and_threads(void **state) {
    static const int32_t sizes[] = {1, 256, 257, 600};
    for (const int32_t *size = sizes; size < sizes + COUNT_OF(sizes); size++) {
        SCRATCH(memory);
        dense given = random_gram(&memory, *size);
        dense one = random_gram(&memory, *size);
        dense three = random_gram(&memory, *size);
        assert_ok(dense_invert(&(thaw_context){.threads = 1}, one));
        assert_ok(dense_invert(&(thaw_context){.threads = 3}, three));
        assert_memory_equal(one.at, three.at, (size_t)*size * (size_t)one.stride * sizeof *one.at);
        dense_mirror(given);
        for (int32_t a = 0; a < *size; a += 7) {
            for (int32_t b = 0; b < *size; b++) {
                assert_near(dot(dense_row(given, a), dense_row(one, b), *size), a == b, 1e-4);
            }
        }
    }
}

static void a_matrix_that_is_not_positive_has_no_inverse(void **state) {
    SCRATCH(memory);
    dense gram = random_gram(&memory, 300);
    dense_row(gram, 299)[299] = 1;
    assert_fails(dense_invert(test_context, gram), THAW_BAD_INPUT, "no stable solution");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_inverse_is_right_on_any_number_of_tiles_and_threads),
        cmocka_unit_test(a_matrix_that_is_not_positive_has_no_inverse),
        cmocka_unit_test(ease_among_items_is_the_closed_form),
        cmocka_unit_test(ease_among_users_is_the_closed_form),
        cmocka_unit_test(ease_keeps_the_strongest_weights_of_a_large_catalogue),
        cmocka_unit_test(ease_can_keep_to_the_most_used_items),
        cmocka_unit_test(ridge_recovers_a_planted_map),
        cmocka_unit_test(ridge_shrinks_a_useless_group),
        cmocka_unit_test(ridge_does_not_depend_on_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
