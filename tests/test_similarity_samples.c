/* thaw_bcdcor, and long vectors on every path, against the oracle. */
#include "support/builds.h"
#include "support/check.h"
#include "support/oracle.h"

#include "base/random.h"
#include "similarity/index.h"

#include <math.h>

/* Two samples that depend on each other without being correlated. `levels` is 0 for no ties. */
static double *random_samples(arena *memory, int64_t count, int levels, uint64_t seed) {
    random_stream stream = random_open(seed, 0);
    double *values = arena_allocate(test_context, memory, 2 * count, sizeof *values);
    assert_non_null(values);
    for (int64_t at = 0; at < count; at++) {
        double x = random_uniform(&stream);
        double y = fabs(x - 0.5) + random_uniform(&stream) / 2;
        values[at] = levels ? floor(x * levels) : x;
        values[count + at] = levels ? floor(y * levels) : y;
    }
    return values;
}

static double bcdcor_of(const double *x, const double *y, int64_t count) {
    double correlation = NAN;
    assert_ok(thaw_bcdcor(test_context, (thaw_sample){x, count, 1}, (thaw_sample){y, count, 1},
                          &correlation));
    return correlation;
}

static void test_random_samples(void **state) {
    for (int seed = 0; seed < 600; seed++) {
        SCRATCH(memory);
        int64_t count = 4 + seed % 70;
        const double *values = random_samples(&memory, 3 * count, seed % 4 * 2, (uint64_t)seed);
        thaw_sample x = {values, count, seed % 3 ? 1 : 3};
        thaw_sample y = {values + 3 * count, count, seed % 9 ? 1 : 2};
        double correlation = NAN;
        assert_ok(thaw_bcdcor(test_context, x, y, &correlation));
        if (x.dimensions == 1 || count > 6) { /* the oracle cannot tell when vectors do not vary */
            assert_near(correlation, oracle_distance(MEASURE_BCDCOR, x, y), 1e-10);
        }
    }
}

static void test_known_values(void **state) {
    const double rising[] = {1, 2, 3, 4, 5, 6};
    const double falling[] = {6, 5, 4, 3, 2, 1};
    const double no_variance[] = {0.1, 0.3, 0.3, 0.3, 0.5};
    assert_near(bcdcor_of(rising, falling, 6), 1, 1e-12);
    assert_near(bcdcor_of(no_variance, rising, 5), 0, 0);
    const double on_a_line[] = {0.1, 0.1, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.7, 0.7};
    double correlation = NAN;
    assert_ok(thaw_bcdcor(test_context, (thaw_sample){on_a_line, 5, 2}, (thaw_sample){rising, 5, 1},
                          &correlation));
    assert_near(correlation, 0, 0);
}

static void test_scale_offset_and_a_lone_outlier_change_nothing(void **state) {
    SCRATCH(memory);
    double *x = random_samples(&memory, 50, 8, 1);
    x[0] = 9;
    double expected = bcdcor_of(x, x + 50, 50);
    x[0] = 1e15;
    assert_near(bcdcor_of(x, x + 50, 50), expected, 1e-12);
    for (int at = 0; at < 50; at++) {
        x[at] = (x[at] + 1e6) * 1e280;
        x[50 + at] *= 1e-300;
    }
    assert_near(bcdcor_of(x, x + 50, 50), expected, 1e-9);
}

static void test_thread_count_changes_nothing(void **state) {
    SCRATCH(memory);
    const double *values = random_samples(&memory, 2000, 0, 2);
    thaw_sample x = {values, 1000, 2};
    thaw_sample y = {values + 2000, 1000, 2};
    double one = NAN;
    double two = NAN;
    assert_ok(thaw_bcdcor(&(thaw_context){.threads = 1}, x, y, &one));
    assert_ok(thaw_bcdcor(&(thaw_context){.threads = 2}, x, y, &two));
    assert_near(one, two, 0);
}

static void test_bad_samples(void **state) {
    const double values[] = {1, 2, 3, 4, NAN, 6, 7, 8, INFINITY};
    thaw_sample good = {values, 4, 1};
    thaw_sample three = {values, 3, 1};
    double result = 0;
    assert_fails(thaw_bcdcor(test_context, good, three, &result), THAW_BAD_ARGUMENT, "y has 3");
    assert_fails(thaw_bcdcor(test_context, three, three, &result), THAW_BAD_ARGUMENT, "from 4");
    assert_fails(thaw_bcdcor(test_context, good, (thaw_sample){values, 4, 0}, &result),
                 THAW_BAD_ARGUMENT, "dimension");
    assert_fails(thaw_bcdcor(test_context, (thaw_sample){values, 4, 2}, good, &result),
                 THAW_BAD_INPUT, "row 3 of x");
    assert_fails(thaw_bcdcor(test_context, good, (thaw_sample){values + 5, 4, 1}, &result),
                 THAW_BAD_INPUT, "row 4 of y");
    assert_true(isnan(result));
}

/* As two samples, and as two full rows under each treatment and each build. */
static void check_long_vectors(double *values, int32_t count) {
    SCRATCH(memory);
    double expected = oracle_distance(MEASURE_BCDCOR, (thaw_sample){values, count, 1},
                                      (thaw_sample){values + count, count, 1});
    assert_near(bcdcor_of(values, values + count, count), expected, 1e-7);
    sparse matrix = {.rows = 2, .columns = count};
    assert_ok(sparse_allocate(test_context, &memory, &matrix, 2 * (int64_t)count, false));
    matrix.value = values;
    matrix.start[1] = count;
    matrix.start[2] = 2 * (int64_t)count;
    for (int32_t at = 0; at < 2 * count; at++) {
        matrix.index[at] = at % count;
    }
    const kernels *builds[MOST_BUILDS];
    for (int build = list_builds(builds) - 1; build >= 0; build--) {
        for (missing treatment = 0; treatment <= MISSING_ZERO; treatment++) {
            search *index = NULL;
            neighbours found = {0};
            assert_ok(search_open(test_context, &memory, &matrix,
                                  &(search_options){.missing = treatment}, &index));
            index->kernels = builds[build];
            assert_ok(search_all(test_context, &memory, index, 1, &found));
            assert_int_equal(found.entries[0].note, count);
            assert_near(found.entries[0].score, expected, 1e-6);
        }
    }
}

static void test_long_vectors(void **state) {
    enum { COUNT = 20000 };
    SCRATCH(memory);
    check_long_vectors(random_samples(&memory, COUNT, 0, 3), COUNT);
    /* Stars that hardly vary, where the sums cancel most. */
    double *values = random_samples(&memory, COUNT, 5, 4);
    for (int at = 0; at < 2 * COUNT; at++) {
        values[at] = 1e6 + (at % COUNT < 12 ? values[at] : 4);
    }
    check_long_vectors(values, COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_samples),
        cmocka_unit_test(test_known_values),
        cmocka_unit_test(test_scale_offset_and_a_lone_outlier_change_nothing),
        cmocka_unit_test(test_thread_count_changes_nothing),
        cmocka_unit_test(test_bad_samples),
        cmocka_unit_test(test_long_vectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
