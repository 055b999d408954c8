/* Nearest rows on the device, against the CPU's and against the measures' definitions. */
#include "cuda/gpu.h"
#include "support/neighbours.h"
#include "support/searches.h"

#include <stdlib.h>

/* A density at which nearly every row is complete. */
static const double FULL = 1e6;

static best list_of(neighbours found, int64_t row) {
    return (best){found.entries + row * found.k, found.count[row], found.k};
}

/* The CPU gives every pair, so that a near tie may fall either way. */
static void check_search(const sparse *matrix, search_options options, int32_t k) {
    SCRATCH(memory);
    neighbours actual = find_all(test_context, &memory, matrix, options, k);
    neighbours all = find_all(&(thaw_context){1}, &memory, matrix, options, matrix->rows);
    oracle_answer *truth = calloc((size_t)matrix->rows, sizeof *truth);
    for (int32_t row = 0; row < matrix->rows; row++) {
        best expected = list_of(all, row);
        for (int32_t other = 0; other < matrix->rows; other++) {
            truth[other] = (oracle_answer){NAN};
        }
        for (const scored *pair = expected.entries; pair < expected.entries + expected.count;
             pair++) {
            truth[pair->index] = (oracle_answer){pair->score, pair->note, 2};
            if (row == 0 || options.measure == MEASURE_DCOV) {
                truth[pair->index] =
                    oracle_compare(matrix, &options, row_of(matrix, row), pair->index);
            }
        }
        check_list(list_of(actual, row), truth, matrix->rows);
    }
    free(truth);
}

/* Every kind of value under every treatment, with the other options drawn at random. */
static void try_values(shape size, int32_t k) {
    static const int32_t least[] = {0, 0, 1, 5};
    static const measure measures[] = {MEASURE_BCDCOR, MEASURE_BCDCOR, MEASURE_DCOR, MEASURE_DCOV};
    for (int trial = 0; trial < 3 * COUNT_OF(MAKERS); trial++) {
        SCRATCH(memory);
        random_stream stream = random_open((uint64_t)trial, (uint64_t)size.rows * size.columns);
        search_options options = {.measure = measures[random_below(&stream, 4)],
                                  .missing = trial % 3};
        options.is_signed = random_below(&stream, 2);
        options.shrink = random_below(&stream, 3) == 0 ? 7.5 : 0;
        options.min_overlap = least[random_below(&stream, 4)];
        sparse matrix = random_matrix(&memory, size, MAKERS[trial / 3], random_bits(&stream));
        check_search(&matrix, options, k);
    }
}

static void tiny_matrices(void **state) {
    for (int32_t columns = 0; columns <= 5; columns++) {
        try_values((shape){1 + (columns + 1) / 2, columns, 0.8}, 2);
    }
}

static void sparse_rows(void **state) {
    try_values((shape){35, 60, 0.04}, 40);
}

static void dense_rows_with_gaps(void **state) {
    try_values((shape){10, 45, 0.7}, 3);
}

static void overlaps_beyond_shared_memory(void **state) {
    try_values((shape){4, 150, 1.5}, 3);
}

static void complete_rows(void **state) {
    SCRATCH(memory);
    sparse matrix = random_matrix(&memory, (shape){70, 100, FULL}, continuous, 1);
    check_search(&matrix, (search_options){0}, 3);
    try_values((shape){10, 12, FULL}, 1);
}

/* Nearly every partner is listed, which the first band of estimates does not cover. */
static void long_lists_go_through_several_bands(void **state) {
    SCRATCH(memory);
    sparse matrix = random_matrix(&memory, (shape){66, 6, FULL}, continuous, 5);
    check_search(&matrix, (search_options){.is_signed = true}, 60);
}

/* Rows that differ by far less than half precision can tell, so that only a sound margin keeps the
 * true neighbours from being ruled out. */
static void estimates_rule_out_no_neighbour(void **state) {
    enum { ROWS = 40, COLUMNS = 5 };
    SCRATCH(memory);
    sparse matrix = random_matrix(&memory, (shape){ROWS, COLUMNS, FULL}, continuous, 2);
    for (int64_t at = 0; at < sparse_count(&matrix); at++) {
        matrix.value[at] = (double)(at % COLUMNS * (at % COLUMNS)) + matrix.value[at] / 100;
    }
    check_search(&matrix, (search_options){0}, 2);
}

static void equal_rows_are_listed_in_order(void **state) {
    enum { ROWS = 36, COLUMNS = 8, KINDS = 3, K = 4 };
    for (measure chosen = MEASURE_BCDCOR; chosen <= MEASURE_DCOR; chosen++) {
        SCRATCH(memory);
        sparse matrix = random_matrix(&memory, (shape){ROWS, COLUMNS, FULL}, continuous, 3);
        for (int at = KINDS * COLUMNS; at < ROWS * COLUMNS; at++) {
            matrix.value[at] = matrix.value[at % (KINDS * COLUMNS)];
        }
        neighbours found = find_all(test_context, &memory, &matrix, (search_options){chosen}, K);
        for (int32_t at = 0; at < ROWS * K; at++) {
            int32_t twin = at / K % KINDS + at % K * KINDS;
            assert_int_equal(found.entries[at].index, twin < at / K ? twin : twin + KINDS);
        }
    }
}

/* From too little memory, through single queries without sketches, to room for everything. */
static void less_memory_changes_nothing_until_it_is_refused(void **state) {
    static const char *const allowances[] = {"4200", "5500", "9000"};
    SCRATCH(memory);
    search *index = NULL;
    neighbours tiled = {0};
    sparse matrix = random_matrix(&memory, (shape){14, 7, FULL}, continuous, 4);
    neighbours whole = find_all(test_context, &memory, &matrix, (search_options){0}, 3);
    for (int at = 0; at < COUNT_OF(allowances); at++) {
        setenv("THAW_GPU_MEMORY", allowances[at], 1);
        tiled = find_all(test_context, &memory, &matrix, (search_options){0}, 3);
        assert_memory_equal(tiled.entries, whole.entries, sizeof(scored) * 3 * 14);
    }
    setenv("THAW_GPU_MEMORY", "4000", 1);
    assert_ok(search_open(test_context, &memory, &matrix, &(search_options){0}, &index));
    assert_fails(search_all(test_context, &memory, index, 3, &tiled), THAW_NO_MEMORY,
                 "finding these neighbours needs");
    unsetenv("THAW_GPU_MEMORY");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_matrices),
        cmocka_unit_test(sparse_rows),
        cmocka_unit_test(dense_rows_with_gaps),
        cmocka_unit_test(overlaps_beyond_shared_memory),
        cmocka_unit_test(complete_rows),
        cmocka_unit_test(long_lists_go_through_several_bands),
        cmocka_unit_test(estimates_rule_out_no_neighbour),
        cmocka_unit_test(equal_rows_are_listed_in_order),
        cmocka_unit_test(less_memory_changes_nothing_until_it_is_refused),
    };
    return run_on_gpu(tests);
}
