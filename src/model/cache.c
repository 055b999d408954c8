#include "model/cache.h"

/* glibc hands free memory back to the system once it has twice the largest block that it has seen
 * freed. With none larger than a query's own, system calls would take half of each query's time. */
static thaw_status keep_working_memory(thaw_context *context) {
    SCRATCH(scratch);
    char *large = NULL;
    RESERVE(context, &scratch, large, 16 << 20);
    return THAW_OK;
}

thaw_status cache_open(thaw_context *context, arena *memory, model_cache **cache) {
    ALLOCATE(context, memory, *cache, 1);
    return keep_working_memory(context);
}

void cache_drop_histories(model_cache *cache) {
    for (thaw_side side = THAW_USERS; cache && side <= THAW_ITEMS; side++) {
        history_index *kept = atomic_exchange(&cache->histories[side], NULL);
        if (kept) {
            arena_free(&kept->memory);
        }
    }
}

const history_index *cache_keep_histories(model_cache *cache, thaw_side side, history_index *made) {
    history_index *sooner = NULL;
    if (atomic_compare_exchange_strong(&cache->histories[side], &sooner, made)) {
        return made;
    }
    arena_free(&made->memory);
    return sooner;
}
