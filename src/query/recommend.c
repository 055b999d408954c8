/* Each user's best items. */
#include "query/diversity.h"
#include "query/lists.h"

enum { FIRST_RUN = 256, LONGEST_RUN = 4096 }; /* of items that are scored together */
enum { WORTHWHILE_ONE_IN = 3 }; /* with more items in reach, scoring all in order is quicker */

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
        TRY(diversifier_begin(context, memory, source->shared, &self->variety));
    }
    return view_scorer(context, memory, source->view, &self->scorer);
}

static void score(const list_source *source, void *scorer, const profile *user, ranking *scores) {
    view_rank(source->view, ((recommender *)scorer)->scorer, user, scores);
}

static void score_some(const list_source *source, void *scorer, const profile *user,
                       sparse_row items, ranking *scores) {
    view_rank_some(source->view, ((recommender *)scorer)->scorer, user, items, scores);
}

static void find_best(const list_source *source, void *scorer, shortlist *lists, int32_t count) {
    source->view->model->kind->shortlist(((recommender *)scorer)->scorer, lists, count);
}

/* Whether the item at this place among the most rated could still enter the list. */
static bool is_in_reach(const catalogue *items, const shortlist *list, int32_t place) {
    double raters = items->base->raters[items->by_raters[place]];
    return (raters + 1) * ROUNDING_ROOM >= (double)shortlist_bar(list) * items->base->users;
}

static void search_most_rated(const thaw_view *view, void *scorer, shortlist *list) {
    const catalogue *items = &view->extended->items;
    float score[LONGEST_RUN];
    uint8_t bases[LONGEST_RUN];
    for (int32_t done = 0; done < items->count - 1 && is_in_reach(items, list, done);) {
        if (done > 0 && is_in_reach(items, list, (items->count - 1) / WORTHWHILE_ONE_IN)) {
            list->trained.count = list->added.count = 0;
            return;
        }
        sparse_row run = {0, items->by_raters + done};
        int32_t most = MIN(done == 0 ? FIRST_RUN : LONGEST_RUN, items->count - 1 - done);
        while (run.count < most && is_in_reach(items, list, done + run.count)) {
            run.count++;
        }
        view_rank_some(view, scorer, &list->user, run, &(ranking){score, bases});
        for (int32_t at = 0; at < run.count; at++) {
            shortlist_offer(list, items, (scored){score[at], run.index[at], bases[at]});
        }
        done += run.count;
    }
}

static void find_among_most_rated(const list_source *source, void *scorer, shortlist *lists,
                                  int32_t count) {
    for (shortlist *list = lists; list < lists + count; list++) {
        search_most_rated(source->view, ((recommender *)scorer)->scorer, list);
    }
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
    const model_kind *kind = view->model->kind;
    SCRATCH(scratch);
    diversity variety = {0};
    list_source source = {.view = view,
                          .request = request,
                          .asker = THAW_USERS,
                          .listed = THAW_ITEMS,
                          .stage = "Recommending",
                          .listed_heading = "item",
                          .takes_diversity = true,
                          .shared = &variety,
                          .begin = begin,
                          .score = score,
                          .score_some = kind->rank || request->explain ? NULL : score_some,
                          .shortlist = kind->shortlist ? find_best : NULL,
                          .explain = explain};
    *lists = NULL;
    if (!(request->diversity >= 0 && request->diversity <= 1)) {
        return FAIL(context, THAW_BAD_ARGUMENT, "diversity must be from 0 to 1");
    }
    if (kind->is_capped_by_raters && kind->is_capped_by_raters(view->data)) {
        source.shortlist = find_among_most_rated;
    }
    if (request->diversity > 0) {
        source.pool = diversity_pool(MAX(request->length, USUAL_LENGTH));
        source.arrange = arrange;
        TRY(diversity_open(context, &scratch, view, request, &variety));
    }
    return make_lists(context, &source, lists);
}
