#include "model/auto/auto.h"

#include "data/share.h"
#include "model/auto/rehearsal.h"

enum {
    LEAST_CASES = 100,            /* to calibrate an interval on */
    MOST_REHEARSED = 5 * 1000000, /* events */
};

/* A random rehearsal weakens the known items, by hiding events, but not the new ones. Uncorrected,
 * new items take half of a list and make it worse. */
static const float NEW_ITEM_ODDS = 0.5F;

/* The blend for lists before anything is learned, which very small data stays near. */
static const float starting_weights[SIGNALS] = {
    [SIGNAL_LIKERS] = 0.5F,  [SIGNAL_UNTRAINED] = -0.5F, [SIGNAL_APPEAL_LOG] = 0.1F,
    [SIGNAL_TASTE] = 1,      [SIGNAL_EASE] = 0.6F,       [SIGNAL_EASE_OPINION] = 0.2F,
    [SIGNAL_FACTORS] = 0.8F, [SIGNAL_NEIGHBOURS] = 0.2F, [SIGNAL_CONTENT] = 0.2F};

static const option options[] = {
    {"validate", OPTION_CHOICE, offsetof(auto_model, validate), "auto",
     "Learn the blend on random or on the latest events; auto: the latest, for events with times",
     .choices = (const char *const[]){"auto", "random", "time", NULL}},
    {"rehearsals",
     OPTION_INTEGER,
     offsetof(auto_model, rehearsals),
     "0",
     "How many times newcomers are simulated; 0: more for smaller data",
     {0, HIDDEN_ONE_IN}},
    {"members", OPTION_CHOICE, offsetof(auto_model, choice), "auto",
     "light: mf for bayes, and no neighbours; auto: light beyond 25 million events",
     .choices = (const char *const[]){"auto", "full", "light", NULL}},
    {"affinity", OPTION_FLAG, offsetof(auto_model, affinity), "no",
     "Add the affinity of CSRNet's clusters as a member"},
    {"csrnet", OPTION_TEXT, offsetof(auto_model, csrnet), "no",
     "Add CSRNet as a member: no, yes, or its settings separated by spaces"},
    {"checkpoint", OPTION_WORK_FILE, offsetof(auto_model, checkpoint), "",
     "Save the factors after each sweep, and resume, in this name with .habits and .tastes added"},
    {0},
};

/* Times order the events only if most have one and few share it. */
static thaw_status choose_validation(const training *job, auto_model *model) {
    SCRATCH(scratch);
    timeline line = {0};
    if (model->validate == VALIDATE_AT_RANDOM ||
        (model->validate == VALIDATE_AS_SUITS && has_ratings(job->data))) {
        return THAW_OK;
    }
    TRY(timeline_open(job->context, &scratch, job->data, &line));
    model->is_by_time =
        2 * line.count > line.sampled && time_at_share(&line, 0.5) < time_at_share(&line, 0.9);
    if (model->validate == VALIDATE_BY_TIME && !model->is_by_time) {
        return FAIL(job->context, THAW_BAD_INPUT,
                    "validate=time needs events with differing times");
    }
    return THAW_OK;
}

static int32_t count_rehearsals(const dataset *data, const auto_model *model) {
    if (model->rehearsals > 0 || model->fitted.csrnet.has_network) {
        return MAX(model->rehearsals, 1);
    }
    double rows = (double)count_of(data, THAW_USERS) + count_of(data, THAW_ITEMS);
    return (int32_t)CLAMP(2e6 / ((double)count_entries(data) + 60 * rows), 1, HIDDEN_ONE_IN);
}

static void start_blends(const auto_model *model) {
    for (signal_name signal = 0; signal < SIGNALS; signal++) {
        if (has_signal(&model->fitted, signal)) {
            model->lists->linear[signal_place(&model->fitted, signal)] = starting_weights[signal];
        }
    }
    model->ratings->linear[signal_place(&model->fitted, SIGNALS) + CONTEXTS + PAIR_RATING] = 1;
}

/* The least multiple of the expected deviation that covers 90% of a situation's errors. */
static float margin_for(const lessons *gathered, const float *errors, const keyed *order,
                        int situation) {
    double total = 0;
    int64_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        double covered = 0;
        for (int64_t next = 0; next < gathered->case_count; next++) {
            int64_t at = order[next].index;
            if (gathered->cases[at].situation == situation) {
                covered +=
                    example_row(&gathered->ratings, at / BLEND_BATCH, WEIGHT_ROW)[at % BLEND_BATCH];
                count += pass == 0;
                if (pass == 1 && count >= LEAST_CASES && covered >= 0.9 * total) {
                    return errors[at];
                }
            }
        }
        total = covered;
    }
    return NINETY_PERCENT;
}

static thaw_status calibrate(thaw_context *context, const lessons *gathered,
                             const auto_model *model) {
    SCRATCH(scratch);
    const examples *set = &gathered->ratings;
    const kernels *kernel = NULL;
    float *errors = NULL;
    keyed *order = NULL;
    TRY(kernels_choose(context, &kernel));
    ALLOCATE(context, &scratch, errors, set->batches * BLEND_BATCH);
    ALLOCATE(context, &scratch, order, 2 * gathered->case_count);
    for (int64_t batch = 0; batch < set->batches; batch++) {
        signal_set signals = example_signals(set, batch);
        kernel->blend_signals(model->ratings, &signals, errors + batch * BLEND_BATCH);
    }
    for (int64_t at = 0; at < gathered->case_count; at++) {
        float target = example_row(set, at / BLEND_BATCH, TARGET_ROW)[at % BLEND_BATCH];
        errors[at] = fabsf(errors[at] - target) / gathered->cases[at].deviation;
        order[at] = (keyed){key_of_number(errors[at]), at};
    }
    sort_keyed(order, order + gathered->case_count, gathered->case_count);
    for (int situation = 0; situation < SITUATIONS; situation++) {
        model->margins[situation] = margin_for(gathered, errors, order, situation);
    }
    return THAW_OK;
}

