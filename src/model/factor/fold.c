/* Folding any profile into a factor model. */
#include "model/factor/factors.h"

#include <string.h>

/* In implicit feedback a newcomer's attributes count as much as this many events. A user's few
 * events say more than their attributes; an item's first few say little of how far it will go. */
static const float PRIOR_EVENTS[2] = {[THAW_USERS] = 0.05F, [THAW_ITEMS] = 10};

/* A few events are a sample of a user's tastes, not the whole, so they get a heavier penalty. */
static const float SHORT_HISTORY = 400;

static bool is_as_trained(const dataset *data, thaw_side side, const profile *who) {
    return side == THAW_USERS && who->index >= 0 && who->index < count_of(data, side) &&
           rows_equal(who->history, row_of(&data->matrix, who->index)) &&
           rows_equal(who->features, row_of(&data->features[side], who->index));
}

/* The sum over the factors of posterior variance x the other side's mean square. */
static float doubt_after(const factor_scorer *self, const float *moments) {
    float doubt = 0;
    for (int32_t at = 0; at < self->gram.rows; at++) {
        memset(self->spare, 0, (size_t)self->gram.stride * sizeof *self->spare);
        self->spare[at] = 1;
        self->shared.kernel->solve_factorised(self->gram, NULL, self->spare);
        doubt += moments[at] * self->spare[at];
    }
    return doubt;
}

static row_terms gather_terms(const factor_scorer *self, thaw_side side, sparse_row history) {
    const factor_model *model = self->shared.model;
    const factor_side *others = &self->shared.sides[other_side(side)];
    for (int32_t at = 0; at < history.count; at++) {
        int32_t other = history.index[at];
        factor_term term =
            term_of(model, &self->shared.catalogue->data->meaning, value_at(history, at));
        float noise = side == THAW_USERS ? self->noise : model->noise[other];
        float sharpness = model->is_implicit ? 1 : 1 / (noise + others->doubt[other]);
        self->weight[at] = sharpness * term.weight;
        self->pull[at] = sharpness * term.pull;
    }
    return (row_terms){others->factors,
                       {history.count, history.index, self->weight},
                       self->pull,
                       self->shared.sides[side].precision};
}

void factors_embed(factor_scorer *self, thaw_side side, const profile *who, bool with_doubt) {
    const factor_model *model = self->shared.model;
    const dataset *data = self->shared.catalogue->data;
    const factor_side *own = &model->sides[side];
    size_t size = (size_t)own->factors.stride * sizeof *self->vector;
    bool is_known = who->index >= 0 && who->index < count_of(data, side);
    self->noise =
        model->noise[side == THAW_USERS && is_known ? who->index : count_of(data, THAW_USERS)];
    if (is_as_trained(data, side, who)) {
        memcpy(self->vector, dense_row(own->factors, who->index), size);
        self->doubt = own->doubt[who->index];
        return;
    }
    sparse_row history =
        side == THAW_USERS ? who->history : row_below(who->history, count_of(data, THAW_USERS));
    float *expected = history.count ? self->spare : self->vector;
    ridge_predict(own->prior, who->features, expected);
    self->doubt = own->doubt[count_of(data, side)];
    if (history.count == 0) {
        return;
    }
    row_terms terms = gather_terms(self, side, history);
    memset(self->vector, 0, size);
    if (model->is_implicit) {
        terms.penalty = side == THAW_USERS
                            ? (float)model->penalty * SHORT_HISTORY /
                                  ((float)history.count * (float)history.count + SHORT_HISTORY / 4)
                            : 0;
    } else {
        self->shared.kernel->score_rows(own->precision, NULL, own->precision.rows, expected,
                                        self->vector);
    }
    solve_row(self->shared.kernel, &terms, NULL, self->gram, self->vector);
    if (model->is_implicit) {
        /* An item's first few events are a sample of those that a typical item gathers. */
        float typical = (float)mean_raters(data, self->shared.catalogue->base);
        float growth =
            side == THAW_ITEMS ? MAX(typical / (PRIOR_EVENTS[side] + (float)history.count), 1) : 1;
        float kept = PRIOR_EVENTS[side] / (PRIOR_EVENTS[side] + (float)history.count);
        for (int32_t at = 0; at < own->factors.columns; at++) {
            self->vector[at] = growth * self->vector[at] + kept * expected[at];
        }
    } else if (with_doubt) {
        self->doubt = doubt_after(self, model->sides[other_side(side)].moments);
    }
}

thaw_status factors_begin(thaw_context *context, arena *memory, const void *extension,
                          void **scorer) {
    factor_scorer *self = NULL;
    ALLOCATE(context, memory, self, 1);
    self->shared = *(const factor_extension *)extension;
    dense items = self->shared.sides[THAW_ITEMS].factors;
    ALLOCATE(context, memory, self->vector, items.stride);
    ALLOCATE(context, memory, self->spare, items.stride);
    /* Left unzeroed, since a history seldom uses much of them. */
    int64_t longest = MAX(items.rows, self->shared.sides[THAW_USERS].factors.rows);
    RESERVE(context, memory, self->weight, longest);
    RESERVE(context, memory, self->pull, longest);
    ALLOCATE_UNSET(context, memory, self->block, (int64_t)MOST_SHORTLISTS * items.stride);
    ALLOCATE_UNSET(context, memory, self->codes, (int64_t)MOST_SHORTLISTS * items.stride);
    self->gram = (dense){items.columns, items.columns, items.stride};
    ALLOCATE_UNSET(context, memory, self->gram.at, (int64_t)items.columns * items.stride);
    *scorer = self;
    return THAW_OK;
}

static thaw_status grow_items(thaw_context *context, arena *memory, int32_t count,
                              factor_side *items) {
    factor_side trained = *items;
    size_t size = (size_t)trained.factors.rows * sizeof(float);
    TRY(dense_allocate(context, memory, count, trained.factors.columns, &items->factors));
    ALLOCATE(context, memory, items->reciprocal_length, count);
    ALLOCATE(context, memory, items->doubt, count);
    dense_copy(trained.factors, items->factors);
    memcpy(items->reciprocal_length, trained.reciprocal_length, size);
    memcpy(items->doubt, trained.doubt, size);
    return THAW_OK;
}

thaw_status factors_extend(thaw_context *context, arena *memory, const void *state,
                           const catalogue *items, const void **extension) {
    SCRATCH(scratch);
    const factor_model *model = state;
    factor_extension *made = NULL;
    ALLOCATE(context, memory, made, 1);
    *made = (factor_extension){model, items, .sides = {model->sides[0], model->sides[1]}};
    *extension = made;
    TRY(kernels_choose(context, &made->kernel));
    if (items->fresh_count == 1) {
        return THAW_OK; /* the blank, whose row is stored */
    }
    factor_side *grown = &made->sides[THAW_ITEMS];
    void *scorer = NULL;
    TRY(grow_items(context, memory, items->count, grown));
    TRY(factors_begin(context, &scratch, made, &scorer));
    factor_scorer *self = scorer;
    for (const profile *item = items->fresh; item < items->fresh + items->fresh_count; item++) {
        factors_embed(self, THAW_ITEMS, item, true);
        memcpy(dense_row(grown->factors, item->index), self->vector,
               (size_t)grown->factors.columns * sizeof(float));
        grown->doubt[item->index] = self->doubt;
        measure_length(model, grown, item->index);
    }
    return THAW_OK;
}
