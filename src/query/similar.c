/* The nearest users of a user, or items of an item. */
#include "query/likeness.h"
#include "query/lists.h"

#include <math.h>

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
    TRY(likeness_open(context, view, side, wanted, &shared));
    list_source source = {.view = view,
                          .request = request,
                          .asker = side,
                          .listed = side,
                          .stage = "Comparing",
                          .listed_heading = "similar",
                          .shared = &shared,
                          .begin = begin,
                          .score = score};
    return make_lists(context, &source, lists);
}
