/* However a list is reached (alone or in a block), it is the head of the full ranking.
 */
#include "base/numbers.h"
#include "support/check.h"
#include "support/job.h"

#include <string.h>

enum { USER, RANK, LISTED, SCORE, BASIS };

/* Longer than the catalogue, so that no shortcut can fill it. */
enum { WHOLE = 100 };

static const thaw_strings users = {(const char *[]){"u1", "u2", "u7", "visitor", "nobody"}, 5};
static const thaw_strings items = {(const char *[]){"i2", "i3", "novelty"}, 3};

static thaw_table *recommend(const thaw_view *view, thaw_list_request request) {
    thaw_table *lists = NULL;
    assert_ok(thaw_recommend(test_context, view, &request, &lists));
    return lists;
}

static int64_t find_row(const thaw_table *table, const char *user, const char *item) {
    int64_t row = 0;
    while (row < thaw_table_rows(table) &&
           (strcmp(thaw_table_text(table, row, USER), user) != 0 ||
            strcmp(thaw_table_text(table, row, LISTED), item) != 0)) {
        row++;
    }
    assert_true(row < thaw_table_rows(table));
    return row;
}

static void assert_head_of(const thaw_table *whole, const thaw_view *view,
                           thaw_list_request request) {
    thaw_table *lists = recommend(view, request);
    assert_int_equal(thaw_table_rows(lists), request.ids.count * request.length);
    for (int64_t row = 0; row < thaw_table_rows(lists); row++) {
        int64_t same =
            find_row(whole, thaw_table_text(lists, row, USER), thaw_table_text(lists, row, LISTED));
        assert_near(thaw_table_number(lists, row, RANK), thaw_table_number(whole, same, RANK), 0);
        assert_near(thaw_table_number(lists, row, SCORE), thaw_table_number(whole, same, SCORE), 0);
        assert_string_equal(thaw_table_text(lists, row, BASIS),
                            thaw_table_text(whole, same, BASIS));
    }
    thaw_table_free(lists);
}

static void check_lists(const thaw_view *view, thaw_list_request request) {
    request.ids = users;
    request.length = WHOLE;
    thaw_table *whole = recommend(view, request);
    request.length = 1 + (request.except.count == 0);
    assert_head_of(whole, view, request);
    for (int64_t turn = 0; turn < users.count; turn++) {
        request.ids = (thaw_strings){users.at + turn, 1};
        assert_head_of(whole, view, request);
    }
    thaw_table_free(whole);
}

/* An audience has its columns the other way round. */
static void check_audiences(const thaw_view *view) {
    thaw_table *whole = recommend(view, (thaw_list_request){.length = WHOLE});
    thaw_table *audiences = NULL;
    assert_ok(
        thaw_audience(test_context, view, &(thaw_list_request){{items.at, 2}, 2}, &audiences));
    assert_in_range(thaw_table_rows(audiences), 2, 4);
    for (int64_t row = 0; row < thaw_table_rows(audiences); row++) {
        int64_t same = find_row(whole, thaw_table_text(audiences, row, LISTED),
                                thaw_table_text(audiences, row, USER));
        if (strcmp(thaw_table_text(audiences, row, BASIS), "popularity") != 0) {
            assert_near(thaw_table_number(audiences, row, SCORE),
                        thaw_table_number(whole, same, SCORE), 1e-6);
        }
    }
    thaw_table *everyone = NULL;
    assert_ok(
        thaw_audience(test_context, view, &(thaw_list_request){{items.at, 1}, WHOLE}, &everyone));
    thaw_table_free(audiences);
    assert_ok(
        thaw_audience(test_context, view, &(thaw_list_request){{items.at, 1}, 1}, &audiences));
    assert_string_equal(thaw_table_text(audiences, 0, LISTED),
                        thaw_table_text(everyone, 0, LISTED));
    thaw_table_free(everyone);
    thaw_table_free(audiences);
    thaw_table_free(whole);
}

static void check_without_titles(const thaw_view *view) {
    thaw_table *with = recommend(view, (thaw_list_request){users, .explain = true});
    thaw_table *without =
        recommend(view, (thaw_list_request){users, .explain = true, .without_titles = true});
    int column = thaw_table_find(with, "title");
    assert_true(column > 0);
    assert_int_equal(thaw_table_find(without, "title"), -1);
    for (int64_t row = 0; row < thaw_table_rows(with); row++) {
        assert_string_equal(thaw_table_text(without, row, column),
                            thaw_table_text(with, row, column + 1));
    }
    thaw_table_free(with);
    thaw_table_free(without);
}

/* The number of rows, or -1 if the request is refused. */
static int64_t count_listed(const thaw_model *model, const thaw_data *extra,
                            thaw_list_request request) {
    thaw_view *view = NULL;
    thaw_table *lists = NULL;
    assert_ok(thaw_view_open(test_context, model, extra, &view));
    thaw_status status = thaw_recommend(test_context, view, &request, &lists);
    int64_t rows = status == THAW_OK ? thaw_table_rows(lists) : -1;
    thaw_table_free(lists);
    thaw_view_free(view);
    return rows;
}

static void check_declared_names(const thaw_model *model) {
    thaw_list_request by_kind = {users, 1, .exclude_events = {(const char *[]){"Wave at"}, 1}};
    thaw_list_request by_mood = {users, 1, .where = {(const char *[]){"mood==calm"}, 1}};
    thaw_data *extra = NULL;
    assert_ok(thaw_data_new(test_context, &extra));
    assert_int_equal(count_listed(model, extra, by_mood), -1);
    assert_ok(thaw_data_add_attribute_name(test_context, extra, THAW_ITEMS, "mood"));
    assert_int_equal(count_listed(model, extra, by_mood), 0);
    assert_int_equal(count_listed(model, extra, by_kind), -1);
    assert_ok(thaw_data_add_kind(test_context, extra, "wave_at"));
    assert_int_equal(count_listed(model, extra, by_kind), users.count);
    thaw_data_free(extra);
}

static void check_model(const thaw_model *model) {
    thaw_view *views[2] = {NULL};
    assert_ok(thaw_view_open(test_context, model, NULL, &views[0]));
    assert_ok(job_view(test_context, model, &views[1]));
    for (int at = 0; at < COUNT_OF(views); at++) {
        check_lists(views[at], (thaw_list_request){.except = items});
        check_lists(views[at], (thaw_list_request){0});
        check_lists(views[at], (thaw_list_request){.exclude_events = {items.at, 0}});
        check_audiences(views[at]);
        check_without_titles(views[at]);
        thaw_view_free(views[at]);
    }
}

static void every_model_agrees_with_itself(void **state) {
    for (int is_rated = 0; is_rated < 2; is_rated++) {
        thaw_data *data = NULL;
        assert_ok(job_data(test_context, is_rated, &data));
        for (const model_kind *const *kind = registry; *kind; kind++) {
            thaw_model *model = NULL;
            thaw_train_options options = {(*kind)->name, job_settings(*kind)};
            assert_ok(thaw_train(test_context, data, &options, &model));
            check_model(model);
            check_declared_names(model);
            thaw_model_free(model);
        }
        thaw_data_free(data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_model_agrees_with_itself)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
