#include "model/auto/signals.h"

#include <string.h>

/* Rows of signal_reader.rows after the signals. */
enum { ROW_RATING = SIGNALS, ROW_VOTES, ROW_VOTE_WEIGHT, ROW_CSRNET_RATING, ROWS };

/* An item's predicted popularity counts as much as this many events. */
static const float APPEAL_EVENTS = 3;
/* The weight that pulls the neighbours' vote on a rating towards 0. */
static const float VOTE_DAMPING = 0.3F;

static bool applies(const dataset *data, const members *plan, signal_name signal) {
    switch (signal) {
    case SIGNAL_AFFINITY:
        return plan->csrnet.has_affinity;
    case SIGNAL_CSRNET:
        return plan->csrnet.has_network;
    case SIGNAL_NEIGHBOURS:
        return !plan->is_light;
    case SIGNAL_RATERS:
    case SIGNAL_ITEM_BIAS:
    case SIGNAL_TASTE:
    case SIGNAL_EASE_OPINION:
        return has_ratings(data);
    case SIGNAL_APPEAL_LOG:
    case SIGNAL_APPEAL_COUNT:
        return data->features[THAW_ITEMS].columns > 0;
    case SIGNAL_PEERS:
        return data->features[THAW_USERS].columns > 0;
    case SIGNAL_HEAT_QUICK:
    case SIGNAL_HEAT_SLOW:
    case SIGNAL_AGE:
    case SIGNAL_CONTEMPORARY:
    case SIGNAL_LATEST_EASE:
    case SIGNAL_LATEST_FACTORS:
        return data->events.time != NULL;
    default:
        return (int32_t)signal < SIGNAL_CONTENT + content_signals(data);
    }
}

void choose_signals(const dataset *data, members *plan) {
    for (signal_name signal = 0; signal < SIGNALS; signal++) {
        plan->signals |= (uint32_t)applies(data, plan, signal) << signal;
    }
}

/* A fresh item's events have just happened. */
static void describe_time(const signal_source *source, int32_t item, bool is_untrained,
                          float *signals) {
    const catalogue *items = source->items;
    dense demand = source->fitted->clock.demand;
    double mean = (double)sparse_count(&items->data->events.entries) / MAX(items->base->items, 1);
    float now = (float)items->base->raters[item];
    signals[SIGNAL_HEAT_QUICK] =
        relative_count(is_untrained ? now : dense_row(demand, HEAT_QUICK)[item], 0.02 * mean);
    signals[SIGNAL_HEAT_SLOW] =
        relative_count(is_untrained ? now : dense_row(demand, HEAT_SLOW)[item], 0.15 * mean);
    signals[SIGNAL_AGE] = is_untrained ? 0 : sqrtf(dense_row(demand, FIRST_SEEN)[item]);
}

static void describe_item(const signal_source *source, int32_t item, bool is_folded_in) {
    const catalogue *items = source->items;
    const baseline *base = items->base;
    double mean = mean_raters(items->data, base);
    bool is_untrained = is_folded_in || base->raters[item] == 0;
    float signals[ITEM_SIGNALS] = {
        [SIGNAL_LIKERS] =
            is_untrained ? 0 : relative_count(base->likers[item], mean * base->liked_rate),
        [SIGNAL_RATERS] = is_untrained ? 0 : relative_count(base->raters[item], mean),
        [SIGNAL_SCARCITY] = 1 / sqrtf(1 + (float)base->raters[item]),
        [SIGNAL_UNTRAINED] = is_untrained};
    ridge_predict(source->fitted->appeal, source->content.features[item],
                  signals + SIGNAL_APPEAL_LOG);
    /* What attributes predict of popularity gives way to what is seen of it. */
    for (int signal = SIGNAL_APPEAL_LOG; !is_untrained && signal <= SIGNAL_APPEAL_COUNT; signal++) {
        signals[signal] *= APPEAL_EVENTS / (APPEAL_EVENTS + (float)base->raters[item]);
    }
    if (source->tastes) {
        dense factors = ((const factor_extension *)source->tastes)->sides[THAW_ITEMS].factors;
        signals[SIGNAL_ITEM_BIAS] = dense_row(factors, item)[1 - unit_column(THAW_ITEMS)];
    }
    if (items->data->events.time) {
        describe_time(source, item, is_untrained, signals);
    }
    for (int signal = 0; signal < ITEM_SIGNALS; signal++) {
        dense_row(source->item_signals, signal)[item] = signals[signal];
    }
}

