/* A trained model. */
#pragma once

#include "model/cache.h"
#include "model/kind.h"

/* A model made ready for one catalogue. */
typedef struct extended_model {
    catalogue items;
    const void *extension;
} extended_model;

struct thaw_model {
    arena memory;
    mapping file;
    const model_kind *kind;
    texts settings;
    int32_t is_stripped;
    dataset data;
    baseline base;
    void *state;
    extended_model plain; /* for views that bring no fresh item */
    model_cache *cache;
};

/* Fills `extended`, which must not move afterwards. The last of the fresh items is the blank. */
THAW_CHECKED thaw_status model_extend(thaw_context *context, arena *memory, const thaw_model *model,
                                      const profile *fresh, int32_t fresh_count,
                                      extended_model *extended);
