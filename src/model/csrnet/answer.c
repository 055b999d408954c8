/* Queries. Trained users and items have their vectors stored, so only a profile that is new or
 * has changed goes through the backbone. */
#include "model/csrnet/signals.h"

#include <math.h>

enum { QUERIES_AT_ONCE = 128 };

typedef struct csrnet_extension {
    const csrnet *model;
    const catalogue *items;
    stage_one_extension first;
    dense vectors; /* for each item of the catalogue */
} csrnet_extension;

typedef struct csrnet_scorer {
    const csrnet_extension *shared;
    embedder *embedding;
    tape on;
    questions asked;
    dense user_embedding;
    dense user_vector;
    placement user_place;
    keyed *work;
    past_event *recent;
    int32_t recent_count;
    scored *shortlist;
} csrnet_scorer;

static bool is_same(const float *a, const float *b, int32_t width) {
    bool is_near = true;
    for (int32_t at = 0; at < width; at++) {
        is_near &= fabsf(a[at] - b[at]) <= 1e-6F;
    }
    return is_near;
}

/* Copies the stored vector for that embedding, if it is the profile's trained one or a blank's. */
static bool recall(const csrnet *model, thaw_side side, int32_t index, const float *embedding,
                   dense vector) {
    dense trained = model->first.embeddings[side];
    bool is_trained = index >= 0 && index < trained.rows &&
                      is_same(embedding, dense_row(trained, index), trained.columns);
    if (!is_trained && !is_same(embedding, dense_row(model->blanks, side), trained.columns)) {
        return false;
    }
    dense_copy(dense_rows(model->vectors[side], is_trained ? index : trained.rows, 1), vector);
    return true;
}

static thaw_status describe_fresh(thaw_context *context, csrnet_extension *made) {
    SCRATCH(scratch);
    const catalogue *items = made->items;
    dense embeddings;
    dense vectors;
    int32_t *unknown = NULL;
    ALLOCATE(context, &scratch, unknown, items->fresh_count);
    TRY(dense_allocate(context, &scratch, items->fresh_count, made->first.items.columns,
                       &embeddings));
    TRY(dense_allocate(context, &scratch, items->fresh_count, made->vectors.columns, &vectors));
    embeddings.rows = 0;
    for (const profile *item = items->fresh; item < items->fresh + items->fresh_count; item++) {
        dense own = dense_rows(made->first.items, item->index, 1);
        if (!recall(made->model, THAW_ITEMS, item->index, own.at,
                    dense_rows(made->vectors, item->index, 1))) {
            dense_copy(own, dense_rows(embeddings, embeddings.rows, 1));
            unknown[embeddings.rows++] = item->index;
        }
    }
    TRY(describe_all(context, made->model, (described_rows){THAW_ITEMS, embeddings}, vectors));
    for (int32_t at = 0; at < embeddings.rows; at++) {
        dense_copy(dense_rows(vectors, at, 1), dense_rows(made->vectors, unknown[at], 1));
    }
    return THAW_OK;
}

thaw_status csrnet_extend(thaw_context *context, arena *memory, const void *state,
                          const catalogue *items, const void **extension) {
    const csrnet *model = state;
    csrnet_extension *made = NULL;
    ALLOCATE(context, memory, made, 1);
    *made = (csrnet_extension){model, items};
    *extension = made;
    TRY(stage_one_extend(context, memory, &model->first, items, &made->first));
    TRY(dense_allocate(context, memory, items->count, model->second.hidden, &made->vectors));
    dense_copy(model->vectors[THAW_ITEMS], made->vectors);
    return describe_fresh(context, made);
}

thaw_status csrnet_begin(thaw_context *context, arena *memory, const void *extension,
                         void **scorer) {
    const csrnet_extension *shared = extension;
    const csrnet *model = shared->model;
    csrnet_scorer *made = NULL;
    ALLOCATE(context, memory, made, 1);
    made->shared = shared;
    *scorer = made;
    ALLOCATE(context, memory, made->work, 2 * (int64_t)shared->items->count);
    ALLOCATE(context, memory, made->recent, model->options.history);
    ALLOCATE(context, memory, made->shortlist, shared->items->count);
    TRY(dense_allocate(context, memory, 1, model->first.width, &made->user_embedding));
    TRY(dense_allocate(context, memory, 1, model->second.hidden, &made->user_vector));
    TRY(stage_one_begin(context, memory, &shared->first, &made->embedding));
    TRY(tape_open(context, memory, &made->on));
    question_room room = {1, model->options.history, QUERIES_AT_ONCE, model->second.hidden,
                          OUTPUT_LEVELS + model->second.levels};
    return questions_allocate(context, memory, room, &made->asked);
}

/* False if memory ran out, which leaves the model with no opinion. */
static bool meet(csrnet_scorer *self, const profile *user) {
    const csrnet *model = self->shared->model;
    const catalogue *items = self->shared->items;
    float *embedding = self->user_embedding.at;
    stage_one_embed(self->embedding, THAW_USERS, user, embedding);
    self->user_place = stage_one_place(&model->first, THAW_USERS, embedding);
    self->recent_count =
        recent_events(model, items->data, items->base, user, self->work, self->recent);
    if (recall(model, THAW_USERS, user->index, embedding, self->user_vector)) {
        return true;
    }
    tape_reset(&self->on, false);
    dense vector =
        describe_embeddings(&self->on, model, (described_rows){THAW_USERS, self->user_embedding});
    if (is_sound(&self->on)) {
        dense_copy(vector, self->user_vector);
    }
    return is_sound(&self->on);
}

