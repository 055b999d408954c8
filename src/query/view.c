#include "query/view.h"

#include "base/sort.h"

#include <string.h>

int32_t view_count(const thaw_view *view, thaw_side side) {
    return count_of(view->data, side) + names_count(&view->extra[side].added);
}

int32_t view_find(const thaw_view *view, thaw_side side, const char *id) {
    int32_t row = names_find(&view->extra[side].ids, id);
    return row >= 0 ? view->extra[side].index_of[row] : names_find(&view->data->ids[side], id);
}

const char *view_id(const thaw_view *view, thaw_side side, int32_t index) {
    int32_t trained = count_of(view->data, side);
    return index < trained ? name_at(&view->data->ids[side], index)
                           : name_at(&view->extra[side].added, index - trained);
}

const names *view_columns(const thaw_view *view, thaw_side side) {
    const names *extended = &view->extra[side].attributes.columns;
    return names_count(extended) ? extended : &view->data->attributes[side].columns;
}

static bool is_trained(const thaw_view *view, thaw_side side, int32_t index) {
    return index >= 0 && index < count_of(view->data, side);
}

bool view_is_newcomer(const thaw_view *view, thaw_side side, int32_t index) {
    if (!is_trained(view, side, index)) {
        return true;
    }
    return side == THAW_USERS ? row_of(&view->data->matrix, index).count == 0
                              : view->model->base.raters[index] == 0;
}

/* Whether the view gives any attribute for that row of its ids. */
static bool is_described(const mentioned *extra, int32_t row) {
    return row_of(&extra->attributes.entries, row).count > 0;
}

profile view_profile(const thaw_view *view, thaw_side side, const char *id) {
    const mentioned *extra = &view->extra[side];
    int32_t row = names_find(&extra->ids, id);
    profile found = {.id = id, .index = view_find(view, side, id)};
    found.is_newcomer = view_is_newcomer(view, side, found.index);
    if (is_trained(view, side, found.index)) {
        found.attributes.tables[1] = &view->data->attributes[side];
        found.attributes.rows[1] = found.index;
        found.features = row_of(&view->data->features[side], found.index);
    }
    if (row >= 0) {
        found.attributes.tables[0] = &extra->attributes;
        found.attributes.rows[0] = row;
        found.features = is_described(extra, row) ? row_of(&extra->features, row) : found.features;
        found.history = row_of(&extra->histories, row);
    }
    if (side == THAW_USERS && row >= 0) {
        found.events = events_of(&view->events, row);
    } else if (side == THAW_USERS && found.index >= 0) {
        found.history = row_of(&view->data->matrix, found.index);
        found.events = events_of(&view->data->events, found.index);
    }
    return found;
}

const char *view_attribute(const thaw_view *view, thaw_side side, int32_t index, int32_t column) {
    return attribute_value(view_profile(view, side, view_id(view, side, index)).attributes, column);
}

static thaw_status mention(thaw_context *context, thaw_view *view, const thaw_data *log,
                           thaw_side side) {
    mentioned *extra = &view->extra[side];
    TRY(names_copy(context, &view->memory, &log->ids[side], &extra->ids));
    TRY(number_ids(context, &view->memory, &extra->ids, &view->data->ids[side], view->data->seed,
                   &extra->added, &extra->index_of));
    return attributes_group(context, &view->memory, &log->attributes[side], NULL,
                            names_count(&extra->ids), &view->data->attributes[side].columns,
                            &extra->attributes);
}

static thaw_status encode(thaw_context *context, thaw_view *view, thaw_side side) {
    SCRATCH(scratch);
    mentioned *extra = &view->extra[side];
    const encoder *code = &view->data->encoders[side];
    sparse_row *stored = NULL;
    ALLOCATE(context, &scratch, stored, names_count(&extra->ids));
    for (int32_t row = 0; row < names_count(&extra->ids); row++) {
        if (is_described(extra, row) && is_trained(view, side, extra->index_of[row])) {
            stored[row] = row_of(&view->data->features[side], extra->index_of[row]);
        }
    }
    for (int32_t column = code->columns; column < names_count(&extra->attributes.columns);
         column++) {
        notify(context,
               "the model was not trained with the %s attribute '%s', so it moves no score",
               side_name(side), name_at(&extra->attributes.columns, column));
    }
    TRY(report_unreadable(context, code, &extra->attributes));
    return encode_rows(context, &view->memory, code, &extra->attributes, stored, &extra->features);
}

