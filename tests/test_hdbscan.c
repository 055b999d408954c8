/* The spanning tree against Prim's method, and what thaw_hdbscan makes of awkward input. */
#include "support/builds.h"
#include "support/check.h"

#include "base/numbers.h"
#include "base/random.h"
#include "cluster/spanning_tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NEW(memory, type, count) ((type *)arena_allocate(test_context, memory, count, sizeof(type)))

/* Five groups that overlap. With `levels` the points lie on a grid, so most distances tie. */
static thaw_sample draw(arena *memory, int64_t rows, int64_t dimensions, int levels) {
    random_stream stream = random_open((uint64_t)rows, (uint64_t)dimensions);
    double *values = NEW(memory, double, rows *dimensions);
    for (int64_t at = 0; at < rows * dimensions; at++) {
        double value = (double)(at / dimensions % 5 * (at % dimensions + 1) % 7);
        value += random_uniform(&stream) + random_uniform(&stream);
        values[at] = levels ? floor(value * levels) : (float)value;
    }
    return (thaw_sample){values, rows, dimensions};
}

static double squared_distance(thaw_sample sample, int64_t a, int64_t b) {
    double sum = 0;
    for (int64_t at = 0; at < sample.dimensions; at++) {
        sum += pow(sample.values[a * sample.dimensions + at] -
                       sample.values[b * sample.dimensions + at],
                   2);
    }
    return sum;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double *slow_cores(arena *memory, thaw_sample sample, int k) {
    double *cores = NEW(memory, double, sample.rows);
    double *distances = NEW(memory, double, sample.rows);
    for (int64_t row = 0; row < sample.rows; row++) {
        for (int64_t other = 0; other < sample.rows; other++) {
            distances[other] = squared_distance(sample, row, other);
        }
        qsort(distances, (size_t)sample.rows, sizeof *distances, compare_numbers);
        cores[row] = distances[k];
    }
    return cores;
}

static double reach(thaw_sample sample, const double *cores, int64_t a, int64_t b) {
    return fmax(squared_distance(sample, a, b), fmax(cores[a], cores[b]));
}

/* The total length of a minimum spanning tree. */
static double prim(arena *memory, thaw_sample sample, const double *cores) {
    double *gaps = NEW(memory, double, sample.rows); /* negative once a row is in the tree */
    double total = 0;
    for (int64_t added = 1, newest = 0; added < sample.rows; added++) {
        int64_t next = -1;
        gaps[newest] = -1;
        for (int64_t row = 0; row < sample.rows; row++) {
            if (gaps[row] >= 0) {
                gaps[row] =
                    fmin(added > 1 ? gaps[row] : INFINITY, reach(sample, cores, newest, row));
                next = next < 0 || gaps[row] < gaps[next] ? row : next;
            }
        }
        total += gaps[next];
        newest = next;
    }
    return total;
}

static edge *span(arena *memory, thaw_sample sample, int k, const kernels *build, int threads) {
    thaw_context context = {.threads = threads};
    dense points = {(int32_t)sample.rows, (int32_t)sample.dimensions, (int32_t)sample.dimensions,
                    NEW(memory, float, sample.rows *sample.dimensions)};
    for (int64_t at = 0; at < sample.rows * sample.dimensions; at++) {
        points.at[at] = (float)sample.values[at];
    }
    space_tree tree;
    core_distances cores;
    edge *edges = NEW(memory, edge, sample.rows);
    assert_ok(space_tree_build(&context, memory, points, &tree));
    tree.kernel = build ? build : tree.kernel;
    assert_ok(core_distances_find(&context, memory, &tree, k, &cores));
    assert_ok(spanning_tree_find(&context, &tree, &cores, edges));
    return edges;
}

static void test_every_build_finds_a_minimum_spanning_tree(void **state) {
    static const int sizes[] = {2, 3, 63, 64, 65, 129, 400, 700};
    static const int neighbours[] = {1, 4, 20, 70, 2};
    const kernels *builds[MOST_BUILDS];
    int build_count = list_builds(builds);
    for (int trial = 0; trial < 40; trial++) {
        SCRATCH(memory);
        thaw_sample sample = draw(&memory, sizes[trial % 8], 1 + trial % 7, trial % 3);
        int k = MIN(neighbours[trial % 5], (int)sample.rows - 1);
        const double *cores = slow_cores(&memory, sample, k);
        double least = prim(&memory, sample, cores);
        for (int build = 0; build < build_count; build++) {
            const edge *edges = span(&memory, sample, k, builds[build], 2);
            double total = 0;
            for (const edge *one = edges; one < edges + sample.rows - 1; one++) {
                double length = reach(sample, cores, one->rows[0], one->rows[1]);
                assert_near(one->squared, length, 1e-5 * length);
                total += length;
            }
            assert_near(total, least, 1e-7 * least);
        }
    }
}

static void test_thread_count_changes_no_edge(void **state) {
    for (int levels = 0; levels <= 6; levels += 3) {
        SCRATCH(memory);
        thaw_sample sample = draw(&memory, 10000, 3, levels);
        const edge *alone = span(&memory, sample, 5, NULL, 1);
        for (int threads = 2; threads <= 5; threads += 3) {
            assert_memory_equal(alone, span(&memory, sample, 5, NULL, threads),
                                sample.rows * sizeof *alone);
        }
    }
}

static void test_scale_offset_and_an_outlier_change_nothing(void **state) {
    enum { ROWS = 500 };
    static const double changes[][3] = {{0x1p900, 0}, {0x1p-900, 0}, {1, 1e8}, {1, 0, 1e15}};
    SCRATCH(memory);
    thaw_sample sample = draw(&memory, ROWS, 6, 0);
    double *changed = NEW(&memory, double, ROWS *sample.dimensions);
    int32_t plain[ROWS];
    int32_t labels[ROWS];
    assert_ok(thaw_hdbscan(test_context, sample, NULL, plain));
    for (int trial = 0; trial < COUNT_OF(changes); trial++) {
        for (int64_t at = 0; at < ROWS * sample.dimensions; at++) {
            changed[at] = sample.values[at] * changes[trial][0] + changes[trial][1];
        }
        changed[0] += changes[trial][2];
        assert_ok(thaw_hdbscan(test_context, (thaw_sample){changed, ROWS, 6}, NULL, labels));
        for (int row = 6; row < ROWS; row++) {
            assert_true(labels[row] >= 0 && plain[row] >= 0);
            assert_true(labels[row] == labels[row - 5] && labels[row] != labels[row - 1]);
        }
    }
}

static void test_too_few_rows_are_noise(void **state) {
    const double values[] = {1, 2, 3, 4};
    for (int rows = 0; rows <= 4; rows++) {
        int32_t labels[4] = {0};
        assert_ok(thaw_hdbscan(test_context, (thaw_sample){values, rows, 1},
                               &(thaw_hdbscan_options){.allow_single_cluster = true}, labels));
        for (int row = 0; row < 4; row++) {
            assert_int_equal(labels[row], row < rows ? -1 : 0);
        }
    }
}

static void test_bad_requests(void **state) {
    const double values[] = {1, 2, NAN, 4};
    int32_t labels[4];
    thaw_sample sample = {values, 2, 1};
    assert_fails(thaw_hdbscan(test_context, (thaw_sample){values, 2, 2}, NULL, labels),
                 THAW_BAD_INPUT, "row 2");
    assert_fails(thaw_hdbscan(test_context, (thaw_sample){values, 2, 0}, NULL, labels),
                 THAW_BAD_ARGUMENT, "dimension");
    assert_fails(thaw_hdbscan(test_context, sample, &(thaw_hdbscan_options){1}, labels),
                 THAW_BAD_ARGUMENT, "min_cluster_size");
    assert_fails(thaw_hdbscan(test_context, sample, &(thaw_hdbscan_options){2, -1}, labels),
                 THAW_BAD_ARGUMENT, "min_samples");
    assert_fails(thaw_hdbscan(test_context, (thaw_sample){values, 1 << 30, 1 << 20}, NULL, labels),
                 THAW_NO_MEMORY, "needs");
}

static bool stop_at(void *host, const char *stage, int64_t done, int64_t total) {
    return !strstr(stage, host);
}

static void test_every_stage_can_be_cancelled(void **state) {
    char *stages[] = {"space tree", "core distances", "spanning tree"};
    SCRATCH(memory);
    thaw_sample sample = draw(&memory, 1000, 2, 0);
    for (int at = 0; at < COUNT_OF(stages); at++) {
        thaw_context context = {.progress = stop_at, .host = stages[at]};
        assert_int_equal(thaw_hdbscan(&context, sample, NULL, NEW(&memory, int32_t, sample.rows)),
                         THAW_CANCELLED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_build_finds_a_minimum_spanning_tree),
        cmocka_unit_test(test_thread_count_changes_no_edge),
        cmocka_unit_test(test_scale_offset_and_an_outlier_change_nothing),
        cmocka_unit_test(test_too_few_rows_are_noise),
        cmocka_unit_test(test_bad_requests),
        cmocka_unit_test(test_every_stage_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
