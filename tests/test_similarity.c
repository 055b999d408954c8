/* Every measure, treatment, path and CPU variant against the oracle, on seeded matrices. */
#include "support/builds.h"
#include "support/check.h"
#include "support/neighbours.h"
#include "support/searches.h"

#include "base/numbers.h"
#include "base/random.h"
#include "similarity/distance.h"

#include <stdlib.h>

typedef struct trial {
    int maker; /* only to name the trial */
    sparse matrix;
    sparse newcomers; /* queries that are not rows */
    search_options options;
    int32_t k;
    int32_t checked_rows;
    int builds;
    searcher *searchers[MOST_BUILDS];
    neighbours lists[MOST_BUILDS];
} trial;

/* A chosen row gets its pair's score if it may be a neighbour, and otherwise is left alone. */
static void check_chosen(const trial *test, sparse_row query, int32_t row, oracle_answer truth) {
    float score = NAN;
    search_some(test->searchers[0], query, (sparse_row){1, &row}, &score);
    if (truth.overlap < test->options.min_overlap) {
        assert_true(isnan(score));
    } else if (truth.overlap >= 4 && truth.similarity > 1e-3) {
        check_answer((scored){score, row, truth.overlap}, truth);
    }
}

static void check_query(const trial *test, sparse_row query, int32_t own_row) {
    int32_t rows = test->matrix.rows;
    oracle_answer *truth = calloc((size_t)rows, sizeof *truth);
    scored *room = calloc((size_t)test->k, sizeof *room);
    for (int32_t row = 0; row < rows; row++) {
        truth[row] = oracle_compare(&test->matrix, &test->options, query, row);
        check_answer(search_pair(test->searchers[row % test->builds], query, row), truth[row]);
        check_chosen(test, query, row, truth[row]);
        if (row == own_row || truth[row].overlap < test->options.min_overlap) {
            truth[row].similarity = NAN;
        }
    }
    for (int build = 0; build < test->builds; build++) {
        best nearest = {.entries = room, .capacity = test->k};
        search_nearest(test->searchers[build], query, own_row, &nearest);
        check_list(nearest, truth, rows);
        const neighbours *all = &test->lists[build];
        if (own_row >= 0) {
            check_list(
                (best){all->entries + (int64_t)own_row * all->k, all->count[own_row], all->k},
                truth, rows);
        }
    }
    free(room);
    free(truth);
}

/* The trial in progress, so that a failure can say which it was. */
static char running[200];

static int name_failed_trial(void **state) {
    print_error("%s", running);
    running[0] = 0;
    return 0;
}

static void run_trial(trial *test) {
    SCRATCH(memory);
    search_options options = test->options;
    snprintf(running, sizeof running,
             "failed on %d x %d, maker %d: %s, missing %d, signed %d, shrink %g, min_overlap %d\n",
             test->matrix.rows, test->matrix.columns, test->maker, measure_names[options.measure],
             options.missing, options.is_signed, options.shrink, options.min_overlap);
    const kernels *builds[MOST_BUILDS];
    test->builds = list_builds(builds);
    test->builds = test->options.measure <= MEASURE_DCOV ? test->builds : 1;
    thaw_context single = {.threads = 1};
    for (int build = 0; build < test->builds; build++) {
        search *index = NULL;
        assert_ok(search_open(&single, &memory, &test->matrix, &test->options, &index));
        index->kernels = builds[build];
        assert_ok(searcher_open(test_context, &memory, index, &test->searchers[build]));
        assert_ok(search_all(&single, &memory, index, test->k, &test->lists[build]));
    }
    for (int32_t row = 0; row < MIN(test->checked_rows, test->matrix.rows); row++) {
        check_query(test, row_of(&test->matrix, row), row);
    }
    for (int32_t row = 0; row < test->newcomers.rows; row++) {
        check_query(test, row_of(&test->newcomers, row), -1);
    }
    running[0] = 0;
}

/* Every kind of value on one shape, with the other options drawn at random. */
static void try_values(shape size, measure chosen, missing treatment, int32_t checked_rows) {
    for (int maker = 0; maker < (chosen < MEASURE_JACCARD ? COUNT_OF(MAKERS) : 4); maker++) {
        SCRATCH(memory);
        random_stream stream = random_open(((uint64_t)chosen * 3 + treatment) * 16 + maker,
                                           (uint64_t)size.rows * size.columns);
        static const int32_t least[] = {0, 0, 1, 5};
        trial test = {.maker = maker,
                      .options = {.measure = chosen,
                                  .missing = treatment,
                                  .is_signed = random_below(&stream, 2),
                                  .shrink = random_below(&stream, 3) == 0 ? 7.5 : 0,
                                  .min_overlap = least[random_below(&stream, 4)],
                                  .is_lean = (size.rows + size.columns + maker) % 2},
                      .k = random_below(&stream, 2) ? 5 : size.rows + 3,
                      .checked_rows = checked_rows};
        test.matrix = random_matrix(&memory, size, MAKERS[maker], random_bits(&stream));
        shape queries = {2, size.columns, size.density};
        test.newcomers =
            random_matrix(&memory, queries, MAKERS[random_below(&stream, COUNT_OF(MAKERS))],
                          random_bits(&stream));
        run_trial(&test);
    }
}

