/* What a model is, and what it understood of its data. */
#include "data/table.h"
#include "model/model.h"

#include <inttypes.h>

typedef struct fact_list {
    thaw_context *context;
    arena *scratch;
    thaw_table *table;
} fact_list;

static thaw_status add_text(fact_list facts, const char *key, const char *value) {
    return table_add_row(facts.context, facts.table, (const cell[]){{key}, {value}});
}

static thaw_status add_number(fact_list facts, const char *key, double value) {
    return add_text(facts, key, format_number(value).text);
}

static thaw_status add_recipe(fact_list facts, const thaw_model *model) {
    char *text = "";
    TRY(add_text(facts, "model", model->kind->name));
    for (int64_t at = 0; at < model->settings.count; at++) {
        TRY(arena_print(facts.context, facts.scratch, &text, "%s%s%s", text, at ? " " : "",
                        text_at(&model->settings, at)));
    }
    if (*text) {
        TRY(add_text(facts, "settings", text));
    }
    TRY(arena_print(facts.context, facts.scratch, &text, "%" PRIu64, model->data.seed));
    return add_text(facts, "seed", text);
}

static thaw_status add_kinds(fact_list facts, const dataset *data) {
    const feedback *meaning = &data->meaning;
    int64_t counts[MOST_KINDS] = {0};
    const event_rows *both[] = {&data->events, &data->shown};
    for (int which = 0; which < COUNT_OF(both) && both[which]->kind; which++) {
        for (int64_t at = 0; at < sparse_count(&both[which]->entries); at++) {
            counts[both[which]->kind[at]]++;
        }
    }
    TEAM_ADD(data->owners.team, &counts[0], MOST_KINDS);
    for (int32_t kind = 0; data->events.kind && kind < names_count(&meaning->kinds); kind++) {
        char *key = NULL;
        char *value = NULL;
        TRY(arena_print(facts.context, facts.scratch, &key, "event %s",
                        name_at(&meaning->kinds, kind)));
        TRY(arena_print(facts.context, facts.scratch, &value, "%" PRId64 ", weight %s",
                        counts[kind], format_number(meaning->weights[kind]).text));
        TRY(add_text(facts, key, value));
    }
    return THAW_OK;
}

static thaw_status add_feedback(fact_list facts, const dataset *data) {
    TRY(add_text(facts, "feedback", has_ratings(data) ? "ratings" : "implicit"));
    TRY(add_number(facts, "users", count_of(data, THAW_USERS)));
    TRY(add_number(facts, "items", count_of(data, THAW_ITEMS)));
    TRY(add_number(facts, has_ratings(data) ? "ratings" : "events",
                   (double)team_total(data->owners.team, sparse_count(&data->events.entries))));
    TRY(add_number(facts, "duplicates merged", (double)data->merged));
    if (data->meaning.rating_kind >= 0) {
        char *scale = NULL;
        TRY(arena_print(facts.context, facts.scratch, &scale, "from %s to %s",
                        format_number(data->meaning.low).text,
                        format_number(data->meaning.high).text));
        TRY(add_text(facts, "scale", scale));
    }
    TRY(add_text(facts, "timestamps", data->events.time ? "yes" : "no"));
    return add_kinds(facts, data);
}

static thaw_status add_attributes(fact_list facts, const dataset *data, thaw_side side) {
    const names *columns = &data->attributes[side].columns;
    for (int32_t column = 0; column < names_count(columns); column++) {
        char *key = NULL;
        TRY(arena_print(facts.context, facts.scratch, &key, "%s attribute %s", side_name(side),
                        name_at(columns, column)));
        TRY(add_text(facts, key, type_names[data->encoders[side].type[column]]));
    }
    return THAW_OK;
}

thaw_status thaw_model_describe(thaw_context *context, const thaw_model *model,
                                thaw_table **facts) {
    SCRATCH(memory);
    SCRATCH(scratch);
    fact_list list = {.context = context, .scratch = &scratch};
    *facts = NULL;
    TRY(check_every_user(context, &model->data));
    TRY(table_begin(context, &memory, (const heading[]){{"key"}, {"value"}}, 2, &list.table));
    TRY(add_recipe(list, model));
    TRY(add_feedback(list, &model->data));
    TRY(add_attributes(list, &model->data, THAW_USERS));
    TRY(add_attributes(list, &model->data, THAW_ITEMS));
    TRY(add_text(list, "stripped", model->is_stripped ? "yes" : "no"));
    TRY(add_number(list, "format version", FORMAT_VERSION));
    *facts = table_finish(list.table);
    return THAW_OK;
}

thaw_status thaw_model_curves(thaw_context *context, const thaw_model *model, thaw_table **curves) {
    static const heading headings[] = {{"epoch", THAW_INTEGER}, {"on"},
                                       {"loss", THAW_REAL},     {"accuracy", THAW_REAL},
                                       {"mae", THAW_REAL},      {"rmse", THAW_REAL}};
    SCRATCH(memory);
    learning_curves all =
        model->kind->curves ? model->kind->curves(model->state) : (learning_curves){0};
    thaw_table *table = NULL;
    *curves = NULL;
    TRY(table_begin(context, &memory, headings, COUNT_OF(headings), &table));
    for (int32_t epoch = 0; all.values && epoch <= all.epochs; epoch++) {
        for (int is_held_out = epoch == 0; is_held_out < 2; is_held_out++) {
            const double *values = all.values + (int64_t)epoch * CURVE_COLUMNS + is_held_out;
            const cell row[] = {{.number = epoch},
                                {is_held_out ? "validation" : "training"},
                                {.number = values[CURVE_LOSS]},
                                {.number = values[CURVE_ACCURACY]},
                                {.number = values[CURVE_MAE]},
                                {.number = values[CURVE_RMSE]}};
            TRY(table_add_row(context, table, row));
        }
    }
    *curves = table_finish(table);
    return THAW_OK;
}
