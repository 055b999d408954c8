/* The minimum spanning tree under mutual reachability: max(core(a), core(b), distance(a, b)). */
#pragma once

#include "cluster/core_distances.h"

typedef struct edge {
    int32_t rows[2]; /* of the matrix that the space tree was built from */
    float squared;
} edge;

/* Fills one edge fewer than there are points, the same ones for any number of threads. */
THAW_CHECKED thaw_status spanning_tree_find(thaw_context *context, const space_tree *tree,
                                            const core_distances *cores, edge *edges);

/* Follows a forest of disjoint sets to a root, halving the path. A root is its own parent. */
static inline int32_t find_root(int32_t *parents, int32_t member) {
    while (parents[member] != member) {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    return member;
}
