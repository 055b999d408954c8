/* What a model's queries work out once and keep. It changes no answer, and any thread may use it.
 */
#pragma once

#include "model/basis.h"
#include "similarity/search.h"

#include <stdatomic.h>

/* One side's training histories, ready to be compared. */
typedef struct history_index {
    arena memory;
    sparse rows;
    search *index;
} history_index;

typedef struct list_entry {
    int32_t index;
    basis basis;
    double score;
} list_entry;

enum { REMEMBERED_LENGTH = 48, REMEMBERED_USERS = 1 << 16 };

/* The head of a trained user's list: without their own items, and with nothing else left out. */
typedef struct remembered_list {
    int32_t count;
    list_entry entries[REMEMBERED_LENGTH];
} remembered_list;

typedef struct model_cache {
    _Atomic(history_index *) histories[2]; /* by thaw_side; NULL until one is asked for */
    /* Users share the places, and the latest to be asked about holds it. */
    int32_t places;
    atomic_int *holders; /* the user + 1; 0 for none, and -1 while a thread is at the place */
    remembered_list *lists;
} model_cache;

THAW_CHECKED thaw_status cache_open(thaw_context *context, arena *memory, int32_t users,
                                    model_cache **cache);

/* Frees the histories. No query may be running. Accepts NULL. */
void cache_drop_histories(model_cache *cache);

/* Takes `made`, and returns it or the one that another thread finished sooner. */
const history_index *cache_keep_histories(model_cache *cache, thaw_side side, history_index *made);

/* Neither waits: a place that another thread is at counts as taken. */
bool cache_recall(model_cache *cache, int32_t user, remembered_list *list);
void cache_remember(model_cache *cache, int32_t user, const remembered_list *list);
