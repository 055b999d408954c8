/* What of evaluation the command does not show: handles, cancellation, intervals and memory. */
#include "eval/evaluation.h"
#include "support/check.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

static const char *const ibcf[] = {"ibcf"};

/* Each user rates a run of the items. */
static thaw_data *make_data(int users, int items, int each) {
    thaw_data *data = NULL;
    assert_ok(thaw_data_new(test_context, &data));
    for (int at = 0; at < users * each; at++) {
        char user[16];
        char item[16];
        snprintf(user, sizeof user, "u%d", at / each);
        snprintf(item, sizeof item, "i%d", (at / each + at % each) % items);
        thaw_event event = {user, item, "rating", 1 + at * 7 % 5};
        assert_ok(thaw_data_add_event(test_context, data, &event));
    }
    return data;
}

static thaw_evaluation *evaluate_small(void) {
    thaw_data *data = make_data(60, 30, 12);
    thaw_evaluation *done = NULL;
    assert_ok(
        thaw_evaluate(test_context, data, &(thaw_evaluate_options){.models = {ibcf, 1}}, &done));
    thaw_data_free(data);
    return done;
}

static void tables_outlive_the_data_and_the_evaluation(void **state) {
    static const char *const wanted[] = {"metrics",     "summary", "comparisons", "folds",
                                         "predictions", "lists",   "facts"};
    enum { TABLES = sizeof wanted / sizeof *wanted };
    thaw_evaluation *done = evaluate_small();
    thaw_table *tables[TABLES + 1];
    for (int at = 0; at < TABLES; at++) {
        assert_ok(thaw_evaluation_table(test_context, done, wanted[at], &tables[at]));
    }
    assert_fails(thaw_evaluation_table(test_context, done, "other", &tables[TABLES]),
                 THAW_BAD_ARGUMENT, "it has metrics");
    assert_ok(thaw_report_text(test_context, done, "a title", &tables[TABLES]));
    const char *page = thaw_table_text(tables[TABLES], 0, 0);
    assert_non_null(strstr(page, thaw_evaluation_verdict(done).at[0]));
    assert_non_null(strstr(page, "</html>"));
    thaw_evaluation_free(done);
    assert_string_equal(thaw_table_name(tables[1], 2), "all");
    for (int at = 0; at <= TABLES; at++) {
        assert_true(thaw_table_rows(tables[at]) > 0);
        thaw_table_free(tables[at]);
    }
}

static bool count_down(void *host, const char *stage, int64_t done, int64_t total) {
    int *left = host;
    return (*left)-- > 0;
}

static void cancelling_at_any_point_leaves_nothing(void **state) {
    thaw_data *data = make_data(40, 20, 6);
    thaw_evaluate_options comparing = {.models = {ibcf, 1}};
    thaw_tune_options searching = {.model = "ibcf", .trials = 3, .nested = 2};
    for (int is_tuning = 0; is_tuning < 2; is_tuning++) {
        thaw_status status = THAW_CANCELLED;
        for (int calls = 0; status == THAW_CANCELLED; calls += 1 + calls / 8) {
            int left = calls;
            thaw_context context = {.threads = 1, .progress = count_down, .host = &left};
            thaw_evaluation *done = NULL;
            thaw_tuning *tuned = NULL;
            status = is_tuning ? thaw_tune(&context, data, &searching, &tuned)
                               : thaw_evaluate(&context, data, &comparing, &done);
            assert_int_equal(status, left < 0 ? THAW_CANCELLED : THAW_OK);
            assert_int_equal(done || tuned, status == THAW_OK);
            thaw_evaluation_free(done);
            thaw_tuning_free(tuned);
        }
    }
    thaw_data_free(data);
}

