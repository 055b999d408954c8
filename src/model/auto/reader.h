/* Reading the signals: first of a user, then of chosen items for them. */
#pragma once

#include "model/auto/signals.h"

/* One thread's working memory. */
typedef struct signal_reader {
    const signal_source *source;
    factor_scorer *habits;
    factor_scorer *tastes;
    guest_scorer *csrnet;
    /* Of the user: */
    float context[CONTEXTS];
    float mean_rating;
    float *entries; /* the history's weights */
    float *opinions;
    content_scorer content;
    dense sums;       /* x items: the signals from FIRST_SUM on, then the neighbours' votes */
    dense directions; /* for the signals from FIRST_PRODUCT on */
    float *of_fresh;  /* for rough_score: room for each fresh item, padded */
    /* Of the items: a row for each of a blend's inputs, and a column for each item. */
    dense inputs;
} signal_reader;

THAW_CHECKED thaw_status reader_begin(thaw_context *context, arena *memory,
                                      const signal_source *source, signal_reader *self);

/* O(items + the history's links). */
void read_user(signal_reader *self, const profile *user, bool for_ratings);

static inline float *sum_of(const signal_reader *self, int signal) {
    return dense_row(self->sums, signal - FIRST_SUM);
}

static inline float *direction_of(const signal_reader *self, int signal) {
    return dense_row(self->directions, signal - FIRST_PRODUCT);
}

/* These take at most BLEND_BATCH items. What they return lasts until the next is called. */

/* The signals alone. */
signal_set read_items(const signal_reader *self, const int32_t *items, int32_t count);

/* The same, then the context. */
signal_set read_in_context(const signal_reader *self, const int32_t *items, int32_t count);

/* All of the rating blend's inputs, after read_user for ratings. Each pair's margin becomes the
 * standard deviation that the Bayesian member expects of its error; its rating is overwritten. */
signal_set read_rated(const signal_reader *self, const profile *user, prediction *pairs,
                      int32_t count);
