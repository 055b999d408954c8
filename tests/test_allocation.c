/* Fails each of our allocations in turn: the call must say so, and give back all that it took.
 *
 * They all go through the arena, and the linker sends its calloc, realloc and free here. Of
 * the long steps' allocations a seeded sample is failed, or all if THAW_SLOW_TESTS is set. */
#include "base/random.h"
#include "query/view.h"
#include "support/check.h"
#include "support/job.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 120 };

static long countdown; /* the allocation that takes this to 0 fails */
static void *blocks[1 << 16];
static long live;

/* A long step is not begun again for each allocation: a child process meets the failure, while its
 * parent goes on to the next. */
static struct {
    bool is_on;
    bool is_child;
    int one_in; /* how many allocations there are to each that is failed */
    random_stream stream;
    long tried;
    long faults;
} forking;

static bool is_doomed(void) {
    if (!forking.is_on || random_below(&forking.stream, forking.one_in) > 0) {
        return --countdown == 0;
    }
    forking.tried++;
    pid_t child = fork();
    if (child == 0) {
        forking.is_on = false;
        forking.is_child = true;
        alarm(PATIENCE_SECONDS);
        return true;
    }
    int outcome = 0;
    forking.faults += waitpid(child, &outcome, 0) != child || outcome != 0;
    return false;
}

static void *remember(void *block) {
    blocks[live] = block;
    live += block != NULL;
    return block;
}

