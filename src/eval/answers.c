#include "eval/answers.h"

#include <time.h>

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool pass_on(void *host, const char *stage, int64_t done, int64_t total) {
    (void)stage;
    (void)done;
    (void)total;
    relay *link = host;
    if (report_progress(link->outer, link->stage, link->done, link->total) != THAW_OK) {
        return false;
    }
    link->is_late = link->deadline > 0 && seconds_now() > link->deadline;
    return !link->is_late;
}

static thaw_status fetch_for(thaw_context *inner, const char *name, const char **path) {
    thaw_context *outer = ((relay *)inner->host)->outer;
    thaw_status status = outer->fetch(outer, name, path);
    return status == THAW_OK ? status : FAIL(inner, status, "%s", outer->message);
}

void relay_open(relay *link, thaw_context *outer, const char *stage) {
    *link = (relay){.inner = {.threads = outer->threads,
                              .progress = pass_on,
                              .host = link,
                              .fetch = outer->fetch ? fetch_for : NULL},
                    .outer = outer,
                    .stage = stage};
}

static thaw_status advance(relay *link) {
    link->done++;
    return report_progress(&link->inner, link->stage, 0, 0);
}

static thaw_status copy_training(thaw_context *context, const source *all, const fold *part,
                                 thaw_data *log) {
    SCRATCH(scratch);
    bool *is_trained = NULL;
    bool *is_known[2] = {0};
    ALLOCATE(context, &scratch, is_trained, all->count);
    for (int64_t pair = 0; pair < all->count; pair++) {
        is_trained[pair] = part->role[pair] == ROLE_TRAINED;
    }
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        ALLOCATE(context, &scratch, is_known[side], count_of(&all->data, side));
        for (int32_t index = 0; index < count_of(&all->data, side); index++) {
            is_known[side][index] = !part->is_new[side][index];
        }
    }
    return source_copy(context, all, (excerpt){is_trained, {is_known[0], is_known[1]}}, log);
}

static thaw_status train(thaw_context *context, const source *all, const fold *part, entrant *model,
                         thaw_model **trained) {
    SCRATCH_LOG(log);
    thaw_train_options options = {
        .model = model->model, .settings = model->settings, .data = all->options};
    TRY(thaw_data_new(context, &log));
    TRY(copy_training(context, all, part, log));
    if (model->choose) {
        TRY(model->choose(model->chooser, context, log, &options.settings));
    }
    double start = seconds_now();
    TRY(thaw_train(context, log, &options, trained));
    model->train_seconds += seconds_now() - start;
    return THAW_OK;
}

/* What arrives at query time: the scenario's newcomers, their attributes, and what they reveal. */
static thaw_status copy_arrivals(const sitting *job, thaw_data *log) {
    SCRATCH(scratch);
    const source *all = &job->setting->all;
    bool *revealed = NULL;
    ALLOCATE(job->context, &scratch, revealed, all->count);
    for (int64_t pair = 0; pair < all->count; pair++) {
        revealed[pair] =
            job->part->role[pair] >= 0 && is_revealed(job->setting, job->which, job->part, pair);
    }
    excerpt arrivals = {revealed};
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        bool arrives = job->which->is_pool || job->which->is_new[side];
        arrivals.ids[side] = arrives ? job->part->is_new[side] : NULL;
    }
    return source_copy(job->context, all, arrivals, log);
}

static thaw_status ask(const sitting *job, answers *given) {
    if (job->setting->rules.asks_ratings) {
        TRY(ask_ratings(job, given));
    }
    return job->setting->rules.asks_lists ? ask_lists(job, given) : THAW_OK;
}

static thaw_status sit_exam(sitting job, const thaw_model *trained, answers *given) {
    SCRATCH_LOG(log);
    thaw_view *view = NULL;
    TRY(thaw_data_new(job.context, &log));
    TRY(copy_arrivals(&job, log));
    double start = seconds_now();
    TRY(thaw_view_open(job.context, trained, log, &view));
    job.view = view;
    thaw_status status = ask(&job, given);
    thaw_view_free(view);
    given->seconds = seconds_now() - start;
    return status;
}

/* Where a split has only one scenario, the pool has already asked its questions. */
static bool repeats_pool(const study *setting, int32_t index, int32_t number) {
    const exam *pool = &setting->exams[0][number];
    const exam *paper = &setting->exams[index][number];
    return index > 0 && setting->rules.levels.count == 1 && paper->catalogue == pool->catalogue &&
           paper->pair_count == pool->pair_count;
}

static thaw_status sit_scenarios(relay *link, arena *memory, const study *setting, int32_t number,
                                 const thaw_model *trained, entrant *model) {
    for (int32_t index = 0; index < setting->scenario_count; index++) {
        sitting job = {.context = &link->inner,
                       .memory = memory,
                       .setting = setting,
                       .which = &setting->scenarios[index],
                       .part = &setting->folds[number],
                       .paper = &setting->exams[index][number]};
        TRY(advance(link));
        if (repeats_pool(setting, index, number)) {
            model->answers[index][number] = model->answers[0][number];
        } else if (job.paper->count > 0) {
            TRY(sit_exam(job, trained, &model->answers[index][number]));
        }
    }
    link->done++;
    return THAW_OK;
}

static void release_table(thaw_table **table) {
    thaw_table_free(*table);
}

static thaw_status keep_curves(thaw_context *context, arena *memory, const thaw_model *trained,
                               entrant *model) {
    __attribute__((cleanup(release_table))) thaw_table *table = NULL;
    TRY(thaw_model_curves(context, trained, &table));
    model->curve_rows = thaw_table_rows(table);
    ALLOCATE(context, memory, model->curves, model->curve_rows);
    for (int64_t row = 0; row < model->curve_rows; row++) {
        model->curves[row][0].text = model->label;
        for (int column = 0; column < CURVE_CELLS - 1; column++) {
            const char *text = thaw_table_text(table, row, column);
            char *copy = NULL;
            TRY(arena_print(context, memory, &copy, "%s", text ? text : ""));
            model->curves[row][column + 1] = (cell){copy, thaw_table_number(table, row, column)};
        }
    }
    return THAW_OK;
}

static thaw_status sit_folds(relay *link, arena *memory, const study *setting, entrant *model) {
    thaw_context *context = &link->inner;
    context->device = model->stays_on_cpu ? THAW_ON_CPU : link->outer->device;
    ALLOCATE(context, memory, model->answers, setting->scenario_count);
    for (int32_t index = 0; index < setting->scenario_count; index++) {
        ALLOCATE(context, memory, model->answers[index], setting->rules.folds);
    }
    for (int32_t number = 0; number < setting->rules.folds; number++) {
        thaw_model *trained = NULL;
        TRY(train(context, &setting->all, &setting->folds[number], model, &trained));
        thaw_status status = sit_scenarios(link, memory, setting, number, trained, model);
        if (status == THAW_OK && number == 0) {
            status = keep_curves(context, memory, trained, model);
        }
        thaw_model_free(trained);
        TRY(status);
    }
    return THAW_OK;
}

thaw_status sit_exams(relay *link, arena *memory, const study *setting, entrant *model) {
    thaw_status status = sit_folds(link, memory, setting, model);
    if (status == THAW_CANCELLED) {
        return FAIL(link->outer, status, "%s", link->inner.message);
    }
    if (status != THAW_OK) {
        return FAIL(link->outer, status, "cannot evaluate %s: %s", model->label,
                    link->inner.message);
    }
    return THAW_OK;
}
