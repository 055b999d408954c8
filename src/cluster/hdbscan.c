/* From the spanning tree to the dendrogram, the condensed tree, and the most stable clusters. */
#include "cluster/hdbscan.h"

#include "base/numbers.h"
#include "base/sort.h"
#include "cluster/spanning_tree.h"

#include <math.h>

/* The dendrogram's first nodes are the points; the merges follow by rising distance. */
typedef struct dendrogram_node {
    int32_t children[2];
    int32_t size;
    float lambda; /* of the merge; once the node has left its branch, of the leaving */
    int32_t branch;
    int32_t position; /* of its first point */
} dendrogram_node;

static thaw_status span(thaw_context *context, dense points, int32_t min_samples, edge *edges) {
    SCRATCH(scratch);
    space_tree tree;
    core_distances cores;
    TRY(space_tree_build(context, &scratch, points, &tree));
    TRY(core_distances_find(context, &scratch, &tree, MIN(min_samples, points.rows - 1), &cores));
    return spanning_tree_find(context, &tree, &cores, edges);
}

static thaw_status link_points(thaw_context *context, dense points, int32_t min_samples,
                               dendrogram_node *nodes) {
    SCRATCH(scratch);
    int32_t count = points.rows;
    edge *edges = NULL;
    keyed *order = NULL;
    int32_t *parents = NULL;
    ALLOCATE(context, &scratch, edges, count);
    TRY(span(context, points, min_samples, edges));
    ALLOCATE(context, &scratch, order, 2 * (int64_t)count);
    ALLOCATE(context, &scratch, parents, 2 * (int64_t)count);
    for (int32_t at = 0; at < count; at++) {
        order[at] = (keyed){key_of_number(edges[at].squared), at};
        nodes[at].size = 1;
        parents[at] = at;
    }
    sort_keyed(order, order + count, count - 1);
    for (int32_t merge = count; merge < 2 * count - 1; merge++) {
        edge joined = edges[order[merge - count].index];
        parents[merge] = merge;
        nodes[merge].lambda = joined.squared > 0 ? 1 / sqrtf(joined.squared) : INFINITY;
        for (int end = 0; end < 2; end++) {
            int32_t child = find_root(parents, joined.rows[end]);
            parents[child] = merge;
            nodes[merge].children[end] = child;
            nodes[merge].size += nodes[child].size;
        }
    }
    return THAW_OK;
}

static int32_t add_branch(condensed_tree *tree, int32_t parent, int32_t size, float birth) {
    tree->parent[tree->branches] = parent;
    tree->size[tree->branches] = size;
    tree->birth[tree->branches] = birth;
    return tree->branches++;
}

/* Undoes one merge. Duplicates never split: nothing could tell their halves apart. */
static void undo_merge(dendrogram_node *nodes, dendrogram_node merge, int32_t smallest,
                       condensed_tree *tree) {
    bool splits = nodes[merge.children[0]].size >= smallest &&
                  nodes[merge.children[1]].size >= smallest && isfinite(merge.lambda);
    int32_t position = merge.position;
    for (int end = 0; end < 2; end++) {
        dendrogram_node *child = &nodes[merge.children[end]];
        child->position = position;
        position += child->size;
        child->branch =
            splits ? add_branch(tree, merge.branch, child->size, merge.lambda) : merge.branch;
        if (child->size < smallest) {
            child->lambda = merge.lambda;
        }
    }
}

static thaw_status condense(thaw_context *context, dense points, thaw_hdbscan_options options,
                            clustering *found) {
    SCRATCH(scratch);
    dendrogram_node *nodes = NULL;
    ALLOCATE(context, &scratch, nodes, 2 * (int64_t)points.rows);
    TRY(link_points(context, points, options.min_samples, nodes));
    for (int32_t merge = 2 * points.rows - 2; merge >= points.rows; merge--) {
        undo_merge(nodes, nodes[merge], options.min_cluster_size, &found->tree);
    }
    for (int32_t point = 0; point < points.rows; point++) {
        found->position[point] = nodes[point].position;
        found->tree.last_branch[point] = nodes[point].branch;
        found->tree.lambda[point] = nodes[point].lambda;
    }
    return THAW_OK;
}

/* A branch's stability is how long its points stay in it, summed. */
static void sum_stabilities(const condensed_tree *tree, double *stability) {
    for (int32_t point = 0; point < tree->size[0]; point++) {
        int32_t branch = tree->last_branch[point];
        stability[branch] += (double)tree->lambda[point] - tree->birth[branch];
    }
    for (int32_t branch = 1; branch < tree->branches; branch++) {
        int32_t parent = tree->parent[branch];
        stability[parent] +=
            tree->size[branch] * ((double)tree->birth[branch] - tree->birth[parent]);
    }
}