thaw_status signals_extend(thaw_context *context, arena *memory, const members *fitted,
                           const catalogue *items, signal_source *source) {
    *source = (signal_source){.fitted = fitted, .items = items};
    TRY(kernels_choose(context, &source->kernel));
    TRY(factors_extend(context, memory, &fitted->habits, items, &source->habits));
    if (has_ratings(items->data)) {
        TRY(factors_extend(context, memory, &fitted->tastes, items, &source->tastes));
    }
    TRY(guest_extend(context, memory, &fitted->csrnet, items, &source->csrnet));
    TRY(content_open(context, memory, items, &source->content));
    TRY(dense_allocate(context, memory, ITEM_SIGNALS, items->count, &source->item_signals));
    const profile *fresh = items->fresh;
    for (int32_t item = 0; item < items->count; item++) {
        describe_item(source, item, fresh->index == item);
        fresh += fresh->index == item;
    }
    return THAW_OK;
}

static float *row_for(const signal_reader *self, int signal) {
    return signal < ITEM_SIGNALS ? dense_row(self->source->item_signals, signal)
                                 : dense_row(self->rows, signal - ITEM_SIGNALS);
}

thaw_status signals_begin(thaw_context *context, arena *memory, const signal_source *source,
                          signal_reader *self) {
    const catalogue *items = source->items;
    void *scorer = NULL;
    *self = (signal_reader){.source = source, .all.count = items->count};
    TRY(factors_begin(context, memory, source->habits, &scorer));
    self->habits = scorer;
    if (source->tastes) {
        TRY(factors_begin(context, memory, source->tastes, &scorer));
        self->tastes = scorer;
    }
    TRY(guest_begin(context, memory, source->csrnet, &self->csrnet));
    TRY(content_begin(context, memory, &source->content, &self->content));
    self->rows = (dense){ROWS - ITEM_SIGNALS, items->count, dense_stride(items->count)};
    ALLOCATE_UNSET(context, memory, self->rows.at, (int64_t)self->rows.rows * self->rows.stride);
    for (int32_t row = 0; row < self->rows.rows;
         row++) { /* the rest is written before it is read */
        memset(dense_row(self->rows, row) + items->count, 0,
               (size_t)(self->rows.stride - items->count) * sizeof(float));
    }
    RESERVE(context, memory, self->entries, items->count);
    RESERVE(context, memory, self->opinions, items->count);
    TRY(dense_allocate(context, memory, 3, self->habits->gram.columns, &self->directions));
    for (signal_name signal = 0; signal < SIGNALS; signal++) {
        if (has_signal(self->source->fitted, signal)) {
            self->all.at[self->all.inputs++] = row_for(self, signal);
        }
    }
    return THAW_OK;
}

static float *cleared(const signal_reader *self, int signal) {
    return memset(row_for(self, signal), 0, (size_t)self->rows.stride * sizeof(float));
}

/* EASE and the neighbours know only the trained items. */
static weighted_rows trained_part(const signal_reader *self, sparse_row history,
                                  const float *weights) {
    int32_t trained = count_of(self->source->items->data, THAW_ITEMS);
    return (weighted_rows){row_below(history, trained).count, history.index, weights};
}

static void sum_factors(const signal_reader *self, weighted_rows items, float *sum) {
    memset(sum, 0, (size_t)self->directions.stride * sizeof *sum);
    self->source->kernel->add_rows(self->habits->shared.sides[THAW_ITEMS].factors, items, sum);
}

