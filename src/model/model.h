/* A trained model. */
#pragma once

#include "model/kind.h"

/* A model made ready for one catalogue. */
typedef struct extended_model {
    catalogue items;
    baseline base;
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
};

/* The profile of an item that nothing mentions, which ends every catalogue. */
static inline profile blank_item(int32_t index) {
    return (profile){.id = "", .index = index, .is_newcomer = true};
}

/* Fills `extended`, which must not move afterwards. The last of the fresh items is the blank. */
THAW_CHECKED thaw_status model_extend(thaw_context *context, arena *memory, const thaw_model *model,
                                      const profile *fresh, int32_t fresh_count,
                                      extended_model *extended);
