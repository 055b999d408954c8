/* `auto`'s working memory, ratings and reasons. */
#include "model/auto/auto.h"
#include "model/auto/rehearsal.h"

/* A rehearsal hides all of a new item's events but only a share of the others', as befits an item
 * that nobody has had the chance to take. One that was on offer in training and not taken has no
 * such advantage. */
static void handicap_idle_items(const auto_extension *made) {
    const catalogue *items = made->source.items;
    for (int32_t at = 0; !made->model->is_by_time && at < items->idle_count; at++) {
        if (items->idle[at].index < count_of(items->data, THAW_ITEMS)) {
            made->handicaps[items->idle[at].index] = -logf(HIDDEN_ONE_IN);
        }
    }
}

thaw_status auto_extend(thaw_context *context, arena *memory, const void *state,
                        const catalogue *items, const void **extension) {
    auto_extension *made = NULL;
    ALLOCATE(context, memory, made, 1);
    ALLOCATE(context, memory, made->handicaps, dense_stride(items->count));
    made->model = state;
    *extension = made;
    TRY(signals_extend(context, memory, &made->model->fitted, items, &made->source));
    handicap_idle_items(made);
    return THAW_OK;
}

thaw_status auto_begin(thaw_context *context, arena *memory, const void *extension, void **scorer) {
    auto_scorer *self = NULL;
    ALLOCATE(context, memory, self, 1);
    self->shared = extension;
    *scorer = self;
    int32_t room = dense_stride(self->shared->source.items->count);
    ALLOCATE_UNSET(context, memory, self->rough, room);
    ALLOCATE_UNSET(context, memory, self->spare, room);
    return reader_begin(context, memory, &self->shared->source, &self->reader);
}

void auto_predict(void *scorer, const profile *user, prediction *ratings, int64_t count) {
    auto_scorer *self = scorer;
    const auto_model *model = self->shared->model;
    const signal_source *source = &self->shared->source;
    const factor_model *tastes = &model->fitted.tastes;
    read_user(&self->reader, user, true);
    for (int64_t first = 0; first < count; first += BLEND_BATCH) {
        prediction *some = ratings + first;
        float scores[BLEND_BATCH];
        signal_set signals =
            read_rated(&self->reader, user, some, (int32_t)MIN(BLEND_BATCH, count - first));
        source->kernel->blend_signals(model->ratings, &signals, scores);
        for (int32_t at = 0; at < signals.count; at++) {
            some[at].rating = tastes->mean + tastes->scale * scores[at];
            some[at].margin *=
                tastes->scale * model->margins[situation_of(user, source->items, some[at].item)];
            some[at].basis = basis_for(source->items, user, some[at].item);
        }
    }
}

void auto_explain(void *scorer, const profile *user, int32_t item, reason *why) {
    factors_explain(((auto_scorer *)scorer)->reader.habits, user, item, why);
}
