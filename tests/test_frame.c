/* What hosts with data in memory use: frames, a model as bytes, and embeddings. Arrow streams are
 * tested from Python, against those of PyArrow and Polars. */
#include "support/check.h"

#include "base/numbers.h"
#include "base/random.h"
#include "data/log.h"
#include "io/read/cells.h"

#include <stdlib.h>
#include <string.h>

static const int32_t users[] = {7, 7, 8, 8, INT32_MIN, -9};
static const char *const items[] = {"a", "1.0", "a", "c", "a", "c"};
static const float stars[] = {4.1F, 1, 5, 2, 3, 0};
static const double times[] = {1.7e9, NAN, 1.7e9 + 0.25, 1.7e9, 1.7e9, 1.7e9};
static const thaw_column columns[] = {{"stars", THAW_FLOATS, stars},
                                      {"movieId", THAW_STRINGS, items},
                                      {"userId", THAW_INT32S, users},
                                      {"date", THAW_TIMES, times}};

static thaw_status read_columns(const thaw_column *given, const char *unrated, thaw_data **data) {
    thaw_frame frame = {given, COUNT_OF(columns), COUNT_OF(users)};
    assert_ok(thaw_data_new(test_context, data));
    return thaw_data_read_events(test_context, *data, "ratings",
                                 &(thaw_read_options){.unrated = unrated, .frame = &frame});
}

static void a_frame_is_read_by_its_headings(void **state) {
    thaw_data *data = NULL;
    assert_ok(read_columns(columns, NULL, &data));
    assert_int_equal(data->count, 5);
    assert_string_equal(name_at(&data->ids[THAW_USERS], 2), "-9");
    assert_string_equal(name_at(&data->ids[THAW_ITEMS], 1), "1.0");
    assert_true(data->value[0] == 4.1 && data->value[4] == 0);
    assert_true(isnan(data->time[1]) && data->time[2] == times[2]);
    assert_int_equal(thaw_data_id_type(data, THAW_USERS), THAW_INTEGER);
    assert_int_equal(thaw_data_id_type(data, THAW_ITEMS), THAW_TEXT);
    thaw_data_free(data);
}

static void a_missing_rating_is_an_error_unless_allowed(void **state) {
    thaw_column gapped[] = {{"rating", THAW_FLOATS, (const float[]){1, 2, NAN, 4, 5, 6}},
                            columns[1],
                            columns[2],
                            columns[3]};
    thaw_data *data = NULL;
    assert_fails(read_columns(gapped, NULL, &data), THAW_BAD_INPUT, "ratings, row 3: the rating");
    assert_int_equal(data->count, 0);
    thaw_data_free(data);
    assert_ok(read_columns(gapped, "", &data));
    assert_int_equal(data->count, 4);
    thaw_data_free(data);
}

static void numbers_read_back_exactly(void **state) {
    random_stream draw = random_open(1, 0);
    cell_writer cells = {test_context};
    for (int trial = 0; trial < 100000; trial++) {
        double value = (random_uniform(&draw) - 0.5) * pow(10, trial % 50 - 25);
        double read[2];
        cells.size = 0;
        assert_ok(write_double(&cells, value));
        assert_ok(end_cell(&cells));
        int64_t second = cells.size;
        assert_ok(write_float(&cells, (float)value));
        assert_ok(end_cell(&cells));
        assert_true(parse_number(cells.bytes, &read[0]) && read[0] == value);
        assert_true(parse_number(cells.bytes + second, &read[1]) && (float)read[1] == (float)value);
    }
    arena_free(&cells.memory);
}

static void a_model_comes_back_from_bytes(void **state) {
    thaw_data *data = NULL;
    thaw_model *models[2] = {0};
    thaw_embeddings found[2];
    int64_t size = 0;
    assert_ok(read_columns(columns, NULL, &data));
    assert_ok(thaw_train(test_context, data, &(thaw_train_options){"ials"}, &models[0]));
    assert_ok(thaw_model_to_bytes(test_context, models[0], NULL, 0, &size));
    char *bytes = malloc((size_t)size);
    assert_ok(thaw_model_to_bytes(test_context, models[0], bytes, size, &size));
    assert_fails(thaw_model_from_bytes(test_context, bytes, size - 1, &models[1]), THAW_BAD_INPUT,
                 "truncated");
    assert_ok(thaw_model_from_bytes(test_context, bytes, size, &models[1]));
    free(bytes);
    for (int at = 0; at < 2; at++) {
        assert_int_equal(thaw_model_id_type(models[at], THAW_USERS), THAW_INTEGER);
        assert_ok(thaw_model_embeddings(test_context, models[at], THAW_ITEMS, &found[at]));
        assert_true(found[at].rows == 3 && found[at].dimensions == 64);
    }
    assert_memory_equal(found[0].values, found[1].values, 3 * found[0].stride * sizeof(float));
    thaw_model_free(models[0]);
    thaw_model_free(models[1]);
    thaw_data_free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_is_read_by_its_headings),
        cmocka_unit_test(a_missing_rating_is_an_error_unless_allowed),
        cmocka_unit_test(numbers_read_back_exactly),
        cmocka_unit_test(a_model_comes_back_from_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