/* Excess of mass: a branch is selected if it is as stable as the best choice below it, and no
 * branch above it is. Gives each branch the selected one that it lies in, or NOISE. */
static thaw_status select_branches(thaw_context *context, const condensed_tree *tree,
                                   bool may_be_root, int32_t *selected) {
    SCRATCH(scratch);
    double *stability = NULL;
    double *below = NULL;
    ALLOCATE(context, &scratch, stability, tree->branches);
    ALLOCATE(context, &scratch, below, tree->branches);
    sum_stabilities(tree, stability);
    for (int32_t branch = tree->branches - 1; branch > 0; branch--) {
        below[tree->parent[branch]] += MAX(stability[branch], below[branch]);
    }
    selected[0] = may_be_root && stability[0] >= below[0] ? 0 : NOISE;
    for (int32_t branch = 1; branch < tree->branches; branch++) {
        selected[branch] = selected[tree->parent[branch]];
        if (selected[branch] == NOISE && stability[branch] >= below[branch]) {
            selected[branch] = branch;
        }
    }
    return THAW_OK;
}

static thaw_status number_clusters(thaw_context *context, const int32_t *selected,
                                   clustering *found) {
    SCRATCH(scratch);
    const condensed_tree *tree = &found->tree;
    keyed *order = NULL;
    ALLOCATE(context, &scratch, order, 2 * (int64_t)tree->branches);
    for (int32_t branch = 0; branch < tree->branches; branch++) {
        tree->cluster[branch] = NOISE;
        if (selected[branch] == branch) {
            order[found->clusters++] = (keyed){key_of_number(-tree->size[branch]), branch};
        }
    }
    sort_keyed(order, order + found->clusters, found->clusters);
    for (int32_t label = 0; label < found->clusters; label++) {
        tree->cluster[order[label].index] = label;
    }
    return THAW_OK;
}

/* The root has no birth to set it apart from noise, so as a cluster it is the points that last
 * until its end. */
static void trim_root(clustering *found) {
    const condensed_tree *tree = &found->tree;
    float end = tree->branches > 1 ? tree->birth[1] : 0;
    for (int32_t point = 0; point < tree->size[0]; point++) {
        end = tree->last_branch[point] == 0 ? MAX(end, tree->lambda[point]) : end;
    }
    for (int32_t point = 0; point < tree->size[0]; point++) {
        found->labels[point] = tree->lambda[point] >= end ? 0 : NOISE;
    }
}

static thaw_status label_points(thaw_context *context, thaw_hdbscan_options options,
                                clustering *found) {
    SCRATCH(scratch);
    const condensed_tree *tree = &found->tree;
    bool may_be_root = options.allow_single_cluster && tree->size[0] >= options.min_cluster_size;
    int32_t *selected = NULL;
    ALLOCATE(context, &scratch, selected, tree->branches);
    TRY(select_branches(context, tree, may_be_root, selected));
    TRY(number_clusters(context, selected, found));
    for (int32_t point = 0; point < tree->size[0]; point++) {
        int32_t branch = selected[tree->last_branch[point]];
        found->labels[point] = branch == NOISE ? NOISE : tree->cluster[branch];
    }
    if (selected[0] == 0) {
        trim_root(found);
    }
    return THAW_OK;
}

thaw_status hdbscan(thaw_context *context, arena *memory, dense points,
                    thaw_hdbscan_options options, clustering *found) {
    enum { MOST_ROWS = INT32_MAX / 2 };
    if (points.rows > MOST_ROWS) {
        return FAIL(context, THAW_BAD_INPUT, "HDBSCAN takes at most %d rows", MOST_ROWS);
    }
    *found = (clustering){0};
    condensed_tree *tree = &found->tree;
    int64_t most_branches = 2 * (points.rows / options.min_cluster_size) + 1;
    ALLOCATE(context, memory, found->labels, points.rows);
    ALLOCATE(context, memory, found->position, points.rows);
    ALLOCATE(context, memory, tree->last_branch, points.rows);
    ALLOCATE(context, memory, tree->lambda, points.rows);
    ALLOCATE(context, memory, tree->parent, most_branches);
    ALLOCATE(context, memory, tree->size, most_branches);
    ALLOCATE(context, memory, tree->birth, most_branches);
    ALLOCATE(context, memory, tree->cluster, most_branches);
    add_branch(tree, -1, points.rows, 0);
    if (points.rows > 1) {
        TRY(condense(context, points, options, found));
    }
    return label_points(context, options, found);
}
