/* `bias`: rating = mean + user bias + item bias, and lists by that rating. */
#include "base/sort.h"
#include "model/kind.h"

#include <math.h>

typedef struct bias_model {
    bias_damping damping;
    baseline fitted;
} bias_model;

typedef struct bias_extension {
    const catalogue *items;
    baseline biases;
    scored *ranked; /* the trained items, the best first, and then the added ones likewise */
} bias_extension;

static const option options[] = {
    {"user_damping",
     OPTION_REAL,
     offsetof(bias_model, damping.user),
     "5",
     "How many average ratings a user's bias is damped with",
     {0, 1e6},
     {0.5, 50}},
    {"item_damping",
     OPTION_REAL,
     offsetof(bias_model, damping.item),
     "10",
     "How many average ratings an item's bias is damped with",
     {0, 1e6},
     {0.5, 50}},
    {0},
};

static thaw_status fit(const training *job, void *state) {
    bias_model *model = state;
    return baseline_fit(job->context, job->memory, job->data, model->damping, &model->fitted);
}

static thaw_status store_state(store file, const dataset *data, void *state) {
    return baseline_store(file, data, &((bias_model *)state)->fitted);
}

/* In implicit feedback an item's bias is its popularity. */
static thaw_status rank_items(thaw_context *context, arena *memory, bias_extension *self) {
    SCRATCH(scratch);
    const catalogue *items = self->items;
    int32_t count = items->count - 1;
    float *scores = NULL;
    keyed *order = NULL;
    ALLOCATE(context, &scratch, scores, count);
    ALLOCATE_UNSET(context, &scratch, order, 2 * (int64_t)count);
    ALLOCATE_UNSET(context, memory, self->ranked, count);
    for (int32_t item = 0; item < count; item++) {
        scores[item] = has_ratings(items->data) ? (float)self->biases.item_bias[item]
                                                : items->base->popularity[item];
        order[item] = (keyed){key_of_number(-scores[item]), item};
    }
    int32_t trained = count_of(items->data, THAW_ITEMS);
    sort_keyed(order, order + count, trained);
    sort_keyed(order + trained, order + count, count - trained);
    for (int32_t place = 0; place < count; place++) {
        int32_t item = (int32_t)order[place].index;
        self->ranked[place] = (scored){scores[item], item, BASIS_POPULARITY};
    }
    return THAW_OK;
}

static thaw_status extend(thaw_context *context, arena *memory, const void *state,
                          const catalogue *items, const void **extension) {
    bias_extension *made = NULL;
    ALLOCATE(context, memory, made, 1);
    made->items = items;
    *extension = made;
    TRY(baseline_extend(context, memory, &((const bias_model *)state)->fitted, items,
                        &made->biases));
    return rank_items(context, memory, made);
}

static double expected_of(const bias_extension *self, const profile *user) {
    return self->biases.mean + baseline_user_bias(&self->biases, user->history);
}

/* The lists go down the ranking together, and so pass over a blocked item only once. */
static void offer_ranked(const bias_extension *self, shortlist *lists, int32_t count, span places) {
    int32_t trained = count_of(self->items->data, THAW_ITEMS);
    shortlist *open[MOST_SHORTLISTS];
    for (int32_t at = 0; at < count; at++) {
        open[at] = &lists[at];
    }
    for (int64_t place = places.first; place < places.end && count > 0; place++) {
        scored item = self->ranked[place];
        if (lists->is_blocked && lists->is_blocked[item.index]) {
            continue;
        }
        for (int32_t at = count - 1; at >= 0; at--) {
            const best *kept = item.index < trained ? &open[at]->trained : &open[at]->added;
            shortlist_offer(open[at], self->items, item);
            if (kept->count == kept->capacity || item.score < shortlist_bar(open[at])) {
                open[at] = open[--count];
            }
        }
    }
}

static void find_best(void *scorer, shortlist *lists, int32_t count) {
    const bias_extension *self = scorer;
    int32_t trained = count_of(self->items->data, THAW_ITEMS);
    offer_ranked(self, lists, count, (span){0, trained});
    offer_ranked(self, lists, count, (span){trained, self->items->count - 1});
    for (int32_t at = 0; has_ratings(self->items->data) && at < count; at++) {
        lists[at].offset = expected_of(self, &lists[at].user);
    }
}

/* In implicit feedback the query path supplies the popularity. */
static void rank_some(void *scorer, const profile *user, sparse_row items, ranking *scores) {
    const bias_extension *self = scorer;
    bool is_rated = has_ratings(self->items->data);
    scores->offset = expected_of(self, user);
    for (int32_t at = 0; at < items.count; at++) {
        scores->score[at] = is_rated ? (float)self->biases.item_bias[item_at(items, at)] : NAN;
    }
}

static void predict(void *scorer, const profile *user, prediction *ratings, int64_t count) {
    const baseline *biases = &((const bias_extension *)scorer)->biases;
    double expected = expected_of(scorer, user);
    for (int64_t at = 0; at < count; at++) {
        ratings[at].rating = expected + biases->item_bias[ratings[at].item];
        ratings[at].basis = user->history.count ? BASIS_HISTORY : BASIS_POPULARITY;
    }
}

const model_kind bias_kind = {
    .name = "bias",
    .summary = "Baseline: the mean rating plus a user's and an item's bias",
    .options = options,
    .state_size = sizeof(bias_model),
    .fit = fit,
    .store = store_state,
    .extend = extend,
    .is_baseline = true,
    .is_lazy = true,
    .shortlist = find_best,
    .rank_some = rank_some,
    .predict = predict,
};
