/* The nearest users of a user, or items of an item. */
#include "query/likeness.h"
#include "query/lists.h"

#include <math.h>

enum { TILE_ITEMS = 512 };

static thaw_status begin(const list_source *source, thaw_context *context, arena *memory,
                         void **scorer) {
    likeness_scorer *self = NULL;
    ALLOCATE(context, memory, self, 1);
    *scorer = self;
    return likeness_begin(context, memory, source->shared, self);
}

static void score(const list_source *source, void *scorer, const profile *asker, ranking *scores) {
    (void)source;
    likeness_score(scorer, asker, scores);
    if (asker->index >= 0) {
        scores->score[asker->index] = -INFINITY;
    }
}

static void offer_tile(likeness_scorer *self, sparse_row tile, shortlist *list) {
    float scores[TILE_ITEMS];
    uint8_t bases[TILE_ITEMS];
    for (int32_t at = tile.count; at < dense_stride(tile.count); at++) {
        scores[at] = NAN;
    }
    likeness_score_some(self, &list->user, tile, &(ranking){scores, bases});
    for (int32_t next = 0; next < tile.count;) {
        int32_t places[FOUND_AT_ONCE + SPARE_PLACES];
        hopefuls found = {scores, shortlist_bar(list), places, FOUND_AT_ONCE};
        next = self->shared->kernel->find_hopefuls(&found, next, tile.count);
        for (const int32_t *at = places; at < places + found.count; at++) {
            if (tile.index[*at] != list->user.index) {
                scored item = {scores[*at], tile.index[*at], bases[*at]};
                shortlist_offer(list, &self->shared->view->extended->items, item);
            }
        }
    }
}

/* The askers, which here are items, all visit a tile of the catalogue while it is in the cache. */
static void find_nearest(const list_source *source, void *scorer, shortlist *lists, int32_t count) {
    int32_t items = view_count(source->view, THAW_ITEMS);
    int32_t indices[TILE_ITEMS];
    const model_kind *kind = source->view->model->kind;
    void *own = ((likeness_scorer *)scorer)->scorer;
    if (kind->shortlist_similar && kind->shortlist_similar(own, lists, count)) {
        return;
    }
    for (int32_t first = 0; first < items; first += TILE_ITEMS) {
        sparse_row tile = {MIN(TILE_ITEMS, items - first), indices};
        for (int32_t at = 0; at < tile.count; at++) {
            indices[at] = first + at;
        }
        for (shortlist *list = lists; list < lists + count; list++) {
            offer_tile(scorer, tile, list);
        }
    }
}

thaw_status thaw_similar(thaw_context *context, const thaw_view *view, thaw_side side,
                         const thaw_list_request *request, thaw_table **lists) {
    likeness shared = {0};
    *lists = NULL;
    if (side != THAW_USERS && side != THAW_ITEMS) {
        return FAIL(context, THAW_BAD_ARGUMENT, "the side is neither users nor items");
    }
    bool is_narrowed = request->only.at || request->where.count;
    int64_t wanted = is_narrowed ? INT32_MAX
                                 : CLAMP(request->length, USUAL_LENGTH, INT32_MAX) +
                                       request->except.count + view->extra[side].hidden;
    if (side == THAW_USERS || !likeness_recall(view, request->ids, wanted, &shared)) {
        TRY(likeness_open(context, view, side, wanted, &shared));
    }
    list_source source = {.view = view,
                          .request = request,
                          .asker = side,
                          .listed = side,
                          .stage = "Comparing",
                          .listed_heading = "similar",
                          .shared = &shared,
                          .begin = begin,
                          .score = score};
    if (side == THAW_ITEMS && view->model->kind->similar_some) {
        source.shortlist = find_nearest;
    }
    return make_lists(context, &source, lists);
}