static thaw_status learn_blends(const training *job, auto_model *model) {
    SCRATCH(scratch);
    lessons gathered = {0};
    dataset sample = {0};
    TRY(dataset_gather(job->context, &scratch, job->data, MOST_REHEARSED, &sample));
    lesson_plan plan = {.plan = &model->fitted,
                        .rehearsals = count_rehearsals(job->data, model),
                        .by_time = model->is_by_time};
    start_blends(model);
    notify_of_sample(job, &sample, "its blend");
    TRY(gather_lessons(job->context, &scratch, &sample, &plan, &gathered));
    TRY(stacking_fit(job->context, &gathered.lists, STACK_FOR_LISTS, job->data->seed,
                     model->lists));
    TRY(stacking_fit(job->context, &gathered.ratings, STACK_FOR_RATINGS, job->data->seed,
                     model->ratings));
    if (!model->is_by_time) {
        model->lists->linear[signal_place(&model->fitted, SIGNAL_UNTRAINED)] += logf(NEW_ITEM_ODDS);
    }
    if (count_of(job->data, THAW_ITEMS) > FEW_ITEMS) {
        TRY(rough_fit(job->context, &model->fitted, &gathered.lists, model->lists, model->rough));
    }
    return calibrate(job->context, &gathered, model);
}

static thaw_status plan_members(thaw_context *context, arena *memory, const dataset *data,
                                auto_model *model) {
    members_plan(data, model->choice, &model->fitted);
    TRY(guest_plan(context, memory, model->affinity, model->csrnet.text, &model->fitted.csrnet));
    choose_signals(data, &model->fitted);
    return THAW_OK;
}

static thaw_status name_checkpoint(thaw_context *context, const char *stem, const char *suffix,
                                   option_text *path) {
    int room = sizeof path->text;
    if (*stem && snprintf(path->text, (size_t)room, "%s.%s", stem, suffix) >= room) {
        return FAIL(context, THAW_BAD_ARGUMENT, "the checkpoint's name is too long");
    }
    return THAW_OK;
}

static thaw_status fit(const training *job, void *state) {
    auto_model *model = state;
    ALLOCATE(job->context, job->memory, model->lists, 1);
    ALLOCATE(job->context, job->memory, model->rough, 1);
    ALLOCATE(job->context, job->memory, model->ratings, 1);
    ALLOCATE(job->context, job->memory, model->margins, SITUATIONS);
    TRY(plan_members(job->context, job->memory, job->data, model));
    TRY(choose_validation(job, model));
    members_announce(job, &model->fitted);
    TRY(learn_blends(job, model));
    const char *stem = model->checkpoint.text;
    TRY(name_checkpoint(job->context, stem, "habits", &model->fitted.habits.checkpoint));
    TRY(name_checkpoint(job->context, stem, "tastes", &model->fitted.tastes.checkpoint));
    return members_fit(job, &model->fitted);
}

static thaw_status store_state(store file, const dataset *data, void *state) {
    auto_model *model = state;
    if (file.is_loading) {
        TRY(plan_members(file.context, file.memory, data, model));
    }
    TRY(store_count(file, "by_time", &model->is_by_time, 1));
    TRY(store_array(file, "lists", ELEMENT_F32, &model->lists, sizeof(blend) / sizeof(float)));
    TRY(store_array(file, "rough", ELEMENT_F32, &model->rough,
                    sizeof(rough_blend) / sizeof(float)));
    TRY(store_array(file, "ratings", ELEMENT_F32, &model->ratings, sizeof(blend) / sizeof(float)));
    STORE(file, "margins", model->margins, SITUATIONS);
    return members_store(file, data, &model->fitted);
}

static thaw_status prepare(const training *job, void *state) {
    return members_prepare(job, &((auto_model *)state)->fitted);
}

static bool uses_times(const void *state) {
    (void)state;
    return true;
}

static dense embeddings(const void *state, thaw_side side) {
    return ((const auto_model *)state)->fitted.habits.sides[side].factors;
}

const model_kind auto_kind = {
    .name = "auto",
    .summary = "A blend of the other models, learned on simulated newcomers; needs no options",
    .options = options,
    .state_size = sizeof(auto_model),
    .has_intervals = true,
    .divides = DIVIDES_RATINGS,
    .has_gpu_form = true,
    .fit = fit,
    .store = store_state,
    .prepare = prepare,
    .extend = auto_extend,
    .begin = auto_begin,
    .is_lazy = true,
    .rank = auto_rank,
    .shortlist = auto_shortlist,
    .rank_some = auto_rank_some,
    .predict = auto_predict,
    .explain = auto_explain,
    .similar_some = auto_similar_some,
    .shortlist_similar = auto_shortlist_similar,
    .uses_times = uses_times,
    .embeddings = embeddings,
};
