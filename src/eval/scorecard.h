/* The figures of every model in one scenario, with 95% confidence intervals.
 *
 * A user's ratings are not independent of each other, so the user is the unit of sampling, across
 * all folds. Each metric is a ratio of sums over users, whose variance follows from each user's
 * influence on it; a difference between models pairs their influences user by user. */
#pragma once

#include "eval/metrics.h"

typedef struct figure {
    double value; /* NaN where the metric is undefined */
    double low;   /* NaN where there is no interval */
    double high;
    /* For each model: the half-width of the interval of the difference from it; may be infinite. */
    double *margins;
    /* For each fold or, if there is only one, for each of LONE_FOLD_GROUPS groups of users. */
    double *parts;
} figure;

enum { LONE_FOLD_GROUPS = 5 };

typedef struct scorecard {
    int32_t models;
    int32_t parts;
    figure *figures; /* by metric, then by model */
} scorecard;

/* O(users x metrics x models^2). */
THAW_CHECKED thaw_status scorecard_make(thaw_context *context, arena *memory, const study *setting,
                                        int32_t scenario_index, const entrant *models,
                                        int32_t count, scorecard *card);

static inline figure *figures_of(const scorecard *card, int32_t metric) {
    return card->figures + (int64_t)metric * card->models;
}

/* The first model with the best value, or -1 if none has one or no value is better than another. */
int32_t best_model(const scorecard *card, int32_t metric);

/* Whether the interval of the two models' difference excludes 0. */
bool are_distinct(const scorecard *card, int32_t metric, int32_t a, int32_t b);