/* The outputs for up to QUERIES_AT_ONCE items; none if memory ran out. */
static dense ask(csrnet_scorer *self, const scored *items, int32_t count) {
    const csrnet_extension *shared = self->shared;
    const csrnet *model = shared->model;
    questions *asked = &self->asked;
    questions_clear(asked);
    questions_add_sequence(asked);
    for (int32_t at = 0; at < self->recent_count; at++) {
        questions_add_event(asked, self->recent[at]);
    }
    for (int32_t at = 0; at < count; at++) {
        const float *item = dense_row(shared->first.items, items[at].index);
        questions_add_query(asked, 0, items[at].index);
        fill_query(model, &shared->items->data->meaning,
                   (placed_embedding){self->user_embedding.at, self->user_place},
                   (placed_embedding){item, stage_one_place(&model->first, THAW_ITEMS, item)},
                   asked);
    }
    tape_reset(&self->on, false);
    reply made = network_answer(&self->on, &model->second, constant(self->user_vector),
                                constant(shared->vectors), asked);
    dense outputs = is_sound(&self->on) ? made.outputs.value : (dense){0};
    for (int32_t at = 0; at < outputs.rows; at++) {
        blend_outputs(asked, outputs, at, model->trust + (int64_t)case_of(asked, at) * LOSSES,
                      dense_row(outputs, at));
    }
    return outputs;
}

/* The log of the odds that the user comes to the item, times the chance of liking it. */
static float list_score(const float *outputs) {
    return outputs[OUTPUT_REACH] + log_sigmoid(outputs[OUTPUT_LIKE]);
}

/* Known and new items have a shortlist each, or a list of new items alone would never reach the
 * network. What is left out keeps the first stage's order, below the rest. */
static void rerank(csrnet_scorer *self, bool of_idle, int64_t length, float *scores) {
    const catalogue *items = self->shared->items;
    best kept = {self->shortlist, .capacity = (int32_t)MIN(length, items->count)};
    for (int32_t item = 0; item < items->count; item++) {
        if ((items->base->raters[item] == 0) == of_idle && !isnan(scores[item])) {
            best_offer(&kept, (scored){scores[item], item});
        }
    }
    best_sort(&kept);
    float drop = 0;
    float bar = kept.count ? kept.entries[kept.count - 1].score : 0;
    for (int32_t first = 0; first < kept.count; first += QUERIES_AT_ONCE) {
        scored *some = kept.entries + first;
        dense outputs = ask(self, some, MIN(QUERIES_AT_ONCE, kept.count - first));
        for (int32_t at = 0; at < outputs.rows; at++) {
            some[at].score = list_score(dense_row(outputs, at));
            drop = fmaxf(drop, bar - some[at].score);
        }
    }
    for (int32_t item = 0; item < items->count; item++) {
        scores[item] -= (items->base->raters[item] == 0) == of_idle ? drop : 0;
    }
    for (int32_t at = 0; at < kept.count; at++) {
        scores[kept.entries[at].index] = kept.entries[at].score;
    }
}

void csrnet_rank(void *scorer, const profile *user, ranking *scores) {
    csrnet_scorer *self = scorer;
    const csrnet *model = self->shared->model;
    const catalogue *items = self->shared->items;
    bool is_ready = meet(self, user);
    for (int32_t item = 0; item < items->count; item++) {
        float prior[OUTPUT_LEVELS];
        fill_prior(model, &items->data->meaning, self->user_embedding.at,
                   dense_row(self->shared->first.items, item), false, prior);
        scores->score[item] = is_ready ? list_score(prior) : NAN;
    }
    /* The user's own items rank high and are seldom listed, so they do not count. */
    rerank(self, false, (int64_t)model->options.shortlist + user->history.count, scores->score);
    rerank(self, true, model->options.shortlist, scores->score);
    mark_bases(items, user, scores->basis);
}

void csrnet_predict(void *scorer, const profile *user, prediction *ratings, int64_t count) {
    csrnet_scorer *self = scorer;
    const catalogue *items = self->shared->items;
    bool is_ready = meet(self, user);
    for (int64_t first = 0; first < count; first += QUERIES_AT_ONCE) {
        prediction *some = ratings + first;
        int32_t size = (int32_t)MIN(QUERIES_AT_ONCE, count - first);
        scored chosen[QUERIES_AT_ONCE];
        for (int32_t at = 0; at < size; at++) {
            chosen[at].index = some[at].item;
        }
        dense outputs = is_ready ? ask(self, chosen, size) : (dense){0};
        for (int32_t at = 0; at < size; at++) {
            some[at].basis = basis_for(items, user, some[at].item);
            some[at].rating = outputs.at
                                  ? expected_rating(self->shared->model, &items->data->meaning,
                                                    dense_row(outputs, at))
                                  : NAN;
        }
    }
}

void csrnet_similar(void *scorer, thaw_side side, const profile *asker, sparse_row others,
                    ranking *scores) {
    stage_one_similar(((csrnet_scorer *)scorer)->embedding, side, asker, others, scores);
}
