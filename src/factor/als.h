/* Alternating least squares, for ratings and for implicit feedback (Hu, Koren and Volinsky 2008).
 */
#pragma once

#include "factor/rows.h"

/* Fills in the penalty on each row's squared length. With implicit feedback that is
 * `regularisation`. With ratings it grows as the root of the row's count, which predicts better. */
void als_penalties(const factor_problem *problem, int side, float regularisation, float *penalties);

/* Minimises the weighted squared error plus the penalties. O(sweeps x width x (entries + rows x
 * width)). */
THAW_CHECKED thaw_status als_fit(thaw_context *context, const factor_problem *problem,
                                 float regularisation);
