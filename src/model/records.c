/* The ids, events and attributes that a model was trained on. */
#include "data/table.h"
#include "model/model.h"

enum { ANY = -2 };

thaw_status thaw_model_sorted_ids(thaw_context *context, const thaw_model *model, thaw_side side,
                                  thaw_table **ids) {
    SCRATCH(memory);
    SCRATCH(scratch);
    const names *known = &model->data.ids[side];
    thaw_table *table = NULL;
    int32_t *order = NULL;
    *ids = NULL;
    TRY(names_alphabetical(context, &scratch, known, &order));
    TRY(table_begin(context, &memory, &(heading){"id"}, 1, &table));
    for (int32_t at = 0; at < names_count(known); at++) {
        TRY(table_add_row(context, table, &(cell){name_at(known, order[at])}));
    }
    *ids = table_finish(table);
    return THAW_OK;
}

int64_t thaw_model_partners(const thaw_model *model, thaw_side side, const char *id) {
    int32_t index = names_find(&model->data.ids[side], id);
    if (index < 0) {
        return -1;
    }
    return side == THAW_USERS ? row_of(&model->data.matrix, index).count
                              : (int64_t)model->base.raters[index];
}

static thaw_status add_events(thaw_context *context, const dataset *data, int32_t user,
                              event_row events, int32_t item, thaw_table *table) {
    sparse_row entries = item == ANY ? events.entries : row_below(events.entries, item + 1);
    for (int32_t at = item == ANY ? 0 : row_below(entries, item).count; at < entries.count; at++) {
        const cell row[] = {{name_at(&data->ids[THAW_USERS], user)},
                            {name_at(&data->ids[THAW_ITEMS], entries.index[at])},
                            {name_at(&data->meaning.kinds, kind_at(events, at))},
                            {.number = value_at(entries, at)},
                            {.number = time_at(events, at)}};
        TRY(table_add_row(context, table, row));
    }
    return THAW_OK;
}

thaw_status thaw_model_events(thaw_context *context, const thaw_model *model, const char *user,
                              const char *item, thaw_table **events) {
    static const heading headings[] = {
        {"user"}, {"item"}, {"event"}, {"value", THAW_REAL}, {"timestamp", THAW_REAL}};
    SCRATCH(memory);
    const dataset *data = &model->data;
    int32_t wanted = item ? names_find(&data->ids[THAW_ITEMS], item) : ANY;
    int32_t first = user ? names_find(&data->ids[THAW_USERS], user) : 0;
    int32_t end = user ? first + 1 : count_of(data, THAW_USERS);
    thaw_table *table = NULL;
    *events = NULL;
    TRY(check_users(context, data, first, end));
    TRY(table_begin(context, &memory, headings, COUNT_OF(headings), &table));
    for (int32_t next = MAX(first, 0); wanted != -1 && next < end; next++) {
        TRY(add_events(context, data, next, events_of(&data->events, next), wanted, table));
        TRY(add_events(context, data, next, events_of(&data->shown, next), wanted, table));
    }
    *events = table_finish(table);
    return THAW_OK;
}

thaw_status thaw_model_attributes(thaw_context *context, const thaw_model *model, thaw_side side,
                                  const char *id, thaw_table **attributes) {
    static const heading headings[] = {{"name"}, {"value"}, {"type"}};
    SCRATCH(memory);
    const attribute_rows *known = &model->data.attributes[side];
    int32_t index = names_find(&model->data.ids[side], id);
    sparse_row columns = index < 0 ? (sparse_row){0} : row_of(&known->entries, index);
    thaw_table *table = NULL;
    *attributes = NULL;
    TRY(table_begin(context, &memory, headings, COUNT_OF(headings), &table));
    for (int32_t at = 0; at < columns.count; at++) {
        const cell row[] = {{name_at(&known->columns, columns.index[at])},
                            {text_at(&known->values, known->entries.start[index] + at)},
                            {type_names[model->data.encoders[side].type[columns.index[at]]]}};
        TRY(table_add_row(context, table, row));
    }
    *attributes = table_finish(table);
    return THAW_OK;
}
