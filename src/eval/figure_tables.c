/* An evaluation's figures as tables. */
#include "base/numbers.h"
#include "eval/evaluation.h"

#include <math.h>

enum { MOST_MAIN_METRICS = 3, MOST_MAIN_SCENARIOS = 7 };

static int main_metrics(const plan *rules, int32_t metrics[MOST_MAIN_METRICS]) {
    int count = 0;
    if (rules->asks_lists) {
        metrics[count++] = metric_number(METRIC_NDCG, rules->main_length);
        metrics[count++] = metric_number(METRIC_RECALL, rules->main_length);
    }
    if (rules->asks_ratings) {
        metrics[count++] = METRIC_RMSE;
    }
    return count;
}

static const char *standing_of(const scorecard *card, int32_t metric, int32_t model) {
    int32_t best = card->models > 1 ? best_model(card, metric) : -1;
    if (best < 0 || model == best) {
        return best < 0 ? "" : "best";
    }
    return are_distinct(card, metric, model, best) ? "worse" : "tied";
}

/* What was tested, and how long it took. */
static thaw_status add_counts(thaw_context *context, const thaw_evaluation *done, int32_t model,
                              int32_t index, thaw_table *table) {
    enum { PAIRS, USERS, SKIPPED, QUERY_SECONDS, TRAIN_SECONDS, COUNTS };
    static const char *const labels[COUNTS] = {"pairs", "users", "skipped_users", "query_seconds",
                                               "train_seconds"};
    const study *setting = &done->setting;
    const entrant *tested = &done->models[model];
    double values[COUNTS] = {[TRAIN_SECONDS] = tested->train_seconds / setting->rules.folds};
    for (int32_t number = 0; number < setting->rules.folds; number++) {
        const exam *paper = &setting->exams[index][number];
        values[PAIRS] += (double)paper->pair_count;
        values[USERS] += paper->count;
        values[QUERY_SECONDS] += tested->answers[index][number].seconds / setting->rules.folds;
        for (int32_t at = 0; setting->rules.asks_lists && at < paper->count; at++) {
            values[SKIPPED] += !gets_list(setting, &paper->users[at]);
        }
    }
    for (int at = 0; at < (index == 0 ? COUNTS : TRAIN_SECONDS); at++) {
        const cell row[] = {{tested->label},
                            {setting->scenarios[index].name},
                            {labels[at]},
                            {.number = values[at]},
                            {.number = NAN},
                            {.number = NAN},
                            {""}};
        TRY(table_add_row(context, table, row));
    }
    return THAW_OK;
}

static thaw_status add_metrics(thaw_context *context, const thaw_evaluation *done, int32_t model,
                               int32_t index, thaw_table *table) {
    const plan *rules = &done->setting.rules;
    const scorecard *card = &done->cards[index];
    for (int32_t metric = 0; metric < metric_count(rules); metric++) {
        figure found = figures_of(card, metric)[model];
        metric_label name = metric_name(rules, metric);
        const cell row[] = {{done->models[model].label},
                            {done->setting.scenarios[index].name},
                            {name.text},
                            {.number = found.value},
                            {.number = found.low},
                            {.number = found.high},
                            {standing_of(card, metric, model)}};
        if (!isnan(found.value)) {
            TRY(table_add_row(context, table, row));
        }
    }
    return add_counts(context, done, model, index, table);
}

thaw_status tabulate_metrics(thaw_context *context, arena *memory, const thaw_evaluation *done,
                             thaw_table **table) {
    static const heading headings[] = {
        {"model"},          {"scenario"},        {"metric"},  {"value", THAW_REAL},
        {"low", THAW_REAL}, {"high", THAW_REAL}, {"standing"}};
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), table));
    for (int32_t model = 0; model < done->count; model++) {
        for (int32_t index = 0; index < done->setting.scenario_count; index++) {
            TRY(add_metrics(context, done, model, index, *table));
        }
    }
    return THAW_OK;
}

static int main_scenarios(const study *setting, int32_t chosen[MOST_MAIN_SCENARIOS]) {
    const int32_t wanted[MOST_MAIN_SCENARIOS] = {
        0,
        nearest_scenario(setting, false, false, 0),
        nearest_scenario(setting, true, false, 0),
        nearest_scenario(setting, true, false, TYPICAL_LEVEL),
        nearest_scenario(setting, false, true, 0),
        nearest_scenario(setting, false, true, TYPICAL_LEVEL),
        nearest_scenario(setting, true, true, 0)};
    int count = 0;
    for (int at = 0; at < MOST_MAIN_SCENARIOS; at++) {
        if (wanted[at] >= 0 && (at == 0 || wanted[at] != wanted[at - 1])) {
            chosen[count++] = wanted[at];
        }
    }
    return count;
}

/* Starred if it is the best, or cannot be told from the best. */
static number_text starred(const scorecard *card, int32_t metric, int32_t model) {
    number_text shown = {""};
    double value = figures_of(card, metric)[model].value;
    if (!isnan(value)) {
        bool leads =
            card->models > 1 && !are_distinct(card, metric, model, best_model(card, metric));
        snprintf(shown.text, sizeof shown.text, "%.4f%s", value, leads ? "*" : "");
    }
    return shown;
}

