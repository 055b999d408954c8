#include "model/auto/signals.h"

/* An item's predicted popularity counts as much as this many events. */
static const float APPEAL_EVENTS = 3;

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
        return signal >= FIRST_PRODUCT || (int32_t)signal < SIGNAL_CONTENT + content_signals(data);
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

static dense item_factors(const void *extension) {
    return extension ? ((const factor_extension *)extension)->sides[THAW_ITEMS].factors
                     : (dense){0};
}

static void describe_item(const signal_source *source, int32_t item, bool is_folded_in) {
    const catalogue *items = source->items;
    const baseline *base = items->base;
    double mean = mean_raters(items->data, base);
    bool is_untrained = is_folded_in || base->raters[item] == 0;
    float signals[FIRST_SUM] = {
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
        dense factors = item_factors(source->tastes);
        signals[SIGNAL_ITEM_BIAS] = dense_row(factors, item)[1 - unit_column(THAW_ITEMS)];
    }
    if (items->data->events.time) {
        describe_time(source, item, is_untrained, signals);
    }
    for (int signal = 0; signal < FIRST_SUM; signal++) {
        dense_row(source->item_signals, signal)[item] = signals[signal];
    }
}

static thaw_status pack_items(thaw_context *context, arena *memory, signal_source *source) {
    const catalogue *items = source->items;
    TRY(packed_allocate(context, memory, FIRST_SUM, items->count, true, &source->coarse_signals));
    for (int32_t row = 0; row < FIRST_SUM; row++) {
        pack_row(source->coarse_signals, row, dense_row(source->item_signals, row), NULL,
                 items->count);
    }
    ALLOCATE(context, memory, source->fresh, items->fresh_count);
    for (int32_t at = 0; at < items->fresh_count; at++) {
        source->fresh[at] = items->fresh[at].index;
    }
    return pack_factors(context, memory, item_factors(source->habits), item_factors(source->tastes),
                        (sparse_row){items->fresh_count, source->fresh}, &source->coarse_fresh);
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
    TRY(dense_allocate(context, memory, FIRST_SUM, items->count, &source->item_signals));
    const profile *fresh = items->fresh;
    for (int32_t item = 0; item < items->count; item++) {
        describe_item(source, item, fresh->index == item);
        fresh += fresh->index == item;
    }
    return pack_items(context, memory, source);
}
