#include "model/cache.h"

#include "base/numbers.h"

enum { IN_USE = -1 };

/* glibc hands free memory back to the system once it has twice the largest block that it has seen
 * freed. With none larger than a query's own, system calls would take half of each query's time. */
static thaw_status keep_working_memory(thaw_context *context) {
    SCRATCH(scratch);
    char *large = NULL;
    RESERVE(context, &scratch, large, 16 << 20);
    return THAW_OK;
}

thaw_status cache_open(thaw_context *context, arena *memory, int32_t users, model_cache **cache) {
    model_cache *made = NULL;
    ALLOCATE(context, memory, made, 1);
    made->places = MIN(users, REMEMBERED_USERS);
    ALLOCATE(context, memory, made->holders, made->places);
    RESERVE(context, memory, made->lists, made->places); /* untouched until used */
    *cache = made;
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

bool cache_recall(model_cache *cache, int32_t user, remembered_list *list) {
    int32_t place = user % cache->places;
    int holder = user + 1;
    if (!atomic_compare_exchange_strong(&cache->holders[place], &holder, IN_USE)) {
        return false;
    }
    *list = cache->lists[place];
    cache->holders[place] = holder;
    return true;
}

void cache_remember(model_cache *cache, int32_t user, const remembered_list *list) {
    int32_t place = user % cache->places;
    if (atomic_exchange(&cache->holders[place], IN_USE) != IN_USE) {
        cache->lists[place] = *list;
        cache->holders[place] = user + 1;
    }
}
