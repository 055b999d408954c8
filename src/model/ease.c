/* `ease`: each item's score is a weighted sum over the history. */
#include "model/ease.h"

#include "io/store_data.h"

#include <math.h>
#include <string.h>

enum { MOST_LOOKED_UP = 6 }; /* items; for more, adding up whole rows is quicker */

typedef struct ease_extension {
    const ease_weights *weights;
    const catalogue *items;
    const kernels *kernel;
    sparse fresh; /* the weights to and from the fresh items */
} ease_extension;

typedef struct ease_scorer {
    ease_extension shared;
    float *entries;
    float *sums;
} ease_scorer;

static const option options[] = {
    {"regularization",
     OPTION_REAL,
     offsetof(ease_model, regularisation),
     "1",
     "Multiplies the penalty on the weights that suits the data",
     {1e-3, 1e4},
     {0.1, 10}},
    {0},
};

float ease_entry(const feedback *meaning, double value) {
    if (meaning->type == FEEDBACK_IMPLICIT) {
        return value < 0 ? -0.5F : (float)sqrt(evidence_of(meaning, value));
    }
    return (float)preference_of(meaning, value);
}

/* A dislike counts against its neighbours only in a query. Were it learned from too, two dislikes
 * would multiply into a recommendation. */
static float learned_entry(const feedback *meaning, double value) {
    return fmaxf(ease_entry(meaning, value), 0);
}

static thaw_status fit(const training *job, void *state) {
    SCRATCH(scratch);
    ease_model *model = state;
    sparse entries = job->data->matrix;
    ALLOCATE(job->context, &scratch, entries.value, sparse_count(&entries));
    for (int64_t at = 0; at < sparse_count(&entries); at++) {
        entries.value[at] = learned_entry(&job->data->meaning, job->data->matrix.value[at]);
    }
    double noise = noise_level(job->base, job->data);
    return ease_fit(job->context, job->memory, &entries, model->regularisation * noise * noise,
                    model->thrift, &model->weights);
}

static thaw_status store_state(store file, const dataset *data, void *state) {
    ease_weights *weights = &((ease_model *)state)->weights;
    int32_t items = count_of(data, THAW_ITEMS);
    STORE(file, "inverse_diagonal", weights->inverse_diagonal, items);
    if (store_has(file, "scales", weights->all.scales)) {
        if (file.is_loading) {
            weights->all = packed_shape(items);
        }
        int64_t count = (int64_t)items * weights->all.stride;
        if (store_has(file, "coarse", weights->all.bytes)) {
            STORE(file, "coarse", weights->all.bytes, count);
        } else {
            STORE(file, "all", weights->all.shorts, count);
        }
        STORE(file, "scales", weights->all.scales, items);
    }
    return store_sparse(store_part(file, "strongest"), &weights->strongest, items, items);
}

static thaw_status begin(thaw_context *context, arena *memory, const void *extension,
                         void **scorer) {
    ease_scorer *self = NULL;
    ALLOCATE(context, memory, self, 1);
    self->shared = *(const ease_extension *)extension;
    ALLOCATE(context, memory, self->entries, self->shared.items->count);
    ALLOCATE(context, memory, self->sums, dense_stride(self->shared.items->count));
    *scorer = self;
    return THAW_OK;
}

/* Regresses a fresh item on the trained ones. With c its co-occurrences, B the weights and P the
 * inverse that they came from, that is Pc = diag(P) (c - cB). Leaves the result in self->sums. */
static void regress_item(const ease_scorer *self, const profile *item, const int32_t *every) {
    const dataset *data = self->shared.items->data;
    const ease_weights *weights = self->shared.weights;
    int32_t trained = count_of(data, THAW_ITEMS);
    sparse_row users = row_below(item->history, count_of(data, THAW_USERS));
    memset(self->entries, 0, (size_t)trained * sizeof *self->entries);
    memset(self->sums, 0, (size_t)trained * sizeof *self->sums);
    for (int32_t next = 0; next < users.count; next++) {
        sparse_row row = row_of(&data->matrix, users.index[next]);
        float entry = learned_entry(&data->meaning, value_at(users, next));
        for (int32_t at = 0; at < row.count; at++) {
            self->entries[row.index[at]] +=
                entry * learned_entry(&data->meaning, value_at(row, at));
        }
    }
    ease_score(self->shared.kernel, weights, (weighted_rows){trained, every, self->entries},
               self->sums);
    for (int32_t at = 0; at < trained; at++) {
        self->sums[at] = weights->inverse_diagonal[at] * (self->entries[at] - self->sums[at]);
    }
}

