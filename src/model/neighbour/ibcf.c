/* `ibcf`: the items that are similar to those in the history. */
#include "model/neighbour/item_links.h"

#include <math.h>

/* How strongly the history's mean lift counts beside an item's own reach, and how many items
 * with no lift that mean is damped with. */
static const double LIFT_WEIGHT = 4;
static const double LIFT_DAMPING = 8;

enum { NEAREST_KEPT = 24 };

typedef struct ibcf {
    neighbour_options options;
    item_links links;
} ibcf;

typedef struct ibcf_extension {
    const ibcf *model;
    const catalogue *items;
    item_links fresh;
} ibcf_extension;

typedef struct ibcf_scorer {
    const item_links *links[2]; /* trained, then fresh */
    ballot box;
} ibcf_scorer;

static thaw_status fit(const training *job, void *state) {
    ibcf *model = state;
    model->links.depth = MIN(model->options.k, NEAREST_KEPT);
    return links_fit(job, &model->options, &model->links);
}

static thaw_status store_state(store file, const dataset *data, void *state) {
    return links_store(file, data, &((ibcf *)state)->links);
}

static thaw_status extend(thaw_context *context, arena *memory, const void *state,
                          const catalogue *items, const void **extension) {
    ibcf_extension *made = NULL;
    ALLOCATE(context, memory, made, 1);
    *made = (ibcf_extension){.model = state, .items = items};
    *extension = made;
    return links_fold_in(context, memory, &made->model->options, items, &made->fresh);
}

static thaw_status begin(thaw_context *context, arena *memory, const void *extension,
                         void **scorer) {
    const ibcf_extension *shared = extension;
    ibcf_scorer *self = NULL;
    ALLOCATE(context, memory, self, 1);
    self->links[0] = &shared->model->links;
    self->links[1] = &shared->fresh;
    TRY(ballot_open(context, memory, &shared->model->options, shared->items, &self->box));
    self->box.own_share = 1;
    self->box.reach_is_liking = true;
    *scorer = self;
    return THAW_OK;
}

/* The links from an item, which are about to be voted on. */
static sparse_row links_from(ballot *box, const sparse *links, int32_t item) {
    return item < links->rows ? ballot_admit(box, row_of(links, item)) : (sparse_row){0};
}

static double residual_at(const ballot *box, sparse_row history, int32_t at) {
    return value_at(history, at) - box->centre -
           item_centre(box->options, box->items->base, history.index[at]);
}

/* How far an entry of the history draws the user to its neighbours: 1 for the top of the scale or
 * for one event, and less than 0 for a dislike. */
static double pull_of(const ballot *box, double value) {
    const feedback *scale = &box->items->data->meaning;
    if (!has_ratings(box->items->data)) {
        return copysign(evidence_of(scale, value), value);
    }
    double range = scale->high - scale->low;
    return range > 0 ? CLAMP(1 - 1.2 * (scale->high - value) / range, -0.2, 1) : 1;
}

static void vote_on_taste(ibcf_scorer *self, sparse_row history) {
    for (int32_t next = 0; next < history.count; next++) {
        double residual = residual_at(&self->box, history, next);
        for (int layer = 0; layer < COUNT_OF(self->links); layer++) {
            sparse_row row =
                links_from(&self->box, &self->links[layer]->taste, history.index[next]);
            for (int32_t at = 0; at < row.count; at++) {
                cast_vote(&self->box.votes[row.index[at]], value_at(row, at), residual);
            }
        }
    }
}

static void vote_on_habit(ibcf_scorer *self, sparse_row history) {
    double total = LIFT_DAMPING;
    for (int32_t next = 0; next < history.count; next++) {
        total += fabs(pull_of(&self->box, value_at(history, next)));
    }
    for (int32_t next = 0; next < history.count; next++) {
        double weight = LIFT_WEIGHT * pull_of(&self->box, value_at(history, next)) / total;
        for (int layer = 0; layer < COUNT_OF(self->links); layer++) {
            sparse_row row =
                links_from(&self->box, &self->links[layer]->habit, history.index[next]);
            for (int32_t at = 0; at < row.count; at++) {
                self->box.reach[row.index[at]] += weight * value_at(row, at);
            }
        }
    }
}

static void hold_vote(ibcf_scorer *self, const profile *user, sparse_row items) {
    ballot_clear(&self->box, user);
    ballot_narrow(&self->box, items);
    if (self->box.votes) {
        vote_on_taste(self, user->history);
    }
    vote_on_habit(self, user->history);
}

static void rank_some(void *scorer, const profile *user, sparse_row items, ranking *scores) {
    ibcf_scorer *self = scorer;
    hold_vote(self, user, items);
    ballot_rank(&self->box, user, items, scores);
}

static void find_best(void *scorer, shortlist *lists, int32_t count) {
    ibcf_scorer *self = scorer;
    for (shortlist *list = lists; list < lists + count; list++) {
        if (ranks_by_chance(&self->box, &list->user)) {
            hold_vote(self, &list->user, EVERY_ITEM);
            ballot_shortlist(&self->box, list);
        }
    }
}

static void predict(void *scorer, const profile *user, prediction *ratings, int64_t count) {
    ibcf_scorer *self = scorer;
    ballot_clear(&self->box, user);
    ballot_narrow_to_ratings(&self->box, ratings, count);
    vote_on_taste(self, user->history);
    ballot_predict(&self->box, ratings, count);
}

static double link_between(const ibcf_scorer *self, bool is_taste, int32_t from, int32_t to) {
    double weight = 0;
    for (int layer = 0; layer < COUNT_OF(self->links); layer++) {
        const item_links *links = self->links[layer];
        weight += entry_of(is_taste ? &links->taste : &links->habit, from, to);
    }
    return weight;
}

/* Names the liked items that lead here; failing those, any item that raised the score. */
static void explain(void *scorer, const profile *user, int32_t item, reason *why) {
    ibcf_scorer *self = scorer;
    sparse_row history = user->history;
    ballot_clear(&self->box, user); /* for the user's centre */
    why->side = THAW_ITEMS;
    for (int pass = 0; pass < 2 && why->named.count == 0; pass++) {
        why->words = pass == 0 ? "because you liked" : "because you rated";
        for (int32_t at = 0; at < history.count; at++) {
            int32_t from = history.index[at];
            double push =
                pull_of(&self->box, value_at(history, at)) * link_between(self, false, from, item) +
                residual_at(&self->box, history, at) / self->box.items->base->spread *
                    link_between(self, true, from, item);
            if (push > 0 &&
                (pass > 0 || value_at(history, at) >= self->box.items->base->liked_from)) {
                best_offer(&why->named, (scored){(float)push, from});
            }
        }
    }
}

static const sparse *nearest_items(const void *state, int64_t wanted) {
    const item_links *links = &((const ibcf *)state)->links;
    return links->nearest.start && wanted <= links->depth ? &links->nearest : NULL;
}

const model_kind ibcf_kind = {
    .name = "ibcf",
    .summary = "Items similar to the user's, by bias-corrected distance correlation (Bias-Corr-CF)",
    .options = ibcf_options,
    .presets = neighbour_presets,
    .state_size = sizeof(ibcf),
    .divides = DIVIDES_WORK,
    .has_gpu_form = true,
    .fit = fit,
    .store = store_state,
    .extend = extend,
    .begin = begin,
    .is_lazy = true,
    .rank_some = rank_some,
    .shortlist = find_best,
    .predict = predict,
    .explain = explain,
    .likeness = neighbour_likeness,
    .nearest_items = nearest_items,
};
