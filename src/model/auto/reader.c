#include "model/auto/reader.h"

#include <string.h>

/* The rows of `sums` that follow the signals, and the one of `directions` that is worked in. */
enum { VOTES = FIRST_PRODUCT, VOTE_WEIGHTS, SUMS_END, SPARE_DIRECTION = SIGNALS };

/* The weight that pulls the neighbours' vote on a rating towards 0. */
static const float VOTE_DAMPING = 0.3F;

thaw_status reader_begin(thaw_context *context, arena *memory, const signal_source *source,
                         signal_reader *self) {
    int32_t items = source->items->count;
    void *scorer = NULL;
    *self = (signal_reader){.source = source,
                            .sums = {SUMS_END - FIRST_SUM, items, dense_stride(items)}};
    TRY(factors_begin(context, memory, source->habits, &scorer));
    self->habits = scorer;
    if (source->tastes) {
        TRY(factors_begin(context, memory, source->tastes, &scorer));
        self->tastes = scorer;
    }
    TRY(guest_begin(context, memory, source->csrnet, &self->csrnet));
    TRY(content_begin(context, memory, &source->content, &self->content));
    ALLOCATE_UNSET(context, memory, self->sums.at, (int64_t)self->sums.rows * self->sums.stride);
    ALLOCATE_UNSET(context, memory, self->entries, items);
    ALLOCATE_UNSET(context, memory, self->opinions, items);
    ALLOCATE_UNSET(context, memory, self->of_fresh, dense_stride(source->items->fresh_count));
    int32_t widest = MAX(self->habits->gram.columns, self->tastes ? self->tastes->gram.columns : 0);
    TRY(dense_allocate(context, memory, SPARE_DIRECTION + 1 - FIRST_PRODUCT, widest,
                       &self->directions));
    int32_t inputs = signal_place(source->fitted, SIGNALS) + CONTEXTS + PAIR_INPUTS;
    return dense_allocate(context, memory, inputs, BLEND_BATCH, &self->inputs);
}

static float *cleared(const signal_reader *self, int signal) {
    return memset(sum_of(self, signal), 0, (size_t)self->sums.stride * sizeof(float));
}

/* EASE and the neighbours know only the trained items. */
static weighted_rows trained_part(const signal_reader *self, sparse_row history,
                                  const float *weights) {
    int32_t trained = count_of(self->source->items->data, THAW_ITEMS);
    return (weighted_rows){row_below(history, trained).count, history.index, weights};
}

static dense factors_for(const signal_reader *self, signal_name signal) {
    return (signal == SIGNAL_TASTE ? self->tastes : self->habits)->shared.sides[THAW_ITEMS].factors;
}

static void read_habits(signal_reader *self, const profile *user) {
    const signal_source *source = self->source;
    const members *fitted = source->fitted;
    sparse_row history = user->history;
    for (int32_t at = 0; at < history.count; at++) {
        self->entries[at] = ease_entry(&source->items->data->meaning, value_at(history, at));
    }
    weighted_rows all = {history.count, history.index, self->entries};
    weighted_rows trained = trained_part(self, history, self->entries);
    if (!self->tastes) { /* otherwise read_tastes does this along with the opinions */
        ease_score(source->kernel, &fitted->ease.weights, trained, cleared(self, SIGNAL_EASE));
    }
    if (has_signal(fitted, SIGNAL_NEIGHBOURS)) {
        add_sparse_rows(&fitted->links.habit, trained.index, trained.weight, trained.count,
                        cleared(self, SIGNAL_NEIGHBOURS));
    }
    if (history.count > 0) {
        factors_embed(self->habits, THAW_USERS, user, false);
        memcpy(direction_of(self, SIGNAL_FACTORS), self->habits->vector,
               (size_t)self->habits->gram.columns * sizeof(float));
    }
    source->kernel->add_rows(factors_for(self, SIGNAL_FACTOR_SUM), all,
                             direction_of(self, SIGNAL_FACTOR_SUM));
    ridge_predict(fitted->habits.sides[THAW_USERS].prior, user->features,
                  direction_of(self, SIGNAL_PEERS));
    dense content =
        dense_rows(self->sums, SIGNAL_CONTENT - FIRST_SUM, content_signals(source->items->data));
    memset(content.at, 0, (size_t)content.rows * (size_t)content.stride * sizeof *content.at);
    content_score(&self->content, all, content);
}

