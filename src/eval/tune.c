/* Tuning: a search on validation data, and on request a test of it on data that it never saw. */
#include "data/table.h"
#include "eval/trials.h"

#include <math.h>
#include <string.h>

static const double USUAL_SECONDS = 60;

struct thaw_tuning {
    arena memory;
    thaw_strings settings;
    thaw_table *trials;
    int32_t sentence_count;
    const char *sentences[2];
};

/* Finds the metric among those of a plan whose one length is the metric's. */
static thaw_status read_metric(thaw_context *context, const char *name, search_goal *goal) {
    SCRATCH(scratch);
    const char *mark = strchr(name, '@');
    double length = 0;
    goal->length =
        mark && parse_number(mark + 1, &length) ? (int64_t)CLAMP(length, 0, INT32_MAX) : 1;
    goal->validation.lengths = (thaw_integers){&goal->length, 1};
    goal->validation.task = mark ? "lists" : "ratings";
    plan rules;
    TRY(plan_read(context, &scratch, &goal->validation, &rules));
    set_message(context, "cannot tune for '%s'; choose from", name);
    for (goal->metric = 0; goal->metric < metric_count(&rules); goal->metric++) {
        const metric_kind *kind = kind_of_metric(goal->metric);
        if (kind->direction && strcmp(metric_name(&rules, goal->metric).text, name) == 0) {
            return THAW_OK;
        }
        if (kind->direction) {
            set_message(context, "%s%s %s%s", context->message, goal->metric ? "," : "", kind->name,
                        goal->metric < PLAIN_METRICS ? "" : "@N");
        }
    }
    return THAW_BAD_ARGUMENT;
}

/* The protocol on which the search is tested, if either `nested` or a test file asks for one. */
static thaw_protocol outer_protocol(const search_goal *goal) {
    thaw_protocol outer = goal->validation;
    outer.folds = goal->asked->nested;
    if (goal->asked->protocol.test) {
        outer = (thaw_protocol){.test = goal->asked->protocol.test,
                                .liked = outer.liked,
                                .task = outer.task,
                                .lengths = outer.lengths,
                                .every_user = outer.every_user,
                                .data = outer.data};
    }
    return outer;
}

/* The goal must not move afterwards. */
static thaw_status read_goal(thaw_context *context, const thaw_tune_options *asked,
                             search_goal *goal) {
    SCRATCH(scratch);
    TRY(thaw_train_check(
        context, &(thaw_train_options){.model = asked->model, .settings = asked->settings}));
    if (!(asked->seconds >= 0) || asked->trials < 0 || asked->trials > INT32_MAX) {
        return FAIL(context, THAW_BAD_ARGUMENT, "the budget of time or of trials is out of range");
    }
    if (asked->nested && asked->protocol.test) {
        return FAIL(context, THAW_BAD_ARGUMENT, "give a test file or outer folds, not both");
    }
    if (asked->protocol.task || asked->protocol.lengths.count) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "in tuning, the metric sets the task and the length");
    }
    double seconds = asked->seconds > 0 || asked->trials ? asked->seconds : USUAL_SECONDS;
    *goal = (search_goal){.asked = asked,
                          .validation = asked->protocol,
                          .scenario = asked->scenario ? asked->scenario : "all",
                          .seconds = seconds / ((double)asked->nested + 1)};
    goal->validation.test = NULL;
    TRY(read_metric(context, asked->metric ? asked->metric : "ndcg@10", goal));
    thaw_protocol outer = outer_protocol(goal);
    return plan_read(context, &scratch, &outer, &(plan){0});
}

thaw_status thaw_tune_check(thaw_context *context, const thaw_tune_options *options) {
    return read_goal(context, options, &(search_goal){0});
}

typedef struct inner_search {
    search_goal goal;
    arena *memory;
} inner_search;

static thaw_status choose_within(void *chooser, thaw_context *context, const thaw_data *log,
                                 thaw_strings *settings) {
    const inner_search *inner = chooser;
    search_result found;
    TRY(run_trials(context, inner->memory, log, &inner->goal, &found));
    *settings = found.trials[found.best].tried.settings;
    return THAW_OK;
}

/* With outer folds, each one's training data gets a search of its own. */
static thaw_status test_search(thaw_context *context, const study *outer, const search_goal *goal,
                               const search_result *found, contest *outcome) {
    SCRATCH(scratch);
    proposal chosen = found->trials[found->best].tried;
    proposal defaults = found->trials[0].tried;
    inner_search inner = {*goal, &scratch};
    /* Those who meet a condition are all in the outer test. */
    inner.goal.validation.new_users = NULL;
    inner.goal.validation.new_items = NULL;
    entrant pair[] = {{chosen.spec, goal->asked->model, chosen.settings},
                      {defaults.spec, goal->asked->model, defaults.settings}};
    if (goal->asked->nested) {
        pair[0] = pair[1];
        pair[0].choose = choose_within;
        pair[0].chooser = &inner;
    }
    relay link;
    relay_open(&link, context, "Testing the search");
    link.total = COUNT_OF(pair) * exam_steps(outer);
    TRY(sit_exams(&link, &scratch, outer, &pair[0]));
    TRY(sit_exams(&link, &scratch, outer, &pair[1]));
    return hold_contest(context, outer, pair, goal->metric, outcome);
}