/* Three signals are products with the same factors, which are read once for all of them. */
static void read_factors(const signal_reader *self, const profile *user, weighted_rows items) {
    dense directions = self->directions;
    memset(directions.at, 0, (size_t)directions.stride * sizeof *directions.at);
    if (items.count > 0) {
        factors_embed(self->habits, THAW_USERS, user, false);
        memcpy(directions.at, self->habits->vector, (size_t)directions.stride * sizeof(float));
    }
    sum_factors(self, items, dense_row(directions, 1));
    ridge_predict(self->source->fitted->habits.sides[THAW_USERS].prior, user->features,
                  dense_row(directions, 2));
    float *const scores[] = {row_for(self, SIGNAL_FACTORS), row_for(self, SIGNAL_FACTOR_SUM),
                             row_for(self, SIGNAL_PEERS)};
    self->source->kernel->score_rows_thrice(self->habits->shared.sides[THAW_ITEMS].factors,
                                            directions, scores);
}

static void read_habits(signal_reader *self, const profile *user) {
    const signal_source *source = self->source;
    const dataset *data = source->items->data;
    sparse_row history = user->history;
    for (int32_t at = 0; at < history.count; at++) {
        self->entries[at] = ease_entry(&data->meaning, value_at(history, at));
    }
    weighted_rows all = {history.count, history.index, self->entries};
    weighted_rows trained = trained_part(self, history, self->entries);
    if (!self->tastes) { /* otherwise read_tastes does this along with the opinions */
        ease_score(source->kernel, &source->fitted->ease.weights, trained,
                   cleared(self, SIGNAL_EASE));
    }
    float *lifts = cleared(self, SIGNAL_NEIGHBOURS);
    for (int32_t at = 0; at < trained.count; at++) {
        prefetch_row(
            row_of(&source->fitted->links.habit, history.index[MIN(at + 2, trained.count - 1)]));
        add_sparse_row(row_of(&source->fitted->links.habit, history.index[at]), self->entries[at],
                       lifts);
    }
    read_factors(self, user, all);
    dense content = dense_rows(self->rows, SIGNAL_CONTENT - ITEM_SIGNALS, content_signals(data));
    memset(content.at, 0, (size_t)content.rows * (size_t)content.stride * sizeof *content.at);
    content_score(&self->content, all, content);
}

static void read_times(const signal_reader *self, const profile *user) {
    const signal_source *source = self->source;
    int32_t items[MOST_RECENT];
    float weights[MOST_RECENT];
    weighted_rows latest = latest_items(user, source->items->base->liked_from, items, weights);
    dense factors = self->habits->shared.sides[THAW_ITEMS].factors;
    sum_factors(self, latest, self->directions.at);
    source->kernel->score_rows(factors, NULL, factors.rows, self->directions.at,
                               row_for(self, SIGNAL_LATEST_FACTORS));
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
    float *rating = row_for(self, ROW_RATING);
    float *taste = row_for(self, SIGNAL_TASTE);
    const float *item_bias = row_for(self, SIGNAL_ITEM_BIAS);
    factors_embed(self->tastes, THAW_USERS, user, for_ratings);
    factors_score(self->tastes, rating);
    float user_bias = self->tastes->vector[1 - unit_column(THAW_USERS)];
    self->context[CONTEXT_BIAS] = user_bias;
    for (int32_t item = 0; item < source->items->count; item++) {
        taste[item] = rating[item] - item_bias[item] - user_bias;
    }
    self->mean_rating =
        history.count ? (float)((row_mean(history) - base->mean) / base->spread) : 0;
    double centre = base->mean + baseline_user_bias(base, history);
    for (int32_t at = 0; at < history.count; at++) {
        double residual = value_at(history, at) - centre - base->item_bias[history.index[at]];
        self->opinions[at] = (float)(residual / base->spread);
    }
    float *const scores[] = {cleared(self, SIGNAL_EASE), cleared(self, SIGNAL_EASE_OPINION)};
    ease_score_twice(source->kernel, &source->fitted->ease.weights,
                     trained_part(self, history, self->entries), self->opinions, scores);
}

