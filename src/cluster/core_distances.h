/* How crowded each point's surroundings are. */
#pragma once

#include "cluster/space_tree.h"

/* By the tree's numbering. */
typedef struct core_distances {
    float *squared; /* to the k-th nearest other point; infinite in the rest of the last leaf */
    int32_t kept;
    int32_t *nearest; /* [point][kept]: the nearest few of those k, nearest first */
} core_distances;

/* k is at least 1, and less than the number of points. */
THAW_CHECKED thaw_status core_distances_find(thaw_context *context, arena *memory,
                                             const space_tree *tree, int32_t k,
                                             core_distances *cores);
