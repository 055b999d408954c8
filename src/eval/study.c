#include "eval/study.h"

#include "base/numbers.h"

#include <string.h>

bool is_revealed(const study *setting, const scenario *which, const fold *part, int64_t pair) {
    const source *all = &setting->all;
    thaw_side side = owner_side(all, part, pair);
    if (!which->is_pool) {
        return which->is_new[side] && part->role[pair] < which->level;
    }
    int32_t drawn = drawn_level(all, &setting->rules, side, member_of(all, pair, side));
    return part->role[pair] < setting->rules.levels.at[drawn];
}

static int32_t find_scenario(const study *setting, const char *name) {
    for (int32_t at = 0; at < setting->scenario_count; at++) {
        if (strcmp(setting->scenarios[at].name, name) == 0) {
            return at;
        }
    }
    return -1;
}

static thaw_status examine_user(thaw_context *context, arena *memory, const source *all,
                                const scenario *which, const fold *part, int32_t user, exam *made) {
    const sparse *matrix = &all->data.matrix;
    examinee asked = {.user = user, .eligible = made->catalogue, .first = made->pair_count};
    RESERVE(context, memory, made->pairs, made->pair_count + row_of(matrix, user).count);
    for (int64_t pair = matrix->start[user]; pair < matrix->start[user + 1]; pair++) {
        if (!takes_part(which, part, THAW_ITEMS, matrix->index[pair])) {
            continue;
        }
        if (part->role[pair] == ROLE_TESTED) {
            made->pairs[made->pair_count++] = pair;
            asked.count++;
            asked.liked += all->pairs[pair].is_liked;
        }
        asked.eligible -= part->role[pair] >= ROLE_TRAINED;
    }
    if (asked.count > 0) {
        RESERVE(context, memory, made->users, made->count + 1);
        made->users[made->count++] = asked;
    }
    return THAW_OK;
}

static thaw_status set_exam(thaw_context *context, arena *memory, const source *all,
                            const scenario *which, const fold *part, exam *made) {
    for (int32_t item = 0; item < count_of(&all->data, THAW_ITEMS); item++) {
        made->catalogue += takes_part(which, part, THAW_ITEMS, item);
    }
    for (int32_t user = 0; user < count_of(&all->data, THAW_USERS); user++) {
        if (takes_part(which, part, THAW_USERS, user)) {
            TRY(examine_user(context, memory, all, which, part, user, made));
        }
    }
    return THAW_OK;
}

/* Sets the exams of one kind of user and item; *exams is NULL if they would all be empty. */
static thaw_status set_exams(thaw_context *context, arena *memory, const study *setting,
                             const scenario *which, exam **exams) {
    int64_t tested = 0;
    ALLOCATE(context, memory, *exams, setting->rules.folds);
    for (int32_t number = 0; number < setting->rules.folds; number++) {
        TRY(set_exam(context, memory, &setting->all, which, &setting->folds[number],
                     &(*exams)[number]));
        tested += (*exams)[number].count;
    }
    *exams = tested ? *exams : NULL;
    return THAW_OK;
}

/* Whether any newcomer of the scenario has more than `level` pairs to reveal. */
static bool has_more_than(const study *setting, const scenario *which, int32_t level) {
    bool has_more = false;
    for (const fold *part = setting->folds; part < setting->folds + setting->rules.folds; part++) {
        has_more |= which->is_new[THAW_USERS] && part->reserved[THAW_USERS] > level;
        has_more |= which->is_new[THAW_ITEMS] && part->reserved[THAW_ITEMS] > level;
    }
    return has_more;
}

/* Adds a scenario for each level that reveals more than the one before. They share their exams. */
static thaw_status add_levels(thaw_context *context, arena *memory, study *setting, scenario base) {
    const plan *rules = &setting->rules;
    bool has_levels = base.is_new[THAW_USERS] || base.is_new[THAW_ITEMS];
    exam *exams = NULL;
    TRY(set_exams(context, memory, setting, &base, &exams));
    for (int32_t at = 0; exams && at < rules->levels.count; at++) {
        if (at > 0 && !has_more_than(setting, &base, rules->levels.at[at - 1])) {
            break;
        }
        setting->exams[setting->scenario_count] = exams;
        scenario *added = &setting->scenarios[setting->scenario_count++];
        *added = base;
        added->level = has_levels ? rules->levels.at[at] : 0;
        size_t used = strlen(base.name);
        if (added->level > 0) {
            snprintf(added->name + used, sizeof added->name - used, "%s-%d",
                     rules->all_but ? "-all-but" : "",
                     rules->all_but ? rules->all_but : added->level);
        }
    }
    return THAW_OK;
}

