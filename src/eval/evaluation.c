#include "eval/evaluation.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "model/kind.h"

#include <string.h>

/* Every comparison shows the baselines, which have no work for a GPU. */
static thaw_status check_entrant(thaw_context *context, entrant *model) {
    const model_kind *kind = NULL;
    TRY(find_kind(context, model->model, &kind));
    model->stays_on_cpu = kind->is_baseline;
    thaw_device chosen = context->device;
    context->device = model->stays_on_cpu ? THAW_ON_CPU : chosen;
    thaw_status status = thaw_train_check(
        context, &(thaw_train_options){.model = model->model, .settings = model->settings});
    context->device = chosen;
    return status;
}

/* NAME[:KEY=VALUE,...] */
static thaw_status read_spec(thaw_context *context, arena *memory, const char *spec,
                             entrant *model) {
    char *label = NULL;
    char *rest = NULL;
    const char **settings = NULL;
    TRY(arena_print(context, memory, &label, "%s", spec));
    TRY(arena_print(context, memory, &rest, "%s", spec));
    ALLOCATE(context, memory, settings, (int64_t)strlen(spec));
    *model = (entrant){.label = label, .model = strsep(&rest, ":"), .settings.at = settings};
    while (rest) {
        settings[model->settings.count++] = strsep(&rest, ",");
    }
    return check_entrant(context, model);
}

static thaw_status enter(thaw_context *context, thaw_evaluation *made, const char *spec) {
    for (int32_t at = 0; at < made->count; at++) {
        if (strcmp(made->models[at].label, spec) == 0) {
            return THAW_OK;
        }
    }
    RESERVE(context, &made->memory, made->models, made->count + 1);
    return read_spec(context, &made->memory, spec, &made->models[made->count++]);
}

static thaw_status enter_models(thaw_context *context, const thaw_evaluate_options *options,
                                thaw_evaluation *made) {
    if (options->models.count == 0) {
        TRY(enter(context, made, registry[0]->name));
    }
    for (int64_t at = 0; at < options->models.count; at++) {
        TRY(enter(context, made, options->models.at[at]));
    }
    for (const model_kind *const *kind = registry; *kind && !options->no_baselines; kind++) {
        TRY((*kind)->is_baseline ? enter(context, made, (*kind)->name) : THAW_OK);
    }
    return thaw_device_check(context);
}

thaw_status thaw_evaluate_check(thaw_context *context, const thaw_evaluate_options *options) {
    thaw_evaluation trial = {0};
    thaw_status status = enter_models(context, options, &trial);
    if (status == THAW_OK) {
        status = plan_read(context, &trial.memory, &options->protocol, &trial.setting.rules);
    }
    arena_free(&trial.memory);
    return status;
}

/* The answers are kept until every model has sat, so that they can be paired. */
static thaw_status check_room(thaw_context *context, const thaw_evaluation *made) {
    const study *setting = &made->setting;
    double bytes = 0;
    for (int32_t index = 0; index < setting->scenario_count; index++) {
        for (int32_t number = 0; number < setting->rules.folds; number++) {
            const exam *paper = &setting->exams[index][number];
            bytes += (double)paper->pair_count * sizeof(double) * setting->rules.asks_ratings;
            bytes += (double)paper->count * setting->longest * sizeof(listed_item);
        }
    }
    return require_memory(context, bytes * made->count, "keeping every model's answers");
}

typedef struct scoring {
    thaw_evaluation *made;
    arena *memories; /* one for each scenario, as threads cannot share one */
} scoring;

static thaw_status score_range(void *shared, worker *self, int64_t first, int64_t end) {
    const scoring *job = shared;
    const thaw_evaluation *made = job->made;
    for (int32_t index = (int32_t)first; index < end; index++) {
        TRY(scorecard_make(self->context, &job->memories[index], &made->setting, index,
                           made->models, made->count, &made->cards[index]));
    }
    return THAW_OK;
}

static thaw_status score_scenarios(thaw_context *context, thaw_evaluation *made) {
    int32_t count = made->setting.scenario_count;
    scoring job = {made};
    ALLOCATE(context, &made->memory, made->cards, count);
    ALLOCATE(context, &made->memory, job.memories, count);
    thaw_status status = parallel_run(
        context,
        &(parallel_loop){.stage = "Scoring", .count = count, .shared = &job, .body = score_range});
    for (int32_t index = 0; index < count; index++) {
        arena_adopt(&made->memory, &job.memories[index]);
    }
    return status;
}

static thaw_status evaluate(thaw_context *context, const thaw_data *data,
                            const thaw_evaluate_options *options, thaw_evaluation *made) {
    TRY(enter_models(context, options, made));
    TRY(study_prepare(context, &made->memory, data, &options->protocol, NULL, &made->setting));
    TRY(check_room(context, made));
    relay link;
    relay_open(&link, context, NULL);
    link.total = exam_steps(&made->setting) * made->count;
    for (entrant *model = made->models; model < made->models + made->count; model++) {
        char *stage = NULL;
        TRY(arena_print(context, &made->memory, &stage, "Evaluating %s", model->model));
        link.stage = stage;
        TRY(sit_exams(&link, &made->memory, &made->setting, model));
    }
    TRY(score_scenarios(context, made));
    return write_verdict(context, made);
}

thaw_status thaw_evaluate(thaw_context *context, const thaw_data *data,
                          const thaw_evaluate_options *options, thaw_evaluation **evaluation) {
    static const thaw_evaluate_options defaults = {0};
    SCRATCH(memory);
    *evaluation = NULL;
    ALLOCATE(context, &memory, *evaluation, 1);
    arena_adopt(&(*evaluation)->memory, &memory);
    thaw_status status = evaluate(context, data, options ? options : &defaults, *evaluation);
    if (status != THAW_OK) {
        thaw_evaluation_free(*evaluation);
        *evaluation = NULL;
    }
    return status;
}

void thaw_evaluation_free(thaw_evaluation *evaluation) {
    if (evaluation) {
        arena_free(&evaluation->memory);
    }
}

thaw_strings thaw_evaluation_verdict(const thaw_evaluation *evaluation) {
    return (thaw_strings){evaluation->sentences, evaluation->sentence_count};
}

thaw_status thaw_evaluation_table(thaw_context *context, const thaw_evaluation *evaluation,
                                  const char *name, thaw_table **table) {
    static const struct {
        const char *name;
        table_maker *make;
    } tables[] = {{"metrics", tabulate_metrics},         {"summary", tabulate_summary},
                  {"comparisons", tabulate_comparisons}, {"folds", tabulate_folds},
                  {"predictions", tabulate_predictions}, {"lists", tabulate_lists},
                  {"curves", tabulate_curves},           {"facts", tabulate_facts}};
    SCRATCH(memory);
    thaw_table *made = NULL;
    *table = NULL;
    for (int at = 0; at < COUNT_OF(tables); at++) {
        if (strcmp(tables[at].name, name) == 0) {
            TRY(tables[at].make(context, &memory, evaluation, &made));
            *table = table_finish(made);
            return THAW_OK;
        }
    }
    set_message(context, "an evaluation has no table '%s'; it has", name);
    for (int at = 0; at < COUNT_OF(tables); at++) {
        set_message(context, "%s%s %s", context->message, at ? "," : "", tables[at].name);
    }
    return THAW_BAD_ARGUMENT;
}