static void read_times(const signal_reader *self, const profile *user) {
    const signal_source *source = self->source;
    int32_t items[MOST_RECENT];
    float weights[MOST_RECENT];
    weighted_rows latest = latest_items(user, source->items->base->liked_from, items, weights);
    source->kernel->add_rows(factors_for(self, SIGNAL_LATEST_FACTORS), latest,
                             direction_of(self, SIGNAL_LATEST_FACTORS));
    for (int32_t at = 0; at < latest.count; at++) {
        if (items[at] >= count_of(source->items->data, THAW_ITEMS)) {
            items[at] = 0;
            weights[at] = 0;
        }
    }
    ease_score(source->kernel, &source->fitted->ease.weights, latest,
               cleared(self, SIGNAL_LATEST_EASE));
    clock_score(source->kernel, &source->fitted->clock, user->events,
                cleared(self, SIGNAL_CONTEMPORARY));
}

static void read_tastes(signal_reader *self, const profile *user, bool for_ratings) {
    const signal_source *source = self->source;
    const baseline *base = source->items->base;
    sparse_row history = user->history;
    factors_embed(self->tastes, THAW_USERS, user, for_ratings);
    int32_t biases = bias_columns(&source->fitted->tastes);
    memcpy(direction_of(self, SIGNAL_TASTE) + biases, self->tastes->vector + biases,
           (size_t)source->fitted->tastes.rank * sizeof(float));
    self->context[CONTEXT_BIAS] = self->tastes->vector[1 - unit_column(THAW_USERS)];
    double centre = base->mean + baseline_user_bias(base, history);
    for (int32_t at = 0; at < history.count; at++) {
        double residual = value_at(history, at) - centre - base->item_bias[history.index[at]];
        self->opinions[at] = (float)(residual / base->spread);
    }
    float *const scores[] = {cleared(self, SIGNAL_EASE), cleared(self, SIGNAL_EASE_OPINION)};
    ease_score_twice(source->kernel, &source->fitted->ease.weights,
                     trained_part(self, history, self->entries), self->opinions, scores);
}

static void read_votes(signal_reader *self, sparse_row history) {
    const baseline *base = self->source->items->base;
    weighted_rows opinions = trained_part(self, history, self->opinions);
    float *votes = cleared(self, VOTES);
    float *weights = cleared(self, VOTE_WEIGHTS);
    for (int32_t next = 0; next < opinions.count; next++) {
        sparse_row links = row_of(&self->source->fitted->links.taste, opinions.index[next]);
        add_sparse_row(links, opinions.weight[next], votes);
        for (int32_t at = 0; at < links.count; at++) {
            weights[links.index[at]] += fabsf((float)value_at(links, at));
        }
    }
    self->mean_rating =
        history.count ? (float)((row_mean(history) - base->mean) / base->spread) : 0;
}

/* What gives a signal a mean square of 1, so that it compares across users. */
static float unit_scale(float mean_square) {
    return mean_square > 1e-20F ? 1 / sqrtf(mean_square) : 0;
}

static void compress_sum(const signal_reader *self, signal_name signal) {
    const kernels *kernel = self->source->kernel;
    int32_t trained = count_of(self->source->items->data, THAW_ITEMS);
    float *sum = sum_of(self, signal);
    kernel->compress_signal(sum, self->sums.columns,
                            unit_scale(kernel->sum_squares(sum, trained) / (float)trained));
}

/* The mean square of its products with the trained items' factors becomes 1. */
static void normalise_direction(const signal_reader *self, signal_name signal) {
    const members *fitted = self->source->fitted;
    dense moments = signal == SIGNAL_TASTE ? fitted->taste_moments : fitted->habit_moments;
    float *direction = direction_of(self, signal);
    float *image = direction_of(self, SPARE_DIRECTION);
    float mean_square = 0;
    self->source->kernel->score_rows(moments, NULL, moments.rows, direction, image);
    for (int32_t at = 0; at < moments.rows; at++) {
        mean_square += direction[at] * image[at];
    }
    float scale = unit_scale(mean_square);
    for (int32_t at = 0; at < moments.rows; at++) {
        direction[at] *= scale;
    }
}

void read_user(signal_reader *self, const profile *user, bool for_ratings) {
    dense directions = self->directions;
    memset(directions.at, 0, (size_t)directions.rows * (size_t)directions.stride * sizeof(float));
    self->context[CONTEXT_LENGTH] = logf(1 + (float)user->history.count);
    self->context[CONTEXT_SCARCITY] = 1 / (1 + (float)user->history.count);
    read_habits(self, user);
    if (self->source->items->data->events.time) {
        read_times(self, user);
    }
    if (self->tastes) {
        read_tastes(self, user, for_ratings);
    }
    if (self->csrnet) {
        guest_score(self->csrnet, user, cleared(self, SIGNAL_AFFINITY),
                    cleared(self, SIGNAL_CSRNET));
    }
    if (for_ratings) {
        read_votes(self, user->history);
    }
    for (signal_name signal = FIRST_SUM; signal < SIGNALS; signal++) {
        if (has_signal(self->source->fitted, signal)) {
            (signal < FIRST_PRODUCT ? compress_sum : normalise_direction)(self, signal);
        }
    }
}