static void try_measures(shape size, measure last, int32_t checked_rows) {
    for (measure chosen = 0; chosen <= last; chosen++) {
        for (missing treatment = 0; treatment <= MISSING_ZERO; treatment++) {
            try_values(size, chosen, treatment, checked_rows);
        }
    }
}

static void test_tiny_matrices(void **state) {
    for (int32_t columns = 0; columns <= 6; columns++) {
        try_measures((shape){1 + 3 * columns, columns, 0.7}, MEASURE_KARYPIS, 19);
    }
}

static void test_dense_matrices(void **state) {
    try_measures((shape){37, 14, 0.6}, MEASURE_KARYPIS, 20);
    try_measures((shape){35, 70, 0.6}, MEASURE_EUCLIDEAN, 5);
}

static void test_sparse_matrices(void **state) {
    try_measures((shape){60, 40, 0.06}, MEASURE_KARYPIS, 8);
    try_measures((shape){30, 150, 0.12}, MEASURE_EUCLIDEAN, 2);
}

static void test_rows_around_the_longest_for_lanes(void **state) {
    for (int32_t columns = 256; columns <= 257; columns++) {
        try_values((shape){18, columns, 1}, MEASURE_BCDCOR, MISSING_PAIRWISE, 2);
        try_values((shape){18, columns, 1}, MEASURE_BCDCOR, MISSING_ZERO, 1);
    }
}

/* Queries of ones, against rows that are short, empty and full. */
static void test_patterns(void **state) {
    for (int run = 0; run < 2 * MEASURE_COUNT; run++) {
        SCRATCH(memory);
        trial test = {.k = 6, .checked_rows = 40, .options = {(measure)(run / 2), MISSING_ZERO}};
        test.options.is_lean = run % 2;
        test.matrix = random_matrix(&memory, (shape){40, 9, 0.6}, NULL, 6);
        run_trial(&test);
    }
}

/* Enough for the count tables to take more than one tile. */
static void test_many_rows(void **state) {
    static value_maker *const makers[] = {stars, sixteen_levels, continuous};
    for (int maker = 0; maker < COUNT_OF(makers); maker++) {
        SCRATCH(memory);
        trial test = {.maker = maker, .k = 30, .checked_rows = 4, .options.is_signed = maker == 0};
        test.matrix =
            random_matrix(&memory, (shape){maker == 0 ? 3500 : 1100, 12, 0.4}, makers[maker], 1);
        run_trial(&test);
    }
}

/* Long rows and short lists, for which the search computes each pair once for both rows. */
static void test_shared_pairs(void **state) {
    for (measure chosen = MEASURE_PEARSON; chosen <= MEASURE_PHI; chosen++) {
        SCRATCH(memory);
        trial test = {.k = 3, .checked_rows = 20, .options = {chosen, (missing)(chosen % 3)}};
        test.matrix = random_matrix(&memory, (shape){100, 60, 0.6}, stars, 5);
        run_trial(&test);
    }
}

static void test_thread_count_changes_nothing(void **state) {
    for (int run = 0; run < 3 * MEASURE_COUNT; run++) {
        SCRATCH(memory);
        sparse matrix = random_matrix(&memory, (shape){400, 20, 0.4}, MAKERS[run % 2], 2);
        search_options options = {.measure = (measure)(run / 3),
                                  .missing = (missing)(run % 3 == 2)};
        neighbours one = find_all(&(thaw_context){.threads = 1}, &memory, &matrix, options, 9);
        neighbours many = find_all(&(thaw_context){.threads = 3}, &memory, &matrix, options, 9);
        assert_memory_equal(one.count, many.count, 400 * sizeof *one.count);
        assert_memory_equal(one.entries, many.entries, sizeof(scored) * 400 * 9);
    }
}

/* With few columns most similarities tie, so a short list must be the start of the full one. */
static void test_ties_go_to_the_lower_row(void **state) {
    for (measure chosen = 0; chosen < MEASURE_COUNT; chosen++) {
        SCRATCH(memory);
        sparse matrix = random_matrix(&memory, (shape){120, 12, 0.15}, NULL, 3);
        search_options options = {.measure = chosen, .missing = MISSING_ZERO};
        neighbours few = find_all(test_context, &memory, &matrix, options, 20);
        neighbours all = find_all(test_context, &memory, &matrix, options, INT64_MAX);
        assert_int_equal(all.k, 119);
        for (int64_t row = 0; row < matrix.rows; row++) {
            assert_memory_equal(few.entries + row * 20, all.entries + row * 119,
                                20 * sizeof(scored));
        }
    }
}