/* An item's strongest weights also serve the other way, from it to the trained items. */
static thaw_status link_fresh(thaw_context *context, arena *memory, const ease_scorer *self,
                              triplets *links) {
    const catalogue *items = self->shared.items;
    int32_t trained = count_of(items->data, THAW_ITEMS);
    int32_t *every = NULL;
    ALLOCATE(context, memory, every, trained);
    for (int32_t at = 0; at < trained; at++) {
        every[at] = at;
    }
    for (int32_t next = 0; next < items->fresh_count; next++) {
        const profile *item = &items->fresh[next];
        scored room[EASE_KEPT];
        best strongest = {.entries = room, .capacity = EASE_KEPT};
        if (item->history.count == 0) {
            continue;
        }
        TRY(report_progress(context, "Adding items", next, items->fresh_count));
        regress_item(self, item, every);
        for (int32_t at = 0; at < trained; at++) {
            if (fabsf(self->sums[at]) > 0) {
                best_offer(&strongest, (scored){fabsf(self->sums[at]), at});
            }
        }
        for (int32_t at = 0; at < strongest.count; at++) {
            int32_t other = room[at].index;
            TRY(triplets_add(context, memory, links,
                             (struct triplet){other, item->index, self->sums[other]}));
            TRY(triplets_add(context, memory, links,
                             (struct triplet){item->index, other, self->sums[other]}));
        }
    }
    return THAW_OK;
}

static thaw_status extend(thaw_context *context, arena *memory, const void *state,
                          const catalogue *items, const void **extension) {
    SCRATCH(scratch);
    ease_extension *made = NULL;
    void *scorer = NULL;
    triplets links = {0};
    ALLOCATE(context, memory, made, 1);
    *made = (ease_extension){&((const ease_model *)state)->weights, items,
                             .fresh = {items->count, items->count}};
    *extension = made;
    TRY(kernels_choose(context, &made->kernel));
    TRY(begin(context, &scratch, made, &scorer));
    TRY(link_fresh(context, &scratch, scorer, &links));
    return sparse_from_triplets(context, memory, &links, &made->fresh);
}

static void sum_for_all(const ease_scorer *self, sparse_row history) {
    const catalogue *items = self->shared.items;
    int32_t trained = row_below(history, count_of(items->data, THAW_ITEMS)).count;
    memset(self->sums, 0, (size_t)items->count * sizeof *self->sums);
    add_sparse_rows(&self->shared.fresh, history.index, self->entries, history.count, self->sums);
    ease_score(self->shared.kernel, self->shared.weights,
               (weighted_rows){trained, history.index, self->entries}, self->sums);
}

/* The same sum in the same order, from sparse weights. */
static void sum_for_one(const ease_scorer *self, sparse_row history, int32_t item) {
    const sparse *both[] = {&self->shared.fresh, &self->shared.weights->strongest};
    self->sums[item] = 0;
    for (int part = 0; part < COUNT_OF(both); part++) {
        for (int32_t at = 0; at < history.count; at++) {
            self->sums[item] +=
                self->entries[at] * (float)entry_of(both[part], history.index[at], item);
        }
    }
}

static void rank_some(void *scorer, const profile *user, sparse_row items, ranking *scores) {
    const ease_scorer *self = scorer;
    const catalogue *all = self->shared.items;
    sparse_row history = user->history;
    bool are_few = items.count <= MOST_LOOKED_UP && !is_packed(self->shared.weights->all);
    for (int32_t at = 0; at < history.count; at++) {
        self->entries[at] = ease_entry(&all->data->meaning, value_at(history, at));
    }
    for (int32_t at = 0; are_few && at < items.count; at++) {
        sum_for_one(self, history, item_at(items, at));
    }
    if (!are_few) {
        sum_for_all(self, history);
    }
    /* An item that the history says nothing of goes between those it speaks for and against. */
    float scale = history.count ? 1e-6F : 1;
    const float *restrict sums = self->sums;
    const float *restrict popularity = all->base->popularity;
    float *restrict score = scores->score;
    uint8_t *restrict bases = scores->basis;
    for (int32_t at = 0; at < items.count; at++) {
        int32_t item = item_at(items, at);
        bool has_opinion = sums[item] != 0;
        score[at] = sums[item] + popularity[item] * (has_opinion ? 0 : scale);
        bases[at] = has_opinion ? BASIS_HISTORY : BASIS_POPULARITY;
    }
}

static void explain(void *scorer, const profile *user, int32_t item, reason *why) {
    const ease_scorer *self = scorer;
    const ease_weights *weights = self->shared.weights;
    int32_t trained = count_of(self->shared.items->data, THAW_ITEMS);
    why->words = "because you liked";
    why->side = THAW_ITEMS;
    for (int32_t at = 0; at < user->history.count; at++) {
        int32_t from = user->history.index[at];
        double weight =
            entry_of(&self->shared.fresh, from, item) + entry_of(&weights->strongest, from, item);
        if (is_packed(weights->all) && from < trained && item < trained) {
            weight += packed_entry(weights->all, from, item);
        }
        if (weight > 0 && value_at(user->history, at) >= self->shared.items->base->liked_from) {
            best_offer(&why->named, (scored){(float)weight * self->entries[at], from});
        }
    }
}

const model_kind ease_kind = {
    .name = "ease",
    .summary = "A linear autoencoder over items, solved in closed form: for lists",
    .options = options,
    .state_size = sizeof(ease_model),
    .fit = fit,
    .store = store_state,
    .extend = extend,
    .begin = begin,
    .is_lazy = true,
    .rank_some = rank_some,
    .explain = explain,
};
