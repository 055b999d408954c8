/* Items are alike by who comes to them, and the less history they have, the more by attributes. */
#include "model/auto/auto.h"

#include <string.h>

/* With fewer askers or items than these, a screen saves nothing. */
enum { LEAST_ASKERS = 4, LEAST_ITEMS = 2048, SCREENED_AT_ONCE = 256 };

/* More than a screened score can differ from the true one by rounding. */
static const float SLACK = 3e-4F;

static float share_of_attributes(float scarcity, float other_scarcity) {
    return 0.15F + 0.5F * MAX(scarcity, other_scarcity);
}

static const float *scarcities(const auto_scorer *self) {
    return dense_row(self->shared->source.item_signals, SIGNAL_SCARCITY);
}

static float reciprocal_length(sparse_row features) {
    double squares = 1e-30;
    for (int32_t at = 0; at < features.count; at++) {
        squares += value_at(features, at) * value_at(features, at);
    }
    return (float)(1 / sqrt(squares));
}

/* `a` is spread over all the features, and has unit length. */
static float feature_cosine(const float *a, sparse_row b) {
    double dot = 0;
    double squares = 0;
    for (int32_t at = 0; at < b.count; at++) {
        dot += a[b.index[at]] * value_at(b, at);
        squares += value_at(b, at) * value_at(b, at);
    }
    return dot != 0 ? (float)(dot / sqrt(squares)) : 0;
}

void auto_similar_some(void *scorer, thaw_side side, const profile *asker, sparse_row others,
                       ranking *scores) {
    const auto_scorer *self = scorer;
    factors_similar_some(self->reader.habits, side, asker, others, scores);
    if (side != THAW_ITEMS || asker->index < 0) {
        return;
    }
    const sparse_row *features = self->shared->source.content.features;
    const float *scarcity = scarcities(self);
    sparse_row own = features[asker->index];
    float *spread = self->reader.content.taste;
    add_sparse_row(own, reciprocal_length(own), spread);
    for (int32_t at = 0; own.count && at < others.count; at++) {
        int32_t item = item_at(others, at);
        float share = share_of_attributes(scarcity[asker->index], scarcity[item]);
        scores->score[at] += share * (feature_cosine(spread, features[item]) - scores->score[at]);
    }
    for (int32_t at = 0; at < own.count; at++) {
        spread[own.index[at]] = 0;
    }
}

/* The same scores within SLACK, for a block of askers side by side. */
typedef struct screen {
    auto_scorer *scorer;
    shortlist *lists;
    /* For each asker: */
    float scarcity[MOST_SHORTLISTS];
    float has_features[MOST_SHORTLISTS];
    float bar[MOST_SHORTLISTS];
    dense aims;      /* askers x factors, at unit length */
    dense spread;    /* the features that any asker has x askers, at unit length */
    int32_t *row_of; /* by feature: 1 + its row there, or 0 */
    dense products;  /* some items x askers */
    /* Room for one item's features: */
    int32_t *rows;
    float *weights;
} screen;

static void add_asker(screen *self, int32_t at, int32_t *rows_used) {
    const profile *asker = &self->lists[at].user;
    factor_scorer *habits = self->scorer->reader.habits;
    if (asker->index < 0 || factors_aim(habits, THAW_ITEMS, asker) == BASIS_POPULARITY) {
        self->bar[at] = INFINITY;
        return;
    }
    sparse_row own = self->scorer->shared->source.content.features[asker->index];
    float scale = reciprocal_length(own);
    memcpy(dense_row(self->aims, at), habits->spare, (size_t)self->aims.columns * sizeof(float));
    self->scarcity[at] = scarcities(self->scorer)[asker->index];
    self->has_features[at] = own.count > 0 ? 1 : 0;
    self->bar[at] = -INFINITY;
    for (int32_t next = 0; next < own.count; next++) {
        int32_t *row = &self->row_of[own.index[next]];
        *row = *row ? *row : ++*rows_used;
        dense_row(self->spread, *row - 1)[at] = scale * (float)value_at(own, next);
    }
}

