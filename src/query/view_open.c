/* Making a view: taking in the events and attributes that training never saw. */
#include "base/numbers.h"
#include "base/sort.h"
#include "query/view.h"

static thaw_status take_marks(thaw_context *context, thaw_view *view, const thaw_data *log,
                              thaw_side side) {
    mentioned *extra = &view->extra[side];
    ALLOCATE(context, &view->memory, extra->marks, names_count(&extra->ids));
    for (int32_t row = 0; row < names_count(&extra->ids); row++) {
        extra->marks[row] = (uint8_t)marks_of(log, side, row);
        if (extra->marks[row] & THAW_HIDDEN) {
            if (extra->hidden++ == 0) {
                ALLOCATE(context, &view->memory, extra->is_hidden,
                         dense_stride(view_count(view, side)));
            }
            extra->is_hidden[extra->index_of[row]] = true;
        }
    }
    return THAW_OK;
}

static thaw_status mention(thaw_context *context, thaw_view *view, const thaw_data *log,
                           thaw_side side) {
    mentioned *extra = &view->extra[side];
    TRY(names_copy(context, &view->memory, &log->ids[side], &extra->ids));
    TRY(number_ids(context, &view->memory, &extra->ids, &view->data->ids[side], view->data->seed,
                   &extra->added, &extra->index_of));
    for (int32_t row = 0; side == THAW_USERS && row < names_count(&extra->ids); row++) {
        TRY(check_user(context, view->data, extra->index_of[row]));
    }
    TRY(take_marks(context, view, log, side));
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
        if (is_described(extra, row) && !(extra->marks[row] & THAW_OWN_ATTRIBUTES) &&
            is_trained(view, side, extra->index_of[row])) {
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

/* Adds what training saw of the mentioned users. */
static thaw_status add_trained(thaw_context *context, thaw_view *view, const event_rows *trained,
                               event_rows *recent) {
    SCRATCH(scratch);
    const mentioned *users = &view->extra[THAW_USERS];
    event_row *stored = NULL;
    ALLOCATE(context, &scratch, stored, names_count(&users->ids));
    for (int32_t row = 0; row < names_count(&users->ids); row++) {
        if (is_trained(view, THAW_USERS, users->index_of[row]) &&
            !(users->marks[row] & THAW_OWN_EVENTS)) {
            stored[row] = events_of(trained, users->index_of[row]);
        }
    }
    return events_overlay(context, &view->memory, stored, recent);
}

static thaw_status drop_blank_item(thaw_context *context, arena *memory, event_rows *events) {
    event_rows all = *events;
    bool *keep = NULL;
    ALLOCATE(context, memory, keep, sparse_count(&all.entries));
    for (int64_t at = 0; at < sparse_count(&all.entries); at++) {
        keep[at] = all.entries.index[at] < all.entries.columns;
    }
    return events_select(context, memory, &all, keep, events);
}

/* One rating of 50 on a scale of 5 would otherwise outweigh all the others. */
static void clamp_ratings(thaw_context *context, const thaw_view *view) {
    const feedback *meaning = &view->meaning;
    const event_rows *events = &view->events;
    int64_t outside = 0;
    for (int64_t at = 0; at < sparse_count(&events->entries); at++) {
        double value = events->entries.value[at];
        if ((events->kind ? events->kind[at] : 0) == meaning->rating_kind &&
            (value < meaning->low || value > meaning->high)) {
            events->entries.value[at] = CLAMP(value, meaning->low, meaning->high);
            outside++;
        }
    }
    if (outside) {
        notify(context,
               "ratings outside the model's scale of %s to %s count as its nearer end: %lld",
               format_number(meaning->low).text, format_number(meaning->high).text,
               (long long)outside);
    }
}

static thaw_status merge_histories(thaw_context *context, thaw_view *view, const thaw_data *log) {
    SCRATCH(scratch);
    mentioned *users = &view->extra[THAW_USERS];
    const names *items = &log->ids[THAW_ITEMS];
    int32_t blank = view_count(view, THAW_ITEMS);
    int32_t *index_of = NULL;
    bool has_blank = false;
    ALLOCATE(context, &scratch, index_of, names_count(items));
    for (int32_t at = 0; at < names_count(items); at++) {
        int32_t index = view_find(view, THAW_ITEMS, name_at(items, at));
        index_of[at] = index < 0 ? blank : index;
        has_blank |= index < 0;
    }
    uint8_t kind_of[MOST_KINDS] = {0};
    renumbering numbers = {{NULL, index_of}, {names_count(&users->ids), blank}, kind_of};
    TRY(feedback_extend(context, &view->memory, log, &view->data->meaning, &view->meaning,
                        kind_of));
    TRY(events_group(context, &scratch, log, &numbers, &view->meaning, &view->events));
    TRY(has_blank ? drop_blank_item(context, &scratch, &view->events) : THAW_OK);
    TRY(events_set_aside(context, &scratch, &view->meaning, &view->events, &view->shown));
    clamp_ratings(context, view);
    TRY(add_trained(context, view, &view->data->events, &view->events));
    if (view->shown.entries.start) {
        TRY(add_trained(context, view, &view->data->shown, &view->shown));
    }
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

static thaw_status add_users(thaw_context *context, thaw_view *view, const thaw_data *log) {
    TRY(mention(context, view, log, THAW_USERS));
    TRY(encode(context, view, THAW_USERS));
    return merge_histories(context, view, log);
}

static thaw_status add_both(thaw_context *context, thaw_view *view, const thaw_data *log) {
    TRY(mention(context, view, log, THAW_ITEMS));
    TRY(encode(context, view, THAW_ITEMS));
    TRY(add_users(context, view, log));
    TRY(gather_item_histories(context, view));
    TRY(extend_model(context, view));
    check_items(context, view);
    return THAW_OK;
}

static bool is_empty(const thaw_data *extra) {
    bool has_any = extra && names_count(&extra->kinds);
    for (thaw_side side = THAW_USERS; extra && side <= THAW_ITEMS; side++) {
        has_any |= names_count(&extra->ids[side]) || names_count(&extra->attributes[side].columns);
    }
    return !has_any;
}

/* Without a view of `items`, they are the model's and those of the extra data. */
static thaw_status open_view(thaw_context *context, const thaw_model *model, const thaw_view *items,
                             const thaw_data *extra, thaw_view **view) {
    SCRATCH(memory);
    thaw_view *made = NULL;
    *view = NULL;
    if (model->data.owners.team || (extra && extra->team)) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "this process has only a share of the data; save the model and load it");
    }
    ALLOCATE(context, &memory, made, 1);
    *made = (thaw_view){.model = model,
                        .data = &model->data,
                        .meaning = model->data.meaning,
                        .extended = items ? items->extended : &model->plain};
    made->on_items = items ? items->on_items : &made->own;
    if (items) {
        made->extra[THAW_ITEMS] = items->extra[THAW_ITEMS];
    }
    arena_adopt(&made->memory, &memory);
    thaw_status status =
        is_empty(extra) ? THAW_OK : (items ? add_users : add_both)(context, made, extra);
    if (status != THAW_OK) {
        thaw_view_free(made);
        return status;
    }
    *view = made;
    return THAW_OK;
}

thaw_status thaw_view_open(thaw_context *context, const thaw_model *model, const thaw_data *extra,
                           thaw_view **view) {
    return open_view(context, model, NULL, extra, view);
}

thaw_status thaw_view_open_beside(thaw_context *context, const thaw_view *items,
                                  const thaw_data *extra, thaw_view **view) {
    *view = NULL;
    if (extra &&
        (names_count(&extra->attributes[THAW_ITEMS].columns) || extra->marked[THAW_ITEMS])) {
        return FAIL(context, THAW_BAD_ARGUMENT, "a view beside another cannot describe items");
    }
    return open_view(context, items->model, items, extra, view);
}

void thaw_view_free(thaw_view *view) {
    if (view) {
        verdicts_drop(&view->own);
        arena_free(&view->memory);
    }
}