static void read_votes(const signal_reader *self, const profile *user) {
    weighted_rows opinions = trained_part(self, user->history, self->opinions);
    float *votes = cleared(self, ROW_VOTES);
    float *weights = cleared(self, ROW_VOTE_WEIGHT);
    for (int32_t next = 0; next < opinions.count; next++) {
        sparse_row links = row_of(&self->source->fitted->links.taste, opinions.index[next]);
        add_sparse_row(links, opinions.weight[next], votes);
        for (int32_t at = 0; at < links.count; at++) {
            weights[links.index[at]] += fabsf((float)value_at(links, at));
        }
    }
}

void read_signals(signal_reader *self, const profile *user, bool for_ratings) {
    const catalogue *items = self->source->items;
    self->context[CONTEXT_LENGTH] = logf(1 + (float)user->history.count);
    self->context[CONTEXT_SCARCITY] = 1 / (1 + (float)user->history.count);
    read_habits(self, user);
    if (items->data->events.time) {
        read_times(self, user);
    }
    if (self->tastes) {
        read_tastes(self, user, for_ratings);
    }
    if (self->csrnet) {
        guest_score(self->csrnet, user, row_for(self, SIGNAL_AFFINITY),
                    row_for(self, SIGNAL_CSRNET));
    }
    if (for_ratings) {
        cleared(self, ROW_CSRNET_RATING);
        read_votes(self, user);
    }
    for (signal_name signal = SIGNAL_EASE; signal < SIGNALS; signal++) {
        if (has_signal(self->source->fitted, signal)) {
            self->source->kernel->compress_signal(row_for(self, signal), items->count,
                                                  count_of(items->data, THAW_ITEMS));
        }
    }
}

void read_rated_pairs(const signal_reader *self, const profile *user, prediction *pairs,
                      int64_t count) {
    const baseline *base = self->source->items->base;
    if (!guest_predict(self->csrnet, user, pairs, count)) {
        return;
    }
    for (const prediction *pair = pairs; pair < pairs + count; pair++) {
        float rating = (float)((pair->rating - base->mean) / base->spread);
        row_for(self, ROW_CSRNET_RATING)[pair->item] =
            isfinite(rating) ? rating - row_for(self, ROW_RATING)[pair->item] : 0;
    }
}

float rating_inputs(const signal_reader *self, int32_t item, float *inputs, int64_t stride) {
    const factor_scorer *tastes = self->tastes;
    float doubt = tastes->doubt + tastes->shared.sides[THAW_ITEMS].doubt[item];
    bool is_trained = row_for(self, SIGNAL_UNTRAINED)[item] == 0;
    float pair[PAIR_INPUTS] = {
        [PAIR_RATING] = row_for(self, ROW_RATING)[item],
        [PAIR_DOUBT] = sqrtf(doubt),
        [PAIR_VOTE] =
            row_for(self, ROW_VOTES)[item] / (row_for(self, ROW_VOTE_WEIGHT)[item] + VOTE_DAMPING),
        [PAIR_ITEM_MEAN] = is_trained ? self->source->fitted->mean_ratings[item] -
                                            row_for(self, SIGNAL_ITEM_BIAS)[item]
                                      : 0,
        [PAIR_CSRNET] = self->csrnet ? row_for(self, ROW_CSRNET_RATING)[item] : 0,
        [PAIR_MEAN] = self->mean_rating,
        [PAIR_SPREAD] = sqrtf(tastes->noise)};
    for (int32_t input = 0; input < self->all.inputs + CONTEXTS + PAIR_INPUTS; input++) {
        int32_t beyond = input - self->all.inputs;
        inputs[input * stride] = beyond < 0          ? self->all.at[input][item]
                                 : beyond < CONTEXTS ? self->context[beyond]
                                                     : pair[beyond - CONTEXTS];
    }
    return sqrtf(tastes->noise + doubt);
}