static thaw_status open_screen(thaw_context *context, arena *memory, int32_t count, screen *self) {
    const signal_source *source = &self->scorer->shared->source;
    int32_t features = source->items->data->features[THAW_ITEMS].columns;
    int32_t most = 0;
    for (const shortlist *list = self->lists; list < self->lists + count; list++) {
        int32_t own = list->user.index < 0 ? 0 : source->content.features[list->user.index].count;
        most = (int32_t)MIN((int64_t)most + own, features);
    }
    TRY(dense_allocate(context, memory, count, self->scorer->reader.habits->gram.columns,
                       &self->aims));
    TRY(dense_allocate(context, memory, most, count, &self->spread));
    TRY(dense_allocate(context, memory, SCREENED_AT_ONCE, count, &self->products));
    ALLOCATE(context, memory, self->row_of, features);
    ALLOCATE_UNSET(context, memory, self->rows, most + 1);
    ALLOCATE_UNSET(context, memory, self->weights, most + 1);
    for (int32_t at = 0, rows_used = 0; at < count; at++) {
        add_asker(self, at, &rows_used);
    }
    return THAW_OK;
}

/* Replaces the item's products with the askers by how far its scores are above their bars. */
static void screen_item(const screen *self, int32_t item, float *restrict products) {
    const signal_source *source = &self->scorer->shared->source;
    sparse_row own = source->content.features[item];
    weighted_rows shared = {0, self->rows, self->weights};
    float cosines[MOST_SHORTLISTS] = {0};
    float scale = reciprocal_length(own);
    for (int32_t at = 0; at < own.count; at++) {
        self->rows[shared.count] = self->row_of[own.index[at]] - 1;
        self->weights[shared.count] = scale * (float)value_at(own, at);
        shared.count += self->rows[shared.count] >= 0;
    }
    source->kernel->add_rows(self->spread, shared, cosines);
    float scarcity = scarcities(self->scorer)[item];
    float reciprocal =
        self->scorer->reader.habits->shared.sides[THAW_ITEMS].reciprocal_length[item];
    for (int32_t at = 0; at < self->products.columns; at++) {
        float cosine = products[at] * reciprocal;
        float share = self->has_features[at] * share_of_attributes(self->scarcity[at], scarcity);
        products[at] = cosine + share * (cosines[at] - cosine) - self->bar[at];
    }
}

static void offer_item(screen *self, int32_t item, float *products) {
    const signal_source *source = &self->scorer->shared->source;
    int32_t askers[MOST_SHORTLISTS + SPARE_PLACES];
    hopefuls found = {products, -SLACK, askers, MOST_SHORTLISTS};
    screen_item(self, item, products);
    source->kernel->find_hopefuls(&found, 0, self->products.columns);
    for (const int32_t *at = askers; at < askers + found.count; at++) {
        shortlist *list = &self->lists[*at];
        float score = NAN;
        uint8_t rests_on = 0;
        if (item != list->user.index) {
            auto_similar_some(self->scorer, THAW_ITEMS, &list->user, (sparse_row){1, &item},
                              &(ranking){&score, &rests_on});
            shortlist_offer(list, source->items, (scored){score, item, rests_on});
            self->bar[*at] = shortlist_bar(list);
        }
    }
}

bool auto_shortlist_similar(void *scorer, shortlist *lists, int32_t count) {
    SCRATCH(scratch);
    thaw_context alone = {.threads = 1};
    screen self = {scorer, lists};
    dense factors = self.scorer->reader.habits->shared.sides[THAW_ITEMS].factors;
    int32_t items = self.scorer->shared->source.items->count - 1;
    /* Without the memory for a screen, the slower way still answers. */
    if (count < LEAST_ASKERS || items < LEAST_ITEMS ||
        open_screen(&alone, &scratch, count, &self) != THAW_OK) {
        return false;
    }
    for (int32_t first = 0; first < items; first += SCREENED_AT_ONCE) {
        dense products = dense_rows(self.products, 0, MIN(SCREENED_AT_ONCE, items - first));
        dense_multiply(&alone,
                       (product){.a = dense_rows(factors, first, products.rows),
                                 .b = self.aims,
                                 .transpose_b = true},
                       products);
        for (int32_t item = first; item < first + products.rows; item++) {
            if (!(lists->is_blocked && lists->is_blocked[item])) {
                offer_item(&self, item, dense_row(products, item - first));
            }
        }
    }
    return true;
}
