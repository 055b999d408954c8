/* Each user's best items. */
#include "query/diversity.h"
#include "query/lists.h"

typedef struct recommender {
    void *scorer;
    diversifier variety;
} recommender;

static thaw_status begin(const list_source *source, thaw_context *context, arena *memory,
                         void **scorer) {
    recommender *self = NULL;
    ALLOCATE(context, memory, self, 1);
    *scorer = self;
    if (source->arrange) {
        TRY(diversifier_begin(context, memory, source->shared, source->request->diversity,
                              &self->variety));
    }
    return view_scorer(context, memory, source->view, &self->scorer);
}

static void score(const list_source *source, void *scorer, const profile *user, ranking *scores) {
    view_rank(source->view, ((recommender *)scorer)->scorer, user, scores);
}

static void find_best(const list_source *source, void *scorer, shortlist *lists, int32_t count) {
    source->view->model->kind->shortlist(((recommender *)scorer)->scorer, lists, count);
}

static void arrange(void *scorer, list_entry *pool, int32_t count, int32_t length) {
    diversify(&((recommender *)scorer)->variety, pool, count, length);
}

static void explain(const list_source *source, void *scorer, const profile *user, int32_t item,
                    reason *why) {
    if (source->view->model->kind->explain) {
        source->view->model->kind->explain(((recommender *)scorer)->scorer, user, item, why);
    }
}

thaw_status thaw_recommend(thaw_context *context, const thaw_view *view,
                           const thaw_list_request *request, thaw_table **lists) {
    likeness items = {0};
    list_source source = {.view = view,
                          .request = request,
                          .asker = THAW_USERS,
                          .listed = THAW_ITEMS,
                          .stage = "Recommending",
                          .listed_heading = "item",
                          .takes_diversity = true,
                          .shared = &items,
                          .begin = begin,
                          .score = score,
                          .shortlist = view->model->kind->shortlist ? find_best : NULL,
                          .explain = explain};
    *lists = NULL;
    if (!(request->diversity >= 0 && request->diversity <= 1)) {
        return FAIL(context, THAW_BAD_ARGUMENT, "diversity must be from 0 to 1");
    }
    if (request->diversity > 0) {
        source.pool = diversity_pool(MAX(request->length, USUAL_LENGTH));
        source.arrange = arrange;
        TRY(likeness_open(context, view, THAW_ITEMS, INT32_MAX, &items));
    }
    return make_lists(context, &source, lists);
}