static thaw_status merge_histories(thaw_context *context, thaw_view *view, const thaw_data *log) {
    SCRATCH(scratch);
    mentioned *users = &view->extra[THAW_USERS];
    uint8_t kind_of[MOST_KINDS] = {0};
    renumbering numbers = {.index_of = {NULL, view->extra[THAW_ITEMS].index_of},
                           .count = {names_count(&users->ids), view_count(view, THAW_ITEMS)},
                           .kind_of = kind_of};
    event_row *stored = NULL;
    ALLOCATE(context, &scratch, stored, names_count(&users->ids));
    for (int32_t row = 0; row < names_count(&users->ids); row++) {
        if (is_trained(view, THAW_USERS, users->index_of[row])) {
            stored[row] = events_of(&view->data->events, users->index_of[row]);
        }
    }
    TRY(feedback_extend(context, &view->memory, log, &view->data->meaning, &view->meaning,
                        kind_of));
    TRY(events_group(context, &scratch, log, &numbers, &view->meaning, &view->events));
    TRY(events_overlay(context, &view->memory, stored, &view->events));
    return events_to_matrix(context, &view->memory, &view->events, &view->meaning,
                            &users->histories);
}

static thaw_status gather_item_histories(thaw_context *context, thaw_view *view) {
    SCRATCH(scratch);
    const mentioned *users = &view->extra[THAW_USERS];
    mentioned *items = &view->extra[THAW_ITEMS];
    triplets entries = {0};
    for (int32_t row = 0; row < users->histories.rows; row++) {
        sparse_row history = row_of(&users->histories, row);
        for (int32_t at = 0; at < history.count; at++) {
            int32_t item =
                view_is_newcomer(view, THAW_ITEMS, history.index[at])
                    ? names_find(&items->ids, view_id(view, THAW_ITEMS, history.index[at]))
                    : -1;
            if (item >= 0) {
                TRY(triplets_add(
                    context, &scratch, &entries,
                    (struct triplet){item, users->index_of[row], value_at(history, at)}));
            }
        }
    }
    /* The number of columns sets the cost, so a view with no such history pays nothing. */
    items->histories = (sparse){.rows = names_count(&items->ids),
                                .columns = entries.count ? view_count(view, THAW_USERS) : 0};
    return sparse_from_triplets(context, &view->memory, &entries, &items->histories);
}

static thaw_status extend_model(thaw_context *context, thaw_view *view) {
    SCRATCH(scratch);
    const mentioned *items = &view->extra[THAW_ITEMS];
    keyed *order = NULL;
    int32_t count = 0;
    ALLOCATE(context, &scratch, order, 2 * items->ids.list.count);
    for (int32_t row = 0; row < names_count(&items->ids); row++) {
        if (view_is_newcomer(view, THAW_ITEMS, items->index_of[row])) {
            order[count++] = (keyed){(uint64_t)items->index_of[row], row};
        }
    }
    if (count == 0) {
        return THAW_OK;
    }
    sort_keyed(order, order + count, count);
    profile *fresh = NULL;
    extended_model *extended = NULL;
    ALLOCATE(context, &view->memory, fresh, count + 1);
    ALLOCATE(context, &view->memory, extended, 1);
    for (int32_t at = 0; at < count; at++) {
        fresh[at] = view_profile(view, THAW_ITEMS, name_at(&items->ids, (int32_t)order[at].index));
    }
    fresh[count] = blank_item(view_count(view, THAW_ITEMS));
    view->extended = extended;
    return model_extend(context, &view->memory, view->model, fresh, count + 1, extended);
}

