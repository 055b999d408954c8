/* A k-d tree whose leaves fill vectors, and a search for all the points of one leaf at once.
 * The tree renumbers the points: leaf l holds those from l * LEAF_POINTS on. */
#pragma once

#include "kernel/blas/dense.h"
#include "kernel/kernels.h"

/* Nodes are in preorder: the root is 0, and a left child follows its parent. */
typedef struct space_node {
    int32_t first_leaf;
    int32_t leaves;
    int32_t right;
    int32_t dimension; /* the left child lies below `cut` in this one */
    float cut;
} space_node;

typedef struct space_tree {
    const kernels *kernel;
    int32_t count;
    int32_t dimensions;
    int32_t leaves;
    space_node *nodes;
    float *boxes;       /* [node][low, high][dimension] */
    float *coordinates; /* [leaf][dimension][point]; infinite past the last point */
    float *rows;        /* [point][dimension] */
    int32_t *row_of;    /* each point's row in the matrix that the tree was built from */
} space_tree;

/* Needs at least one row. O(n log n). */
THAW_CHECKED thaw_status space_tree_build(thaw_context *context, arena *memory, dense points,
                                          space_tree *tree);

static inline int32_t space_tree_nodes(const space_tree *tree) {
    return 2 * tree->leaves - 1;
}

/* Makes a search one of mutual reachability between groups; see `leaf`. */
typedef struct space_labels {
    float *floors; /* these two for each point, and for the rest of the last leaf */
    int32_t *groups;
    float *node_floors;   /* the least in the node */
    int32_t *node_groups; /* -1 for a node of several groups */
} space_labels;

typedef struct space_search {
    const space_tree *tree;
    const space_labels *labels; /* optional */
    int32_t first;              /* the first point of the leaf that asks */
    float limits[LEAF_POINTS];  /* squared; 0 for a point that does not ask */
    /* Hears of the points of a leaf that are nearer to an asker than its limit, and may lower that
     * limit. `asker` and the bits of `near` count from their leaves' first points. */
    void (*found)(struct space_search *search, int asker, int32_t first, uint64_t near,
                  const float *distances);
} space_search;

/* Meets the leaves in an order that depends on the asking leaf alone, never on the limits. */
void space_tree_search(space_search *search);

/* Removes the lowest bit of a mask and returns its place. */
static inline int take_bit(uint64_t *mask) {
    int place = __builtin_ctzll(*mask);
    *mask &= *mask - 1;
    return place;
}
