/* The clusters that a model found among its users or its items, as `thaw clusters` shows them. */
#pragma once

#include "cluster/hdbscan.h"
#include "data/dataset.h"
#include "io/store.h"

typedef struct cluster_record {
    int32_t clusters;
    double silhouette;     /* of the points that are not noise; 0 with fewer than two clusters */
    texts aspects;         /* each cluster's key aspects, in words */
    uint64_t *descriptors; /* of each cluster's centre; made again after loading */
    condensed_tree tree;
    /* The users or items that were clustered, which are those with a history: */
    int32_t points;
    int32_t *index;
    int32_t *label;    /* or NOISE */
    int32_t *nearest;  /* the label, or for noise the nearest centroid's if there is one */
    float *typicality; /* higher for those that better stand for their cluster */
    float *plane;      /* [point][2]: the first two coordinates that were clustered */
} cluster_record;

/* `count` is the number of users or items on that side. */
THAW_CHECKED thaw_status cluster_record_store(store file, int32_t count, cluster_record *record);

/* Fills `aspects` from the rest. A key aspect is a statement about an attribute that is commoner in
 * the cluster than outside, and reduces the entropy of membership by more than chance would.
 * O(the points' features). */
THAW_CHECKED thaw_status find_key_aspects(thaw_context *context, arena *memory, const dataset *data,
                                          thaw_side side, cluster_record *record);
