/* A model's clusters as tables. Clusters are numbered from 1, and 0 stands for none. */
#pragma once

#include "model/model.h"

/* What thaw_clusters returns, in the caller's arena. Fails for a kind of model without clusters. */
THAW_CHECKED thaw_status tabulate_clusters(thaw_context *context, arena *memory,
                                           const thaw_model *model, thaw_table **table);

/* The title of a user or an item, or else its id. */
const char *title_or_id(const dataset *data, thaw_side side, int32_t index);
