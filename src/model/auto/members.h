/* The models that `auto` blends. */
#pragma once

#include "model/auto/clock.h"
#include "model/auto/guest.h"
#include "model/ease.h"
#include "model/factor/factors.h"
#include "model/neighbour/item_links.h"

typedef struct members {
    factor_model habits; /* implicit ALS: who comes to what */
    factor_model tastes; /* ratings only: Bayesian factors, or `mf` if they are light */
    /* Each item's standardised mean, which unlike its bias reflects who chooses to rate it. */
    float *mean_ratings;
    ease_model ease;
    item_links links; /* bcdcor neighbours */
    dense appeal;     /* for ridge_predict: popularity from attributes, as a log and as it is */
    item_clock clock; /* only if the events have times */
    /* The mean outer product of an item's factors, among the habits and among the tastes. */
    dense habit_moments;
    dense taste_moments;
    packed_matrix coarse; /* see pack_factors: of the trained items, once members_prepare has run */
    guest csrnet;
    bool is_light;    /* then `links` is empty */
    uint32_t signals; /* a bit for each signal_name that these members give */
} members;

enum { APPEAL_LOG, APPEAL_COUNT, APPEALS };

typedef enum member_choice { MEMBERS_AS_SUITS, MEMBERS_FULL, MEMBERS_LIGHT } member_choice;

/* Sizes the members for the whole data, so that those fitted on a part of it are alike. */
void members_plan(const dataset *data, member_choice choice, members *plan);

/* These tell the user what the data's size made `auto` leave out. */
void members_announce(const training *job, const members *plan);
void notify_of_sample(const training *job, const dataset *sample, const char *learner);

/* `fitted` comes as planned. */
THAW_CHECKED thaw_status members_fit(const training *job, members *fitted);
THAW_CHECKED thaw_status members_store(store file, const dataset *data, members *fitted);

/* After fitting or loading. */
THAW_CHECKED thaw_status members_prepare(const training *job, members *fitted);

/* Some items' factors in 8 bits, for the rough blend. It has a column for each item (see item_at),
 * and a row for each factor of the habits and then of the tastes, of which there may be none. */
THAW_CHECKED thaw_status pack_factors(thaw_context *context, arena *memory, dense habits,
                                      dense tastes, sparse_row items, packed_matrix *coarse);

static inline dense trained_factors(const factor_model *member) {
    return member->sides[THAW_ITEMS].factors;
}

/* A count on a log scale on which the mean count is 0, whatever the amount of data. */
static inline float relative_count(double count, double mean) {
    return logf((float)((count + 0.5 + 0.02 * mean) / (1.02 * mean + 0.5)));
}
