/* What a model's queries work out once and keep. It changes no answer, and any thread may use it.
 */
#pragma once

#include "similarity/search.h"

#include <stdatomic.h>

/* One side's training histories, ready to be compared. */
typedef struct history_index {
    arena memory;
    sparse rows;
    search *index;
} history_index;

typedef struct model_cache {
    _Atomic(history_index *) histories[2]; /* by thaw_side; NULL until one is asked for */
} model_cache;

THAW_CHECKED thaw_status cache_open(thaw_context *context, arena *memory, model_cache **cache);

/* Frees the histories. No query may be running. Accepts NULL. */
void cache_drop_histories(model_cache *cache);

/* Takes `made`, and returns it or the one that another thread finished sooner. */
const history_index *cache_keep_histories(model_cache *cache, thaw_side side, history_index *made);