static signal_set first_inputs(const signal_reader *self, int32_t inputs, int32_t count) {
    signal_set set = {inputs, count};
    for (int32_t input = 0; input < inputs; input++) {
        set.at[input] = dense_row(self->inputs, input);
    }
    return set;
}

signal_set read_items(const signal_reader *self, const int32_t *items, int32_t count) {
    const signal_source *source = self->source;
    int32_t place = 0;
    for (signal_name signal = 0; signal < SIGNALS; signal++) {
        if (!has_signal(source->fitted, signal)) {
            continue;
        }
        float *values = dense_row(self->inputs, place++);
        if (signal >= FIRST_PRODUCT) {
            source->kernel->score_rows(factors_for(self, signal), items, count,
                                       direction_of(self, signal), values);
            source->kernel->compress_signal(values, count, 1);
            continue;
        }
        const float *all =
            signal < FIRST_SUM ? dense_row(source->item_signals, signal) : sum_of(self, signal);
        for (int32_t at = 0; at < count; at++) {
            values[at] = all[items[at]];
        }
    }
    return first_inputs(self, place, count);
}

signal_set read_in_context(const signal_reader *self, const int32_t *items, int32_t count) {
    int32_t signals = read_items(self, items, count).inputs;
    for (int32_t input = 0; input < CONTEXTS; input++) {
        for (int32_t at = 0; at < count; at++) {
            dense_row(self->inputs, signals + input)[at] = self->context[input];
        }
    }
    return first_inputs(self, signals + CONTEXTS, count);
}

/* Fills a column whose PAIR_RATING is set. */
static void describe_pair(const signal_reader *self, bool has_guest_rating, prediction *pair,
                          dense column) {
    const signal_source *source = self->source;
    const baseline *base = source->items->base;
    const factor_scorer *tastes = self->tastes;
    int32_t item = pair->item;
    float rating = *dense_row(column, PAIR_RATING);
    float doubt = tastes->doubt + tastes->shared.sides[THAW_ITEMS].doubt[item];
    bool is_trained = dense_row(source->item_signals, SIGNAL_UNTRAINED)[item] == 0;
    float bias = dense_row(source->item_signals, SIGNAL_ITEM_BIAS)[item];
    float guest_rating =
        has_guest_rating ? (float)((pair->rating - base->mean) / base->spread) : NAN;
    const float inputs[PAIR_INPUTS] = {
        [PAIR_RATING] = rating,
        [PAIR_DOUBT] = sqrtf(doubt),
        [PAIR_VOTE] = sum_of(self, VOTES)[item] / (sum_of(self, VOTE_WEIGHTS)[item] + VOTE_DAMPING),
        [PAIR_ITEM_MEAN] = is_trained ? source->fitted->mean_ratings[item] - bias : 0,
        [PAIR_CSRNET] = isfinite(guest_rating) ? guest_rating - rating : 0,
        [PAIR_MEAN] = self->mean_rating,
        [PAIR_SPREAD] = sqrtf(tastes->noise)};
    for (int32_t input = 0; input < PAIR_INPUTS; input++) {
        *dense_row(column, input) = inputs[input];
    }
    pair->margin = sqrtf(tastes->noise + doubt);
}

signal_set read_rated(const signal_reader *self, const profile *user, prediction *pairs,
                      int32_t count) {
    int32_t items[BLEND_BATCH] = {0};
    for (int32_t at = 0; at < count; at++) {
        items[at] = pairs[at].item;
    }
    int32_t first = read_in_context(self, items, count).inputs;
    dense own = dense_rows(self->inputs, first, PAIR_INPUTS);
    bool has_guest_rating = guest_predict(self->csrnet, user, pairs, count);
    self->source->kernel->score_rows(factors_for(self, SIGNAL_TASTE), items, count,
                                     self->tastes->vector, dense_row(own, PAIR_RATING));
    for (int32_t at = 0; at < count; at++) {
        describe_pair(self, has_guest_rating, &pairs[at], dense_columns(own, at, 1));
    }
    return first_inputs(self, first + PAIR_INPUTS, count);
}
