/* Each user's best items. */
#include "query/lists.h"

#include <math.h>

static thaw_status begin(const list_source *source, thaw_context *context, arena *memory,
                         void **scorer) {
    return view_scorer(context, memory, source->view, scorer);
}

static void score(const list_source *source, void *scorer, const profile *user, ranking *scores) {
    const bool *excludes = source->shared;
    view_rank(source->view, scorer, user, scores);
    for (int32_t at = 0; at < user->events.entries.count; at++) {
        if (excludes[kind_at(user->events, at)]) {
            scores->score[user->events.entries.index[at]] = -INFINITY;
        }
    }
}

static thaw_status find_exclusions(thaw_context *context, const feedback *meaning,
                                   thaw_strings kinds, bool excludes[MOST_KINDS]) {
    for (int32_t kind = 0; kind < names_count(&meaning->kinds); kind++) {
        excludes[kind] = !kinds.at;
    }
    for (int64_t at = 0; kinds.at && at < kinds.count; at++) {
        int32_t kind = names_find(&meaning->kinds, fold_name(kinds.at[at]).text);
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

thaw_status thaw_recommend(thaw_context *context, const thaw_view *view,
                           const thaw_list_request *request, thaw_table **lists) {
    bool excludes[MOST_KINDS] = {0};
    *lists = NULL;
    TRY(find_exclusions(context, &view->meaning, request->exclude_events, excludes));
    list_source source = {.view = view,
                          .request = request,
                          .asker = THAW_USERS,
                          .listed = THAW_ITEMS,
                          .stage = "Recommending",
                          .listed_heading = "item",
                          .popularity = view->extended->items.base->popularity,
                          .shared = excludes,
                          .begin = begin,
                          .score = score,
                          .explain = view->model->kind->explain};
    return make_lists(context, &source, lists);
}
