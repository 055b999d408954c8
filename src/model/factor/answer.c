/* A factor model's lists, ratings, reasons and neighbours. */
#include "model/factor/factors.h"

#include <string.h>

enum { AT_ONCE = 256 }; /* items */

void factors_score(const factor_scorer *self, float *scores) {
    dense items = self->shared.sides[THAW_ITEMS].factors;
    self->shared.kernel->score_rows(items, NULL, items.rows, self->vector, scores);
}

/* Ordering by predicted rating favours obscure items, so ratings give the chance of liking, and
 * popularity the chance of coming to the item at all. */
static void weigh_by_chance(const factor_scorer *self, sparse_row items, float *scores) {
    const factor_model *model = self->shared.model;
    const baseline *base = self->shared.catalogue->base;
    float bar = (float)((base->liked_from - model->mean) / model->scale);
    float steepness = (float)LOGISTIC_SLOPE / sqrtf(self->noise);
    for (int32_t first = 0; first < items.count; first += AT_ONCE) {
        float odds[AT_ONCE] = {0};
        int32_t count = MIN(AT_ONCE, items.count - first);
        for (int32_t at = 0; at < count; at++) {
            float shortfall = (bar - scores[first + at]) * steepness;
            odds[at] = MIN(shortfall, 30);
        }
        self->shared.kernel->exponentiate(odds, count, 0);
        for (int32_t at = 0; at < count; at++) {
            int32_t raters = base->raters[item_at(items, first + at)];
            scores[first + at] = ((float)raters + 1) / (float)base->users / (1 + odds[at]);
        }
    }
}

/* Without an index, the items are the first so many. */
static void score_items(factor_scorer *self, const profile *user, sparse_row items, float *scores) {
    factors_embed(self, THAW_USERS, user, false);
    self->shared.kernel->score_rows(self->shared.sides[THAW_ITEMS].factors, items.index,
                                    items.count, self->vector, scores);
    if (!self->shared.model->is_implicit) {
        weigh_by_chance(self, items, scores);
    }
}

void factors_rank(void *scorer, const profile *user, ranking *scores) {
    const catalogue *items = ((factor_scorer *)scorer)->shared.catalogue;
    score_items(scorer, user, (sparse_row){.count = items->count}, scores->score);
    mark_bases(items, user, scores->basis);
}

void factors_rank_some(void *scorer, const profile *user, sparse_row items, ranking *scores) {
    const catalogue *all = ((factor_scorer *)scorer)->shared.catalogue;
    basis of_user = telling_basis(all, user);
    score_items(scorer, user, items, scores->score);
    for (int32_t at = 0; at < items.count; at++) {
        scores->basis[at] = listed_basis(all, of_user, items.index[at]);
    }
}

void factors_predict(void *scorer, const profile *user, prediction *ratings, int64_t count) {
    factor_scorer *self = scorer;
    const factor_model *model = self->shared.model;
    const factor_side *items = &self->shared.sides[THAW_ITEMS];
    factors_embed(self, THAW_USERS, user, true);
    basis of_user = profile_basis(user);
    for (int64_t first = 0; first < count; first += AT_ONCE) {
        prediction *some = ratings + first;
        int32_t size = (int32_t)MIN(AT_ONCE, count - first);
        int32_t rows[AT_ONCE];
        float standard[AT_ONCE];
        for (int32_t at = 0; at < size; at++) {
            rows[at] = some[at].item;
        }
        self->shared.kernel->score_rows(items->factors, rows, size, self->vector, standard);
        for (int32_t at = 0; at < size; at++) {
            some[at].rating = model->is_implicit ? NAN : model->mean + model->scale * standard[at];
            some[at].margin = NINETY_PERCENT * model->scale *
                              sqrt((double)self->noise + self->doubt + items->doubt[rows[at]]);
            some[at].basis = listed_basis(self->shared.catalogue, of_user, rows[at]);
        }
    }
}

/* Leaves in self->spare the row at unit length, without its biases. */
static void set_direction(const factor_scorer *self, const float *row) {
    factor_side single = {.factors = {1, self->gram.columns, self->gram.stride, self->spare}};
    float reciprocal = 0;
    single.reciprocal_length = &reciprocal;
    memcpy(self->spare, row, (size_t)self->gram.stride * sizeof *row);
    measure_length(self->shared.model, &single, 0);
    for (int32_t at = 0; at < self->gram.columns; at++) {
        self->spare[at] *= at < bias_columns(self->shared.model) ? 0 : reciprocal;
    }
}

void factors_explain(void *scorer, const profile *user, int32_t item, reason *why) {
    const factor_scorer *self = scorer;
    const factor_side *items = &self->shared.sides[THAW_ITEMS];
    sparse_row history = user->history;
    set_direction(self, dense_row(items->factors, item));
    self->shared.kernel->score_rows(items->factors, history.index, history.count, self->spare,
                                    self->pull);
    why->words = "because you liked";
    why->side = THAW_ITEMS;
    for (int32_t at = 0; at < history.count; at++) {
        float cosine = self->pull[at] * items->reciprocal_length[history.index[at]];
        if (cosine > 0 && history.index[at] != item &&
            is_placed(self->shared.catalogue, history.index[at]) &&
            value_at(history, at) >= self->shared.catalogue->base->liked_from) {
            best_offer(&why->named, (scored){cosine, history.index[at]});
        }
    }
}

basis factors_aim(factor_scorer *self, thaw_side side, const profile *asker) {
    bool is_item = side == THAW_ITEMS;
    basis rests_on = is_item && asker->index >= 0 ? own_basis(self->shared.catalogue, asker->index)
                                                  : profile_basis(asker);
    if (rests_on == BASIS_POPULARITY) {
        return rests_on;
    }
    if (!is_item) {
        factors_embed(self, side, asker, false);
    }
    set_direction(self, is_item ? dense_row(self->shared.sides[side].factors, asker->index)
                                : self->vector);
    return rests_on;
}

void factors_similar_some(void *scorer, thaw_side side, const profile *asker, sparse_row others,
                          ranking *scores) {
    factor_scorer *self = scorer;
    const catalogue *items = self->shared.catalogue;
    const factor_side *own = &self->shared.sides[side];
    bool is_item = side == THAW_ITEMS;
    basis rests_on = factors_aim(self, side, asker);
    if (rests_on == BASIS_POPULARITY) {
        return;
    }
    self->shared.kernel->score_rows(own->factors, others.index, others.count, self->spare,
                                    scores->score);
    for (int32_t at = 0; at < others.count; at++) {
        int32_t row = item_at(others, at);
        basis other = is_item                                   ? own_basis(items, row)
                      : row_of(&items->data->matrix, row).count ? BASIS_HISTORY
                                                                : BASIS_POPULARITY;
        scores->score[at] =
            other == BASIS_POPULARITY ? NAN : scores->score[at] * own->reciprocal_length[row];
        scores->basis[at] = other == BASIS_ATTRIBUTES ? other : rests_on;
    }
}
