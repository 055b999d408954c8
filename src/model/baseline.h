/* What every model starts from and falls back on: how popular each item is, and the damped biases
 * of rating = mean + user bias + item bias. */
#pragma once

#include "io/store.h"
#include "model/profile.h"

typedef struct bias_damping {
    double user;
    double item;
} bias_damping;

/* A logistic curve of this slope is close to the normal distribution function. */
#define LOGISTIC_SLOPE 1.7

/* How many typical ratings an item's rate of being liked is damped with. */
#define RATE_DAMPING 10.0

#define USUAL_DAMPING ((bias_damping){.user = 5, .item = 10})

typedef struct baseline {
    bias_damping damping;
    double mean;
    double spread;     /* the residuals' standard deviation, never 0 */
    double liked_from; /* see liked_from() */
    double liked_rate; /* the share of all feedback that is liked */
    int32_t users;     /* those with events, as are the items */
    int32_t items;
    double *user_bias;
    double *item_bias;
    int32_t *raters; /* for each item */
    int32_t *likers;
    float *popularity; /* the share of users who like it; of equals, the more rated is ahead */
} baseline;

/* O(ratings). */
THAW_CHECKED thaw_status baseline_fit(thaw_context *context, arena *memory, const dataset *data,
                                      bias_damping damping, baseline *fitted);
THAW_CHECKED thaw_status baseline_store(store file, const dataset *data, baseline *fitted);

/* A copy that covers the catalogue, with its fresh items folded in and its popularity padded as a
 * dense row is. O(items). */
THAW_CHECKED thaw_status baseline_extend(thaw_context *context, arena *memory,
                                         const baseline *fitted, const catalogue *items,
                                         baseline *extended);

/* The mean number of raters of an item that has any. */
static inline double mean_raters(const dataset *data, const baseline *base) {
    return (double)count_entries(data) / (base->items > 0 ? base->items : 1);
}

/* The largest singular value to expect of pure noise in a matrix as full as the training one. A
 * penalty removes whatever is weaker than itself, so this is what penalties are scaled by. */
double noise_level(const baseline *base, const dataset *data);

static inline double rate_of_liking(const baseline *base, int32_t item) {
    return (base->likers[item] + RATE_DAMPING * base->liked_rate) /
           (base->raters[item] + RATE_DAMPING);
}

/* The chance that someone who rates the item likes it, if they are expected to rate it `above` its
 * usual rating. */
double chance_of_liking(const baseline *base, int32_t item, double above);

/* The bias of a user with this history. */
double baseline_user_bias(const baseline *base, sparse_row history);