/* Some blocks that we free are the C library's own. */
static void forget(const void *block) {
    for (long at = live - 1; at >= 0; at--) {
        if (blocks[at] == block) {
            blocks[at] = blocks[--live];
            return;
        }
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(malloc) __wrap_malloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;
__typeof__(free) __real_free, __wrap_free;

void *__wrap_calloc(size_t count, size_t size) {
    return is_doomed() ? NULL : remember(__real_calloc(count, size));
}

/* What a compiler makes of realloc(NULL, size). */
void *__wrap_malloc(size_t size) {
    return __wrap_calloc(1, size);
}

void *__wrap_realloc(void *old, size_t size) {
    if (is_doomed()) {
        return NULL;
    }
    forget(old);
    return remember(__real_realloc(old, size));
}

void __wrap_free(void *block) {
    forget(block);
    __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static thaw_context context = {.threads = 1};
static char path[] = "/tmp/thaw-allocation-XXXXXX";

/* What the step under test works on. */
static struct {
    const thaw_read_options *reading;
    thaw_data *data;
    thaw_train_options training;
    thaw_model *model;
    thaw_view *view;
    thaw_evaluation *evaluation;
    int query;
} job;

/* Whether a step that met a failure said so, and left only the blocks that were there before it. */
static bool has_coped(thaw_status status, long before, long allocation) {
    if (status == THAW_NO_MEMORY && live == before && strstr(context.message, "out of memory")) {
        return true;
    }
    print_error("%s, allocation %ld: status %d, %ld blocks lost: %s\n", job.training.model,
                allocation, status, live - before, context.message);
    return false;
}

static void fail_each(thaw_status (*step)(void)) {
    for (long doomed = 1;; doomed++) {
        long before = live;
        context.message[0] = '\0';
        countdown = doomed;
        thaw_status status = step();
        bool has_failed = countdown <= 0;
        countdown = 0;
        if (!has_failed) {
            assert_ok(status);
            assert_int_equal(live, before);
            assert_true(doomed > 1);
            return;
        }
        assert_true(has_coped(status, before, doomed));
    }
}

/* Not for a step that reads or writes a file in order, whose position a child would share. */
static void fail_in_children(thaw_status (*step)(void)) {
    long before = live;
    context.message[0] = '\0';
    forking.faults = 0;
    forking.is_on = true;
    thaw_status status = step();
    forking.is_on = false;
    if (forking.is_child) {
        _exit(!has_coped(status, before, forking.tried));
    }
    assert_ok(status);
    assert_int_equal(live, before);
    assert_int_equal(forking.faults, 0);
}

static thaw_status make_data(void) {
    thaw_data *data = NULL;
    thaw_status status = job_data(&context, true, &data);
    thaw_data_free(data);
    return status;
}

static thaw_status read_file(void) {
    thaw_data *data = NULL;
    thaw_table *table = NULL;
    TRY(thaw_data_new(&context, &data));
    thaw_status status =
        job.query == 0   ? thaw_data_read_events(&context, data, path, job.reading)
        : job.query == 1 ? thaw_data_read_attributes(&context, data, THAW_ITEMS, path, job.reading)
        : job.query == 2 ? thaw_read_ids(&context, path, job.reading, &table)
                         : thaw_read_pairs(&context, path, job.reading, &table);
    thaw_table_free(table);
    thaw_data_free(data);
    return status;
}

static thaw_status train_consuming(void) {
    thaw_data *data = NULL;
    thaw_model *model = NULL;
    thaw_status status = job_data(&context, true, &data);
    if (status != THAW_OK) {
        thaw_data_free(data);
        return status;
    }
    status = thaw_train_consuming(&context, data, &(thaw_train_options){"bias"}, &model);
    thaw_model_free(model);
    return status;
}

static void reading(void **state) {
    static const char *const files[] = {
        "user;item;rating;date\nZo\xEB;\"x\";1.234;01/02/2024\nb;y;2,5;13/02/2024\n",
        "{\"user\": \"a\", \"item\": \"x\", \"tags\": [\"p\", \"q\"]}\n",
        "user\titem\trating\n1\ta\tx\t4\n2\tb\ty\t5\n", "user,x,y\na,99,4\nb,1,2\n"};
    job.training.model = "reading";
    fail_each(make_data);
    fail_each(train_consuming);
    for (int at = 0; at < COUNT_OF(files); at++) {
        FILE *file = fopen(path, "we");
        fputs(files[at], file);
        fclose(file);
        job.reading = &(thaw_read_options){.unrated = "99"};
        for (job.query = 0; job.query < 4; job.query++) {
            fail_each(read_file);
        }
    }
}

static thaw_status train(void) {
    thaw_model *model = NULL;
    thaw_status status = thaw_train(&context, job.data, &job.training, &model);
    thaw_model_free(model);
    return status;
}

static thaw_status save(void) {
    return thaw_model_save(&context, job.model, path);
}

static thaw_status load(void) {
    thaw_model *model = NULL;
    thaw_status status = thaw_model_load(&context, path, &model);
    thaw_model_free(model);
    return status;
}

static thaw_status open_view(void) {
    thaw_view *view = NULL;
    thaw_status status = job_view(&context, job.model, &view);
    thaw_view_free(view);
    return status;
}

static thaw_status query(void) {
    thaw_status status = job_query(&context, job.model, job.view, job.query);
    cache_drop_histories(job.model->cache);
    verdicts_drop(job.view->on_items);
    return status;
}

static thaw_status copy_model(void) {
    static char bytes[1 << 22];
    int64_t size = 0;
    thaw_model *model = NULL;
    TRY(thaw_model_to_bytes(&context, job.model, bytes, sizeof bytes, &size));
    thaw_status status = thaw_model_from_bytes(&context, bytes, size, &model);
    thaw_model_free(model);
    return status;
}

static thaw_status list_clusters(void) {
    thaw_table *table = NULL;
    thaw_status status = thaw_clusters(&context, job.model, &table);
    thaw_table_free(table);
    return status;
}

static thaw_status report_clusters(void) {
    return thaw_clusters_report_save(&context, job.model, NULL, path);
}

static void try_model(void) {
    long before = forking.tried;
    fail_in_children(train);
    assert_ok(thaw_train(&context, job.data, &job.training, &job.model));
    fail_each(save);
    fail_in_children(load);
    fail_in_children(copy_model);
    if (strcmp(job.training.model, "csrnet") == 0) {
        fail_in_children(list_clusters);
        fail_each(report_clusters);
    }
    fail_in_children(open_view);
    assert_ok(job_view(&context, job.model, &job.view));
    for (job.query = 0; job.query < JOB_QUERIES; job.query++) {
        fail_in_children(query);
    }
    assert_true(forking.tried > before);
    thaw_view_free(job.view);
    thaw_model_free(job.model);
}

static void every_model(void **state) {
    for (int is_rated = 0; is_rated < 2; is_rated++) {
        assert_ok(job_data(&context, is_rated, &job.data));
        for (const model_kind *const *kind = registry; *kind; kind++) {
            job.training = (thaw_train_options){(*kind)->name, job_settings(*kind)};
            try_model();
        }
        thaw_data_free(job.data);
    }
}

static thaw_status compare(void) {
    thaw_table *table = NULL;
    thaw_status status =
        thaw_similarity(&context, job.data, &(thaw_similarity_request){.top = 2}, &table);
    thaw_table_free(table);
    return status;
}

static const thaw_evaluate_options contest = {
    .models = {(const char *[]){"bias", "popular"}, 2},
    .no_baselines = true,
    .protocol = {.given = {(int64_t[]){1}, 1}, .lengths = {(int64_t[]){3}, 1}}};

static thaw_status evaluate(void) {
    thaw_evaluation *evaluation = NULL;
    thaw_status status = thaw_evaluate(&context, job.data, &contest, &evaluation);
    thaw_evaluation_free(evaluation);
    return status;
}

static thaw_status report(void) {
    thaw_table *page = NULL;
    thaw_status status = thaw_report_text(&context, job.evaluation, NULL, &page);
    thaw_table_free(page);
    return status;
}

static thaw_status tune(void) {
    thaw_tuning *tuning = NULL;
    thaw_tune_options options = {"bias", .trials = 2, .nested = 2};
    thaw_status status = thaw_tune(&context, job.data, &options, &tuning);
    thaw_tuning_free(tuning);
    return status;
}

static void similarity_and_evaluation(void **state) {
    job.training.model = "evaluation";
    assert_ok(job_data(&context, true, &job.data));
    fail_each(compare);
    fail_in_children(evaluate);
    fail_in_children(tune);
    assert_ok(thaw_evaluate(&context, job.data, &contest, &job.evaluation));
    fail_each(report);
    thaw_evaluation_free(job.evaluation);
    thaw_data_free(job.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(reading), cmocka_unit_test(every_model),
                                       cmocka_unit_test(similarity_and_evaluation)};
    forking.stream = random_open(0, 0);
    forking.one_in = getenv("THAW_SLOW_TESTS") ? 1 : 40;
    close(mkstemp(path));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    print_message("Children met %ld failed allocations.\n", forking.tried);
    unlink(path);
    return failures;
}