static thaw_status explain_emptiness(thaw_context *context, const study *setting) {
    const plan *rules = &setting->rules;
    const dataset *data = &setting->all.data;
    int32_t longest = 0;
    for (int32_t user = 0; user < data->matrix.rows; user++) {
        longest = MAX(longest, row_of(&data->matrix, user).count);
    }
    set_message(context, "the split '%s' leaves nothing to test", split_name(rules->kind));
    if (rules->over_users) {
        return FAIL(context, THAW_BAD_INPUT,
                    "%s: it needs a held-out user with more than %d items, and the longest history "
                    "of all %d users has %d",
                    context->message, rules->all_but ? rules->all_but : largest(&rules->levels),
                    data->matrix.rows, longest);
    }
    return FAIL(context, THAW_BAD_INPUT,
                "%s: there are too few pairs of a user and an item (%lld, at most %d for a user)",
                context->message, (long long)setting->all.count, longest);
}

/* Drops a task that the held-out pairs cannot test, unless it is the only one. */
static thaw_status check_tasks(thaw_context *context, study *setting) {
    plan *rules = &setting->rules;
    int64_t tested = 0;
    bool any_liked = false;
    bool any_rated = false;
    for (const exam *pool = setting->exams[0]; pool < setting->exams[0] + rules->folds; pool++) {
        for (int64_t at = 0; at < pool->pair_count; at++) {
            any_liked |= setting->all.pairs[pool->pairs[at]].is_liked;
            any_rated |= setting->all.pairs[pool->pairs[at]].is_rated;
        }
        tested += pool->pair_count;
    }
    rules->asks_ratings &= any_rated;
    if (!rules->asks_lists && !any_rated) {
        return FAIL(context, THAW_BAD_INPUT,
                    "there is nothing to test: the task is ratings, and none is held out");
    }
    if (rules->asks_lists && !any_liked) {
        set_message(context, "none of the %lld held-out pairs is liked (%s); --liked changes that",
                    (long long)tested, setting->all.liked_words);
        if (!rules->asks_ratings) {
            return FAIL(context, THAW_BAD_INPUT, "there is nothing to test: %s", context->message);
        }
        notify(context, "lists are not tested: %s", context->message);
        rules->asks_lists = false;
    }
    return THAW_OK;
}

static thaw_status add_scenarios(thaw_context *context, arena *memory, study *setting) {
    static const scenario bases[] = {{"all", .is_pool = true},
                                     {"warm"},
                                     {"new-user", .is_new = {true, false}},
                                     {"new-item", .is_new = {false, true}},
                                     {"both-new", .is_new = {true, true}}};
    int64_t most = (int64_t)COUNT_OF(bases) * setting->rules.levels.count;
    ALLOCATE(context, memory, setting->scenarios, most);
    ALLOCATE(context, memory, setting->exams, most);
    for (int at = 0; at < COUNT_OF(bases); at++) {
        TRY(add_levels(context, memory, setting, bases[at]));
    }
    return setting->scenario_count ? check_tasks(context, setting)
                                   : explain_emptiness(context, setting);
}

static thaw_status keep_only(thaw_context *context, study *setting, const char *name) {
    int32_t kept = find_scenario(setting, name);
    if (kept < 0) {
        set_message(context, "this split has no scenario '%s'; it has", name);
        for (int32_t at = 0; at < setting->scenario_count; at++) {
            set_message(context, "%s%s %s", context->message, at ? "," : "",
                        setting->scenarios[at].name);
        }
        return THAW_BAD_ARGUMENT;
    }
    setting->scenarios += kept;
    setting->exams += kept;
    setting->scenario_count = 1;
    return THAW_OK;
}

static void note_short_histories(thaw_context *context, const study *setting) {
    const sparse *matrix = &setting->all.data.matrix;
    int32_t skipped = 0;
    for (int32_t user = 0; setting->rules.over_users && user < matrix->rows; user++) {
        bool is_skipped = false;
        for (int32_t at = 0; row_of(matrix, user).count && at < setting->rules.folds; at++) {
            is_skipped |= setting->folds[at].role[matrix->start[user]] == ROLE_UNUSED;
        }
        skipped += is_skipped;
    }
    if (skipped) {
        notify(context, "held-out users with too few items to be tested: %d", skipped);
    }
}

thaw_status study_prepare(thaw_context *context, arena *memory, const thaw_data *log,
                          const thaw_protocol *protocol, const char *only, study *made) {
    *made = (study){0};
    TRY(plan_read(context, memory, protocol, &made->rules));
    TRY(source_build(context, memory, log, protocol, &made->all));
    ALLOCATE(context, memory, made->folds, made->rules.folds);
    for (int32_t number = 0; number < made->rules.folds; number++) {
        TRY(report_progress(context, "Splitting", number, made->rules.folds));
        TRY(split_fold(context, memory, &made->all, &made->rules, number, &made->folds[number]));
    }
    TRY(add_scenarios(context, memory, made));
    note_short_histories(context, made);
    made->longest = MIN(largest(&made->rules.lengths), count_of(&made->all.data, THAW_ITEMS));
    return only ? keep_only(context, made, only) : THAW_OK;
}