static metric_label goal_name(const search_goal *goal) {
    return metric_name(&(plan){.lengths = {1, {(int32_t)goal->length}}}, goal->metric);
}

static thaw_status say_contest(thaw_context *context, thaw_tuning *made, const search_goal *goal,
                               const char *opening, contest outcome) {
    int direction = kind_of_metric(goal->metric)->direction;
    bool is_better = direction * (outcome.chosen - outcome.defaults) > 0;
    const char *judgement = !outcome.is_distinct ? "the two cannot be told apart"
                            : is_better          ? "tuning is clearly better"
                                                 : "the defaults are clearly better";
    char *text = NULL;
    if (isnan(outcome.chosen) || isnan(outcome.defaults)) {
        TRY(arena_print(context, &made->memory, &text, "%s %s is undefined.", opening,
                        goal_name(goal).text));
    } else {
        TRY(arena_print(context, &made->memory, &text,
                        "%s %s is %.4f tuned and %.4f by default: %s.", opening,
                        goal_name(goal).text, outcome.chosen, outcome.defaults, judgement));
    }
    made->sentences[made->sentence_count++] = text;
    return THAW_OK;
}

static thaw_status say_search(thaw_context *context, thaw_tuning *made, const search_goal *goal,
                              const search_result *found) {
    char *text = NULL;
    long long others = found->count - 1;
    if (found->best > 0) {
        TRY(arena_print(context, &made->memory, &text,
                        "On the validation data, which flatters the best of %lld trials,",
                        others + 1));
        return say_contest(context, made, goal, text, found->outcome);
    }
    const char *finding = !found->has_options ? "There is nothing to tune in"
                          : others == 0       ? "The budget allowed only one trial, of"
                                              : "No other trial beat the defaults of";
    TRY(arena_print(context, &made->memory, &text, "%s %s, whose %s is %.4f.", finding,
                    found->trials[0].tried.spec, goal_name(goal).text, found->outcome.defaults));
    made->sentences[made->sentence_count++] = text;
    return THAW_OK;
}

static thaw_status tabulate(thaw_context *context, thaw_tuning *made, const search_goal *goal,
                            const search_result *found) {
    static const heading headings[] = {
        {"trial", THAW_INTEGER}, {"model"},          {"metric"},
        {"value", THAW_REAL},    {"low", THAW_REAL}, {"high", THAW_REAL},
        {"seconds", THAW_REAL},  {"chosen"}};
    metric_label name = goal_name(goal);
    TRY(table_begin(context, &made->memory, headings, COUNT_OF(headings), &made->trials));
    for (int64_t at = 0; at < found->count; at++) {
        trial one = found->trials[at];
        const cell row[] = {{.number = (double)at + 1},
                            {one.tried.spec},
                            {name.text},
                            {.number = one.value},
                            {.number = one.low},
                            {.number = one.high},
                            {.number = one.seconds},
                            {at == found->best ? "yes" : "no"}};
        TRY(table_add_row(context, made->trials, row));
    }
    return THAW_OK;
}

static thaw_status tune(thaw_context *context, const thaw_data *data,
                        const thaw_tune_options *options, thaw_tuning *made) {
    SCRATCH(scratch);
    search_goal goal;
    search_result found;
    study outer;
    bool is_tested = options->nested || options->protocol.test;
    TRY(read_goal(context, options, &goal));
    thaw_protocol protocol = outer_protocol(&goal);
    if (is_tested) { /* first, so that a mistake shows before the budget is spent */
        TRY(study_prepare(context, &scratch, data, &protocol, goal.scenario, &outer));
    }
    TRY(run_trials(context, &made->memory, data, &goal, &found));
    made->settings = found.trials[found.best].tried.settings;
    TRY(tabulate(context, made, &goal, &found));
    TRY(say_search(context, made, &goal, &found));
    if (!is_tested || !found.has_options) {
        return THAW_OK;
    }
    contest outcome;
    TRY(test_search(context, &outer, &goal, &found, &outcome));
    return say_contest(context, made, &goal,
                       options->nested ? "On outer folds, each with a search of its own,"
                                       : "On the test data,",
                       outcome);
}

thaw_status thaw_tune(thaw_context *context, const thaw_data *data,
                      const thaw_tune_options *options, thaw_tuning **tuning) {
    static const thaw_tune_options defaults = {0};
    SCRATCH(memory);
    *tuning = NULL;
    ALLOCATE(context, &memory, *tuning, 1);
    arena_adopt(&(*tuning)->memory, &memory);
    thaw_status status = tune(context, data, options ? options : &defaults, *tuning);
    if (status != THAW_OK) {
        thaw_tuning_free(*tuning);
        *tuning = NULL;
    }
    return status;
}

thaw_strings thaw_tuning_settings(const thaw_tuning *tuning) {
    return tuning->settings;
}

thaw_strings thaw_tuning_verdict(const thaw_tuning *tuning) {
    return (thaw_strings){tuning->sentences, tuning->sentence_count};
}

const thaw_table *thaw_tuning_trials(const thaw_tuning *tuning) {
    return tuning->trials;
}

void thaw_tuning_free(thaw_tuning *tuning) {
    if (tuning) {
        arena_free(&tuning->memory);
    }
}