static void check_scale(thaw_context *context, const thaw_view *view) {
    const feedback *meaning = &view->meaning;
    const event_rows *events = &view->events;
    int64_t outside = 0;
    for (int64_t at = 0; at < sparse_count(&events->entries); at++) {
        double value = events->entries.value[at];
        outside += (events->kind ? events->kind[at] : 0) == meaning->rating_kind &&
                   (value < meaning->low || value > meaning->high);
    }
    if (outside) {
        notify(context, "ratings outside the model's scale of %s to %s: %lld",
               format_number(meaning->low).text, format_number(meaning->high).text,
               (long long)outside);
    }
}

/* A mistyped id would otherwise pass for a taste. */
static void check_items(thaw_context *context, const thaw_view *view) {
    const catalogue *items = &view->extended->items;
    int32_t unknown = 0;
    const char *example = "";
    for (const profile *item = items->fresh; item < items->fresh + items->fresh_count; item++) {
        if (item->history.count > 0 && !is_placed(items, item->index) && unknown++ == 0) {
            example = item->id;
        }
    }
    if (unknown) {
        notify(context, "items in the history that the model knows nothing of, such as '%s': %d",
               example, unknown);
    }
}

static thaw_status add_extra(thaw_context *context, thaw_view *view, const thaw_data *log) {
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        TRY(mention(context, view, log, side));
        TRY(encode(context, view, side));
    }
    TRY(merge_histories(context, view, log));
    TRY(gather_item_histories(context, view));
    check_scale(context, view);
    TRY(extend_model(context, view));
    check_items(context, view);
    return THAW_OK;
}

thaw_status thaw_view_open(thaw_context *context, const thaw_model *model, const thaw_data *extra,
                           thaw_view **view) {
    SCRATCH(memory);
    thaw_view *made = NULL;
    *view = NULL;
    ALLOCATE(context, &memory, made, 1);
    *made = (thaw_view){.model = model,
                        .data = &model->data,
                        .meaning = model->data.meaning,
                        .extended = &model->plain};
    arena_adopt(&made->memory, &memory);
    bool is_empty =
        !extra || (!names_count(&extra->ids[THAW_USERS]) && !names_count(&extra->ids[THAW_ITEMS]));
    thaw_status status = !is_empty ? add_extra(context, made, extra) : THAW_OK;
    if (status != THAW_OK) {
        thaw_view_free(made);
        return status;
    }
    *view = made;
    return THAW_OK;
}

void thaw_view_free(thaw_view *view) {
    if (view) {
        arena_free(&view->memory);
    }
}

thaw_status view_scorer(thaw_context *context, arena *memory, const thaw_view *view,
                        void **scorer) {
    const model_kind *kind = view->model->kind;
    *scorer = (void *)view->extended->extension;
    return kind->begin ? kind->begin(context, memory, view->extended->extension, scorer) : THAW_OK;
}

thaw_status ranking_allocate(thaw_context *context, arena *memory, const thaw_view *view,
                             ranking *scores) {
    ALLOCATE(context, memory, scores->score, view->extended->items.count);
    ALLOCATE(context, memory, scores->basis, view->extended->items.count);
    return THAW_OK;
}

thaw_status ranker_open(thaw_context *context, arena *memory, const thaw_view *view,
                        ranker **opened) {
    ALLOCATE(context, memory, *opened, 1);
    TRY(ranking_allocate(context, memory, view, &(*opened)->scores));
    return view_scorer(context, memory, view, &(*opened)->scorer);
}

void view_rank(const thaw_view *view, void *scorer, const profile *user, ranking *scores) {
    memset(scores->basis, BASIS_POPULARITY, (size_t)view->extended->items.count);
    scores->offset = 0;
    view->model->kind->rank(scorer, user, scores);
}

const char *basis_name(basis rests_on) {
    static const char *const words[] = {"popularity", "history", "attributes", "random"};
    return words[rests_on];
}