/* Intervals of 3 to 4 around ratings of 1 to 5. */
static void predicted_intervals_are_marked(void **state) {
    SCRATCH(memory);
    thaw_evaluation *done = evaluate_small();
    const exam *pool = done->setting.exams[0];
    answers *given = done->models[0].answers[0];
    given->low = arena_allocate(test_context, &memory, pool->pair_count, sizeof(double));
    given->high = arena_allocate(test_context, &memory, pool->pair_count, sizeof(double));
    double inside = 0;
    for (int64_t at = 0; at < pool->pair_count; at++) {
        given->low[at] = 3;
        given->high[at] = 4;
        inside += fabs(done->setting.all.data.matrix.value[pool->pairs[at]] - 3.5) < 1;
    }
    scorecard card;
    assert_ok(scorecard_make(test_context, &memory, &done->setting, 0, done->models, 2, &card));
    assert_near(figures_of(&card, METRIC_INTERVAL_COVERAGE)[0].value,
                inside / (double)pool->pair_count, 1e-12);
    assert_near(figures_of(&card, METRIC_INTERVAL_WIDTH)[0].value, 1, 1e-12);
    assert_true(isnan(figures_of(&card, METRIC_INTERVAL_COVERAGE)[1].value));
    thaw_evaluation_free(done);
}

/* Stands where tuning would, to see exactly what the trainer is handed. */
static thaw_status inspect_training(void *chooser, thaw_context *context, const thaw_data *log,
                                    thaw_strings *settings) {
    const study *setting = chooser;
    int64_t trained = 0;
    for (int64_t pair = 0; pair < setting->all.count; pair++) {
        trained += setting->folds->role[pair] == ROLE_TRAINED;
    }
    assert_int_equal(log->count, trained);
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        int32_t known = 0;
        for (int32_t index = 0; index < count_of(&setting->all.data, side); index++) {
            bool is_handed = names_find(&log->ids[side], id_of(&setting->all, side, index)) >= 0;
            assert_int_not_equal(is_handed, setting->folds->is_new[side][index]);
            known += is_handed;
        }
        assert_int_equal(known, 40);
        assert_int_equal(log->attributes[side].values.count, known);
    }
    return FAIL(context, THAW_BAD_INPUT, "inspected");
}

static void training_is_told_nothing_of_newcomers(void **state) {
    SCRATCH(memory);
    thaw_data *data = make_data(50, 50, 20);
    for (int at = 0; at < 100; at++) {
        char id[16];
        snprintf(id, sizeof id, "%c%d", "ui"[at % 2], at / 2);
        assert_ok(thaw_data_add_attribute(test_context, data, at % 2, id, "colour", "red"));
    }
    study setting;
    relay link;
    assert_ok(study_prepare(test_context, &memory, data, &(thaw_protocol){0}, NULL, &setting));
    relay_open(&link, test_context, "");
    entrant spy = {.label = "spy", .choose = inspect_training, .chooser = &setting};
    assert_fails(sit_exams(&link, &memory, &setting, &spy), THAW_BAD_INPUT,
                 "cannot evaluate spy: inspected");
    thaw_data_free(data);
}

static long peak_kilobytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* A byte for each user and item would take 900 MB, and a bit 112 MB. */
static void memory_does_not_follow_users_times_items(void **state) {
#ifdef __SANITIZE_ADDRESS__
    skip(); /* it holds on to freed memory */
#endif
    enum { SIZE = 30000, MOST_KILOBYTES = 70000 };
    thaw_data *data = make_data(SIZE, SIZE, 5);
    thaw_evaluate_options options = {.models = {(const char *[]){"popular"}, 1},
                                     .no_baselines = true,
                                     .protocol.given = {(int64_t[]){1}, 1}};
    thaw_evaluation *done = NULL;
    long before = peak_kilobytes();
    assert_ok(thaw_evaluate(test_context, data, &options, &done));
    assert_in_range(peak_kilobytes() - before, 0, MOST_KILOBYTES);
    thaw_evaluation_free(done);
    thaw_data_free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_outlive_the_data_and_the_evaluation),
        cmocka_unit_test(cancelling_at_any_point_leaves_nothing),
        cmocka_unit_test(predicted_intervals_are_marked),
        cmocka_unit_test(training_is_told_nothing_of_newcomers),
        cmocka_unit_test(memory_does_not_follow_users_times_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