/* Ceilings prune only short lists, so each must be the start of a long one. */
static void test_ceilings_lose_no_neighbour(void **state) {
    enum { ROWS = 256, FEW = 4 };
    for (int run = 0; run < 12 * COUNT_OF(MAKERS); run++) {
        SCRATCH(memory);
        random_stream stream = random_open(7, (uint64_t)run);
        shape size = {ROWS, run % 2 ? 300 : 30, 0.1};
        sparse matrix = random_matrix(&memory, size, MAKERS[run / 12], (uint64_t)run);
        search_options options = {.measure = (measure)(run % 3),
                                  .missing = run % 4 < 2 ? MISSING_ZERO : MISSING_CENTRED_ZERO,
                                  .is_signed = random_below(&stream, 2),
                                  .shrink = 5 * (double)random_below(&stream, 2),
                                  .min_overlap = (int32_t)random_below(&stream, 3),
                                  .is_lean = random_below(&stream, 2),
                                  .wants_positive = random_below(&stream, 2)};
        search *index = NULL;
        searcher *finder = NULL;
        assert_ok(search_open(test_context, &memory, &matrix, &options, &index));
        assert_ok(searcher_open(test_context, &memory, index, &finder));
        assert_true(uses_ceilings(index, FEW) || index->is_pattern);
        for (int32_t row = 0; row < ROWS; row += 11) {
            best few = {(scored[FEW]){{0}}, .capacity = FEW};
            best all = {(scored[ROWS]){{0}}, .capacity = ROWS};
            search_nearest(finder, row_of(&matrix, row), row, &few);
            search_nearest(finder, row_of(&matrix, row), row, &all);
            assert_int_equal(few.count, MIN(all.count, FEW));
            for (int at = 0; at < few.count; at++) {
                assert_true(few.entries[at].score == all.entries[at].score);
                assert_int_equal(few.entries[at].note, all.entries[at].note);
                /* Rows that share nothing have no ceiling, and are ordered before rounding. */
                assert_true(few.entries[at].index == all.entries[at].index ||
                            few.entries[at].note == 0);
            }
        }
    }
}

/* Short queries look their entries up in rows that are far longer. */
static void test_short_queries_of_long_rows(void **state) {
    for (int run = 0; run < 6; run++) {
        SCRATCH(memory);
        trial test = {.k = 2,
                      .options = {(measure)(run % 3), MISSING_CENTRED_ZERO, .is_lean = run % 2}};
        test.matrix =
            random_matrix(&memory, (shape){6, 1200, 0.24}, run % 2 ? stars : continuous, 8);
        test.newcomers = random_matrix(&memory, (shape){3, 1200, 0.005}, continuous, (uint64_t)run);
        run_trial(&test);
    }
}

static bool stop_halfway(void *host, const char *stage, int64_t done, int64_t total) {
    return done < total / 2;
}

static void test_cancellation(void **state) {
    SCRATCH(memory);
    sparse matrix = random_matrix(&memory, (shape){300, 20, 0.4}, stars, 4);
    search *index = NULL;
    neighbours found = {0};
    assert_ok(search_open(test_context, &memory, &matrix, &(search_options){0}, &index));
    thaw_context stopping = {.progress = stop_halfway};
    assert_int_equal(search_all(&stopping, &memory, index, 5, &found), THAW_CANCELLED);
    assert_null(found.entries);
}

static void test_choosing_the_cpu(void **state) {
    const kernels *chosen = NULL;
    setenv("THAW_CPU", "baseline", 1);
    assert_ok(kernels_choose(test_context, &chosen));
    assert_int_equal(chosen->lanes, 4);
    setenv("THAW_CPU", "avx3", 1);
    assert_fails(kernels_choose(test_context, &chosen), THAW_BAD_ARGUMENT, "baseline, avx2 or");
    const kernels *builds[MOST_BUILDS];
    int count = list_builds(builds);
    assert_ok(kernels_choose(test_context, &chosen));
    assert_ptr_equal(chosen, builds[count - 1]);
    if (chosen->lanes < 16) {
        setenv("THAW_CPU", "avx512", 1);
        assert_fails(kernels_choose(test_context, &chosen), THAW_BAD_ARGUMENT, "cannot run");
        unsetenv("THAW_CPU");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_tiny_matrices, name_failed_trial),
        cmocka_unit_test_teardown(test_dense_matrices, name_failed_trial),
        cmocka_unit_test_teardown(test_sparse_matrices, name_failed_trial),
        cmocka_unit_test_teardown(test_rows_around_the_longest_for_lanes, name_failed_trial),
        cmocka_unit_test_teardown(test_patterns, name_failed_trial),
        cmocka_unit_test_teardown(test_many_rows, name_failed_trial),
        cmocka_unit_test_teardown(test_shared_pairs, name_failed_trial),
        cmocka_unit_test_teardown(test_short_queries_of_long_rows, name_failed_trial),
        cmocka_unit_test(test_thread_count_changes_nothing),
        cmocka_unit_test(test_ties_go_to_the_lower_row),
        cmocka_unit_test(test_ceilings_lose_no_neighbour),
        cmocka_unit_test(test_cancellation),
        cmocka_unit_test(test_choosing_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
