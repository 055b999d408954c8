/* `auto`'s lists, ratings, reasons and neighbours. */
#include "model/auto/auto.h"
#include "model/auto/rehearsal.h"

#include <string.h>

typedef struct auto_extension {
    const auto_model *model;
    signal_source source;
} auto_extension;

typedef struct auto_scorer {
    const auto_model *model;
    signal_reader reader;
    float *scores; /* padded, for the kernels */
} auto_scorer;

thaw_status auto_extend(thaw_context *context, arena *memory, const void *state,
                        const catalogue *items, const void **extension) {
    auto_extension *made = NULL;
    ALLOCATE(context, memory, made, 1);
    made->model = state;
    *extension = made;
    return signals_extend(context, memory, &made->model->fitted, items, &made->source);
}

thaw_status auto_begin(thaw_context *context, arena *memory, const void *extension, void **scorer) {
    const auto_extension *shared = extension;
    auto_scorer *self = NULL;
    ALLOCATE(context, memory, self, 1);
    RESERVE(context, memory, self->scores, dense_stride(shared->source.items->count));
    self->model = shared->model;
    *scorer = self;
    return signals_begin(context, memory, &shared->source, &self->reader);
}

/* A rehearsal hides all of a new item's events but only a share of the others', as befits an item
 * that nobody has had the chance to take. One that was on offer in training and not taken has no
 * such advantage. */
static void discount_idle_items(const auto_scorer *self) {
    const catalogue *items = self->reader.source->items;
    for (int32_t at = 0; !self->model->is_by_time && at < items->idle_count; at++) {
        if (items->idle[at].index < count_of(items->data, THAW_ITEMS)) {
            self->scores[items->idle[at].index] /= HIDDEN_ONE_IN;
        }
    }
}

/* Over the first `count` scores; all of them if all have been seen. */
static double sum_unseen(const float *scores, int32_t count, sparse_row seen) {
    int32_t skipped = seen.count < count ? seen.count : 0;
    double sum = 1e-30;
    for (int32_t gap = 0; gap <= skipped; gap++) {
        int32_t first = gap ? seen.index[gap - 1] + 1 : 0;
        int32_t end = gap < skipped ? seen.index[gap] : count;
#pragma omp simd reduction(+ : sum)
        for (int32_t item = first; item < end; item++) {
            sum += scores[item];
        }
    }
    return sum;
}

/* The score is the item's share of the user's next likes among the trained items they lack. */
void auto_rank(void *scorer, const profile *user, ranking *scores) {
    auto_scorer *self = scorer;
    const signal_source *source = self->reader.source;
    const catalogue *items = source->items;
    int32_t trained = count_of(items->data, THAW_ITEMS);
    blend network = *self->model->lists;
    read_signals(&self->reader, user, false);
    blend_fix_inputs(&network, self->reader.all.inputs, CONTEXTS, self->reader.context);
    source->kernel->blend_signals(&network, &self->reader.all, self->scores);
    source->kernel->exponentiate(self->scores, items->count, self->scores[0]);
    discount_idle_items(self);
    float scale = (float)(1 / sum_unseen(self->scores, trained, row_below(user->history, trained)));
    for (int32_t item = 0; item < items->count; item++) {
        scores->score[item] = self->scores[item] * scale;
    }
    mark_bases(items, user, scores->basis);
}

void auto_predict(void *scorer, const profile *user, prediction *ratings, int64_t count) {
    enum { AT_ONCE = 16 };
    auto_scorer *self = scorer;
    const signal_source *source = self->reader.source;
    const factor_model *tastes = &self->model->fitted.tastes;
    float inputs[BLEND_MOST_INPUTS][AT_ONCE] = {0};
    signal_set signals = {.inputs = self->reader.all.inputs + CONTEXTS + PAIR_INPUTS,
                          .count = AT_ONCE};
    for (int32_t input = 0; input < signals.inputs; input++) {
        signals.at[input] = inputs[input];
    }
    read_signals(&self->reader, user, true);
    read_rated_pairs(&self->reader, user, ratings, count);
    for (int64_t first = 0; first < count; first += AT_ONCE) {
        prediction *some = ratings + first;
        int size = (int)MIN(AT_ONCE, count - first);
        for (int at = 0; at < size; at++) {
            float deviation =
                rating_inputs(&self->reader, some[at].item, (float *)inputs + at, AT_ONCE);
            some[at].margin =
                tastes->scale * deviation *
                self->model->margins[situation_of(user, source->items, some[at].item)];
            some[at].basis = basis_for(source->items, user, some[at].item);
        }
        source->kernel->blend_signals(self->model->ratings, &signals, self->scores);
        for (int at = 0; at < size; at++) {
            some[at].rating = tastes->mean + tastes->scale * self->scores[at];
        }
    }
}

void auto_explain(void *scorer, const profile *user, int32_t item, reason *why) {
    factors_explain(((auto_scorer *)scorer)->reader.habits, user, item, why);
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

/* Items are alike by who comes to them, and the less history they have, the more by attributes. */
void auto_similar(void *scorer, thaw_side side, const profile *asker, ranking *scores) {
    const auto_scorer *self = scorer;
    const signal_source *source = self->reader.source;
    factors_similar(self->reader.habits, side, asker, scores);
    if (side != THAW_ITEMS || asker->index < 0) {
        return;
    }
    const sparse_row *features = source->content.features;
    const float *scarcity = dense_row(source->item_signals, SIGNAL_SCARCITY);
    sparse_row own = features[asker->index];
    float *spread = self->reader.content.taste;
    double squares = 1e-30;
    for (int32_t at = 0; at < own.count; at++) {
        squares += value_at(own, at) * value_at(own, at);
    }
    add_sparse_row(own, (float)(1 / sqrt(squares)), spread);
    for (int32_t item = 0; own.count && item < source->items->count - 1; item++) {
        float share = 0.15F + 0.5F * MAX(scarcity[asker->index], scarcity[item]);
        scores->score[item] +=
            share * (feature_cosine(spread, features[item]) - scores->score[item]);
    }
    for (int32_t at = 0; at < own.count; at++) {
        spread[own.index[at]] = 0;
    }
}
