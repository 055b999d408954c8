/* Alternating least squares, for ratings and for implicit feedback (Hu, Koren and Volinsky 2008).
 */
#pragma once

#include "factor/rows.h"

/* Each row's squared length is penalised by `regularisation`. */
THAW_CHECKED thaw_status als_fit(thaw_context *context, const factor_problem *problem,
                                 float regularisation);
