/* Fails each of our allocations in turn: the call must say so, and give back all that it took.
 *
 * They all go through the arena, and the linker sends its calloc, realloc and free here. */
#include "support/check.h"
#include "support/job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long countdown; /* the allocation that takes this to 0 fails */
static void *blocks[1 << 16];
static long live;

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
    return --countdown == 0 ? NULL : remember(__real_calloc(count, size));
}

/* What a compiler makes of realloc(NULL, size). */
void *__wrap_malloc(size_t size) {
    return __wrap_calloc(1, size);
}

void *__wrap_realloc(void *old, size_t size) {
    if (--countdown == 0) {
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
    bool is_sampled; /* a network is too slow to fail each allocation in turn */
} job;

static void fail_each(thaw_status (*step)(void)) {
    for (long doomed = 1;; doomed += 1 + (job.is_sampled ? doomed / 8 : 0)) {
        long before = live;
        context.message[0] = '\0';
        countdown = doomed;
        thaw_status status = step();
        bool has_failed = countdown <= 0;
        countdown = 0;
        if (status != (has_failed ? THAW_NO_MEMORY : THAW_OK) || live != before ||
            (has_failed && !strstr(context.message, "out of memory"))) {
            fail_msg("%s, allocation %ld: status %d, %ld blocks lost: %s", job.training.model,
                     doomed, status, live - before, context.message);
        }
        if (!has_failed) {
            assert_true(doomed > 1);
            return;
        }
    }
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

static void reading(void **state) {
    static const char *const files[] = {
        "user;item;rating;date\nZo\xEB;\"x\";1.234;01/02/2024\nb;y;2,5;13/02/2024\n",
        "{\"user\": \"a\", \"item\": \"x\", \"tags\": [\"p\", \"q\"]}\n",
        "user\titem\trating\n1\ta\tx\t4\n2\tb\ty\t5\n", "user,x,y\na,99,4\nb,1,2\n"};
    job.training.model = "reading";
    fail_each(make_data);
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
    return job_query(&context, job.model, job.view, job.query);
}

static void every_model(void **state) {
    if (!getenv("THAW_SLOW_TESTS")) {
        skip();
    }
    for (int is_rated = 0; is_rated < 2; is_rated++) {
        assert_ok(job_data(&context, is_rated, &job.data));
        for (const model_kind *const *kind = registry; *kind; kind++) {
            job.training = (thaw_train_options){(*kind)->name, job_settings(*kind)};
            job.is_sampled = (*kind)->curves != NULL;
            fail_each(train);
            assert_ok(thaw_train(&context, job.data, &job.training, &job.model));
            fail_each(save);
            fail_each(load);
            fail_each(open_view);
            assert_ok(job_view(&context, job.model, &job.view));
            for (job.query = 0; job.query < JOB_QUERIES; job.query++) {
                fail_each(query);
            }
            thaw_view_free(job.view);
            thaw_model_free(job.model);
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

static void similarity_and_evaluation(void **state) {
    job.training.model = "evaluation";
    job.is_sampled = false;
    assert_ok(job_data(&context, true, &job.data));
    fail_each(compare);
    fail_each(evaluate);
    assert_ok(thaw_evaluate(&context, job.data, &contest, &job.evaluation));
    fail_each(report);
    thaw_evaluation_free(job.evaluation);
    thaw_data_free(job.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(reading), cmocka_unit_test(every_model),
                                       cmocka_unit_test(similarity_and_evaluation)};
    close(mkstemp(path));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}
