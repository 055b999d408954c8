/* CSRNet as an optional member: its clusters' affinity, its network, or both. */
#pragma once

#include "model/kind.h"

typedef struct guest {
    bool has_affinity;
    bool has_network;
    texts settings;       /* every one of csrnet's */
    struct csrnet *model; /* once fitted, if either part is wanted */
} guest;

static inline bool has_guest(const guest *member) {
    return member->has_affinity || member->has_network;
}

/* `asked_for` is "no", "yes", or csrnet's settings separated by spaces. */
THAW_CHECKED thaw_status guest_plan(thaw_context *context, arena *memory, bool has_affinity,
                                    const char *asked_for, guest *plan);
THAW_CHECKED thaw_status guest_fit(const training *job, guest *fitted);
/* When loading, the two flags come as planned. */
THAW_CHECKED thaw_status guest_store(store file, const dataset *data, guest *fitted);
THAW_CHECKED thaw_status guest_prepare(const training *job, const guest *fitted);

/* Both are NULL where there is no guest. */
typedef struct guest_extension guest_extension;
typedef struct guest_scorer guest_scorer;

THAW_CHECKED thaw_status guest_extend(thaw_context *context, arena *memory, const guest *fitted,
                                      const catalogue *items, const guest_extension **extension);
THAW_CHECKED thaw_status guest_begin(thaw_context *context, arena *memory,
                                     const guest_extension *extension, guest_scorer **scorer);

/* Fills the signal of each part that is wanted, for the whole catalogue. */
void guest_score(const guest_scorer *self, const profile *user, float *affinities, float *scores);

/* Overwrites the predictions with the network's; false if it is no member. */
bool guest_predict(const guest_scorer *self, const profile *user, prediction *ratings,
                   int64_t count);
