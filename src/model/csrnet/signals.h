/* The first stage's part in the network. Its scores are the network's prior, to which the network
 * adds: so an untrained network answers as the first stage does, and learns only corrections. */
#pragma once

#include "model/csrnet/csrnet.h"

/* A user with an item, and what came of it. */
typedef struct example {
    int32_t user;
    int32_t item;
    double value;
} example;

/* Sets all but the priors, from the whole first stage. */
THAW_CHECKED thaw_status calibration_fit(const training *job, csrnet *model);

/* Sets the priors, from what the first stage predicted for ratings that it had not seen. */
THAW_CHECKED thaw_status calibration_fit_priors(const training *job, csrnet *model,
                                                const example *examples, const double *scores,
                                                int64_t count);
THAW_CHECKED thaw_status calibration_store(store file, csrnet *model);

/* Fills the network's `inputs` floats. */
void fill_inputs(const csrnet *model, thaw_side side, const float *embedding, float *inputs);

/* Fills a row of outputs, of which the levels only if they are wanted. */
void fill_prior(const csrnet *model, const feedback *meaning, const float *user, const float *item,
                bool wants_levels, float *prior);

/* Fills the signals and the prior of the query that was added last. */
void fill_query(const csrnet *model, const feedback *meaning, placed_embedding user,
                placed_embedding item, questions *asked);

/* The query's index among CASES. */
int case_of(const questions *asked, int32_t query);

/* Sets `blended` to a query's prior plus the network's correction, scaled by a trust for each of
 * LOSSES. It may be the query's row of `outputs`. */
void blend_outputs(const questions *asked, dense outputs, int32_t query, const float *trust,
                   float *blended);

/* Shares a rating between the two nearest levels, so that their mean is the rating. */
void fill_levels(const csrnet *model, const feedback *meaning, double rating, float *shares);

/* The mean of a row of outputs' levels. */
double expected_rating(const csrnet *model, const feedback *meaning, const float *outputs);

/* Gives a user's latest `history` items in time order, and returns how many. Events without a time
 * come first, shuffled. `work` has room for twice the user's history. */
int32_t recent_events(const csrnet *model, const dataset *data, const baseline *base,
                      const profile *user, keyed *work, past_event *recent);

/* ---- Pieces that the calibration shares ---- */

/* log(1 + the length of the history behind the embedding). */
float log_count_of(const csrnet *model, const float *embedding);

/* Where a rating lies on the scale, in [0, 1]. */
double place_on(const feedback *meaning, double rating);

/* The first stage's. Without ratings it is divided by the length of the user's factors, which a
 * short history leaves small although its order of the items is as telling. */
double score_of(const csrnet *model, const float *user, const float *item);

/* The prior logit of reach, before `reach_shift`. */
double raw_reach(const csrnet *model, const float *item, double score);

/* In [0, 1]. Sets `shares` to the softmax of the logits. */
double mean_level(const float *logits, int32_t levels, float *shares);
