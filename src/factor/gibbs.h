/* Bayesian factorisation by Gibbs sampling. A row's prior mean is a regression on its attributes
 * and on what it rated, and every variance is sampled, so there is nothing to regularise by hand.
 */
#pragma once

#include "factor/regression.h"
#include "factor/rows.h"

/* What is known beside the posterior means, which are left in the problem's factors. */
typedef struct posterior {
    dense variances[2]; /* of each factor; the caller allocates these */
    float *noise;       /* each user's noise variance */
} posterior;

/* `attributes` describes each side; its row scales and memberships are set here. The ratings
 * should have about unit variance. O(sweeps x (entries x width^2 + rows x width^3)). */
THAW_CHECKED thaw_status gibbs_fit(thaw_context *context, const factor_problem *problem,
                                   const feature_table attributes[2], const posterior *result);