thaw_status tabulate_summary(thaw_context *context, arena *memory, const thaw_evaluation *done,
                             thaw_table **table) {
    enum { LABELS = 2 };
    int32_t metrics[MOST_MAIN_METRICS];
    int32_t shown[MOST_MAIN_SCENARIOS];
    int columns = main_scenarios(&done->setting, shown);
    heading headings[LABELS + MOST_MAIN_SCENARIOS] = {{"metric"}, {"model"}};
    for (int column = 0; column < columns; column++) {
        char *name = NULL;
        TRY(arena_print(context, memory, &name, "%s", done->setting.scenarios[shown[column]].name));
        headings[LABELS + column].name = name;
    }
    TRY(table_begin(context, memory, headings, LABELS + columns, table));
    for (int at = 0; at < main_metrics(&done->setting.rules, metrics); at++) {
        metric_label name = metric_name(&done->setting.rules, metrics[at]);
        for (int32_t model = 0; model < done->count; model++) {
            number_text values[MOST_MAIN_SCENARIOS];
            cell row[LABELS + MOST_MAIN_SCENARIOS] = {{model ? "" : name.text},
                                                      {done->models[model].label}};
            for (int column = 0; column < columns; column++) {
                values[column] = starred(&done->cards[shown[column]], metrics[at], model);
                row[LABELS + column].text = values[column].text;
            }
            TRY(table_add_row(context, *table, row));
        }
    }
    return THAW_OK;
}

typedef thaw_status row_maker(thaw_context *context, const thaw_evaluation *done, int32_t index,
                              int32_t metric, int32_t model, thaw_table *table);

/* Adds rows for each scenario, main metric and model that has a value. */
static thaw_status add_main_rows(thaw_context *context, const thaw_evaluation *done, row_maker *add,
                                 thaw_table *table) {
    int32_t metrics[MOST_MAIN_METRICS];
    int count = main_metrics(&done->setting.rules, metrics);
    for (int32_t index = 0; index < done->setting.scenario_count; index++) {
        for (int at = 0; at < count; at++) {
            for (int32_t model = 0; model < done->count; model++) {
                if (!isnan(figures_of(&done->cards[index], metrics[at])[model].value)) {
                    TRY(add(context, done, index, metrics[at], model, table));
                }
            }
        }
    }
    return THAW_OK;
}

static thaw_status add_comparisons(thaw_context *context, const thaw_evaluation *done,
                                   int32_t index, int32_t metric, int32_t model,
                                   thaw_table *table) {
    const scorecard *card = &done->cards[index];
    const figure *figures = figures_of(card, metric);
    metric_label name = metric_name(&done->setting.rules, metric);
    for (int32_t other = model + 1; other < done->count; other++) {
        double difference = figures[model].value - figures[other].value;
        double margin =
            isfinite(figures[model].margins[other]) ? figures[model].margins[other] : NAN;
        const cell row[] = {{done->setting.scenarios[index].name},
                            {name.text},
                            {done->models[model].label},
                            {done->models[other].label},
                            {.number = difference},
                            {.number = difference - margin},
                            {.number = difference + margin},
                            {are_distinct(card, metric, model, other) ? "yes" : "no"}};
        TRY(table_add_row(context, table, row));
    }
    return THAW_OK;
}

thaw_status tabulate_comparisons(thaw_context *context, arena *memory, const thaw_evaluation *done,
                                 thaw_table **table) {
    static const heading headings[] = {
        {"scenario"},       {"metric"},          {"a"},       {"b"}, {"difference", THAW_REAL},
        {"low", THAW_REAL}, {"high", THAW_REAL}, {"distinct"}};
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), table));
    return add_main_rows(context, done, add_comparisons, *table);
}

static thaw_status add_parts(thaw_context *context, const thaw_evaluation *done, int32_t index,
                             int32_t metric, int32_t model, thaw_table *table) {
    const scorecard *card = &done->cards[index];
    metric_label name = metric_name(&done->setting.rules, metric);
    for (int32_t part = 0; part < card->parts; part++) {
        double value = figures_of(card, metric)[model].parts[part];
        const cell row[] = {{done->models[model].label},
                            {done->setting.scenarios[index].name},
                            {name.text},
                            {.number = part + 1},
                            {.number = value}};
        if (!isnan(value)) {
            TRY(table_add_row(context, table, row));
        }
    }
    return THAW_OK;
}

thaw_status tabulate_folds(thaw_context *context, arena *memory, const thaw_evaluation *done,
                           thaw_table **table) {
    const heading headings[] = {{"model"},
                                {"scenario"},
                                {"metric"},
                                {done->setting.rules.folds > 1 ? "fold" : "group", THAW_INTEGER},
                                {"value", THAW_REAL}};
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), table));
    return add_main_rows(context, done, add_parts, *table);
}
