#include "query/filter.h"

#include "data/condition.h"

#include <math.h>
#include <string.h>

static thaw_status judge(thaw_context *context, arena *memory, const thaw_view *view,
                         thaw_side side, const char *text, const verdict **found) {
    SCRATCH(scratch);
    condition test = {0};
    int32_t column = 0;
    int32_t count = view_count(view, side);
    verdict *made = NULL;
    if (side == THAW_USERS && view->model->is_stripped) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "a stripped model has no users' attributes to test");
    }
    TRY(condition_parse(context, &scratch, text, &test));
    TRY(condition_column(context, &test, view->data, side, view_columns(view, side), &column));
    ALLOCATE(context, memory, made, 1);
    ALLOCATE(context, memory, made->fails, count);
    TRY(arena_print(context, memory, &made->condition, "%s", text));
    for (int32_t index = 0; index < count; index++) {
        made->fails[index] = !condition_is_met(&test, view_attribute(view, side, index, column));
        made->is_any_met |= !made->fails[index];
    }
    if (side == THAW_ITEMS) {
        verdicts_keep(view->on_items, made, memory, count);
    }
    *found = made;
    return THAW_OK;
}

static thaw_status require(thaw_context *context, const thaw_view *view, thaw_side side,
                           const char *text, uint8_t *restrict is_blocked) {
    SCRATCH(scratch);
    const verdict *found = side == THAW_ITEMS ? verdicts_find(view->on_items, text) : NULL;
    int32_t count = view_count(view, side);
    TRY(found ? THAW_OK : judge(context, &scratch, view, side, text, &found));
    for (int32_t index = 0; index < count; index++) {
        is_blocked[index] |= found->fails[index];
    }
    if (!found->is_any_met) {
        notify(context, "no %s meets '%s'", side_name(side), text);
    }
    return THAW_OK;
}

static void allow_only(thaw_context *context, const thaw_view *view, thaw_side side,
                       thaw_strings ids, uint8_t *is_blocked) {
    int64_t unknown = 0;
    const char *example = "";
    memset(is_blocked, true, (size_t)view_count(view, side));
    for (int64_t at = 0; at < ids.count; at++) {
        int32_t index = view_find(view, side, ids.at[at]);
        if (index >= 0) {
            is_blocked[index] = false;
        } else if (unknown++ == 0) {
            example = ids.at[at];
        }
    }
    if (unknown) {
        notify(context, "%lld allowed %ss, such as '%s', are unknown; --%ss can add them",
               (long long)unknown, side_name(side), example, side_name(side));
    }
}

thaw_status find_blocked(thaw_context *context, arena *memory, const thaw_view *view,
                         thaw_side side, const thaw_list_request *request,
                         const uint8_t **is_blocked) {
    const uint8_t *is_hidden = view->extra[side].is_hidden;
    int32_t count = view_count(view, side);
    uint8_t *marks = NULL;
    *is_blocked = is_hidden;
    if (!request->only.at && !request->except.count && !request->where.count) {
        return THAW_OK;
    }
    ALLOCATE(context, memory, marks, dense_stride(count));
    if (request->only.at) {
        allow_only(context, view, side, request->only, marks);
    }
    for (int32_t index = 0; is_hidden && index < count; index++) {
        marks[index] |= is_hidden[index];
    }
    for (int64_t at = 0; at < request->except.count; at++) {
        int32_t index = view_find(view, side, request->except.at[at]);
        if (index >= 0) {
            marks[index] = true;
        }
    }
    for (int64_t at = 0; at < request->where.count; at++) {
        TRY(require(context, view, side, request->where.at[at], marks));
    }
    *is_blocked = marks;
    return THAW_OK;
}

thaw_status find_exclusions(thaw_context *context, const feedback *meaning, thaw_strings kinds,
                            bool excludes[MOST_KINDS]) {
    for (int32_t kind = 0; kind < names_count(&meaning->kinds); kind++) {
        excludes[kind] = !kinds.at;
    }
    for (int64_t at = 0; kinds.at && at < kinds.count; at++) {
        int32_t kind = names_find(&meaning->kinds, fold_name(kinds.at[at]).text);
        if (kind < 0 && is_usual_event(kinds.at[at])) { /* as in a shop that has yet to sell */
            notify(context, "there is no event '%s' to exclude", kinds.at[at]);
            continue;
        }
        if (kind < 0) {
            set_message(context, "there is no event '%s' to exclude; the data has", kinds.at[at]);
            for (kind = 0; kind < names_count(&meaning->kinds); kind++) {
                set_message(context, "%s%s %s", context->message, kind ? "," : "",
                            name_at(&meaning->kinds, kind));
            }
            return THAW_BAD_ARGUMENT;
        }
        excludes[kind] = true;
    }
    return THAW_OK;
}
