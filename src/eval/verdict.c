/* Which model is best, in words that claim no more than the paired intervals allow. */
#include "eval/evaluation.h"

#include <stdlib.h>
#include <string.h>

int32_t nearest_scenario(const study *setting, bool new_user, bool new_item, int32_t level) {
    const scenario *all = setting->scenarios;
    int32_t found = -1;
    for (int32_t at = 0; at < setting->scenario_count; at++) {
        if (!all[at].is_pool && all[at].is_new[THAW_USERS] == new_user &&
            all[at].is_new[THAW_ITEMS] == new_item &&
            (found < 0 || abs(all[at].level - level) < abs(all[found].level - level))) {
            found = at;
        }
    }
    return found;
}

/* How the other models stand to the best. */
typedef struct field {
    int32_t best;
    int32_t runner_up; /* the best of those that are clearly behind, or -1 */
    int32_t tied;
    bool chance_is_tied;
    char *leaders; /* "a, b and c" */
} field;

static thaw_status survey(thaw_context *context, thaw_evaluation *done, const scorecard *card,
                          int32_t metric, field *seen) {
    const figure *figures = figures_of(card, metric);
    int direction = kind_of_metric(metric)->direction;
    const char *last = done->models[seen->best].label;
    seen->leaders = "";
    for (int32_t model = 0; model < done->count; model++) {
        if (are_distinct(card, metric, model, seen->best)) {
            bool is_ahead = seen->runner_up < 0 ||
                            direction * (figures[model].value - figures[seen->runner_up].value) > 0;
            seen->runner_up = is_ahead ? model : seen->runner_up;
            continue;
        }
        seen->chance_is_tied |= strcmp(done->models[model].model, "random") == 0;
        if (model != seen->best) {
            TRY(arena_print(context, &done->memory, &seen->leaders, "%s%s%s", seen->leaders,
                            seen->tied++ ? ", " : "", last));
            last = done->models[model].label;
        }
    }
    return arena_print(context, &done->memory, &seen->leaders, "%s%s%s", seen->leaders,
                       seen->tied ? " and " : "", last);
}

/* A model that knows nothing of new items shows everyone the same few. Intervals over users do not
 * see the luck in that draw, so they must not make it the winner. */
static bool is_blind(const thaw_evaluation *done, int32_t model, int32_t index) {
    const scenario *which = &done->setting.scenarios[index];
    bool has_opinion = !done->setting.rules.asks_lists || !which->is_new[THAW_ITEMS];
    for (int32_t number = 0; number < done->setting.rules.folds; number++) {
        has_opinion |= done->models[model].answers[index][number].has_opinion;
    }
    return !has_opinion;
}

static thaw_status add_sentence(thaw_context *context, thaw_evaluation *done, const char *opening,
                                int32_t index, int32_t metric) {
    const scorecard *card = &done->cards[index];
    const figure *figures = figures_of(card, metric);
    field seen = {.best = best_model(card, metric), .runner_up = -1};
    if (seen.best < 0) {
        return THAW_OK;
    }
    TRY(survey(context, done, card, metric, &seen));
    bool is_chance = (seen.chance_is_tied || is_blind(done, seen.best, index)) && done->count > 1;
    const char *claim = done->count == 1 ? " scores"
                        : is_chance      ? "no model can be shown to beat chance: the best"
                        : seen.tied      ? " lead and cannot be told apart, at"
                                         : " is best, at";
    char *text = NULL;
    TRY(arena_print(context, &done->memory, &text, "%s, %s%s %s %s%.4f", opening,
                    is_chance ? "" : seen.leaders, claim,
                    metric_name(&done->setting.rules, metric).text, is_chance ? "is " : "",
                    figures[seen.best].value));
    if (seen.runner_up >= 0 && !is_chance) {
        TRY(arena_print(context, &done->memory, &text, "%s; next is %s, at %.4f", text,
                        done->models[seen.runner_up].label, figures[seen.runner_up].value));
    }
    TRY(arena_print(context, &done->memory, &text, "%s.", text));
    done->sentences[done->sentence_count++] = text;
    return THAW_OK;
}

static thaw_status add_newcomers(thaw_context *context, thaw_evaluation *done, thaw_side side,
                                 int32_t index) {
    const study *setting = &done->setting;
    int32_t level = setting->scenarios[index].level;
    char opening[64];
    if (level == 0) {
        snprintf(opening, sizeof opening, "For new %ss with no history", side_name(side));
    } else {
        snprintf(opening, sizeof opening, "For new %ss with up to %d %s%s", side_name(side), level,
                 has_ratings(&setting->all.data) ? "rating" : side_name(other_side(side)),
                 level > 1 ? "s" : "");
    }
    return add_sentence(context, done, opening, index, main_metric(&setting->rules));
}

thaw_status write_verdict(thaw_context *context, thaw_evaluation *done) {
    const study *setting = &done->setting;
    const plan *rules = &setting->rules;
    TRY(add_sentence(context, done, "Overall", 0, main_metric(rules)));
    for (thaw_side side = THAW_USERS; rules->kind == SPLIT_COLD && side <= THAW_ITEMS; side++) {
        bool is_user = side == THAW_USERS;
        int32_t bare = nearest_scenario(setting, is_user, !is_user, 0);
        int32_t typical = nearest_scenario(setting, is_user, !is_user, TYPICAL_LEVEL);
        if (bare >= 0) {
            TRY(add_newcomers(context, done, side, bare));
        }
        if (typical != bare) {
            TRY(add_newcomers(context, done, side, typical));
        }
    }
    if (rules->asks_lists && rules->asks_ratings) {
        TRY(add_sentence(context, done, "At predicting ratings", 0, METRIC_RMSE));
    }
    return THAW_OK;
}
