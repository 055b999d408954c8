#include "cluster/space_tree.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <math.h>

enum {
    SPREAD_SAMPLE = 256,
    /* A child has at least this fraction of its parent's leaves, which bounds the depth. */
    SMALLEST_SHARE = 8,
    MOST_DEPTH = 160,
};

typedef struct builder {
    space_tree *tree;
    dense points;
    keyed *order; /* the rows, in the order that becomes the tree's */
    keyed *spare;
    const int32_t *level; /* the nodes to split next */
} builder;

static float *box_of(const space_tree *tree, int64_t node) {
    return tree->boxes + node * 2 * tree->dimensions;
}

static float *coordinates_of(const space_tree *tree, int64_t first) {
    return tree->coordinates + first * tree->dimensions;
}

static int32_t widest_dimension(dense points, const keyed *order, int64_t count) {
    int64_t step = divide_up(count, SPREAD_SAMPLE);
    double sampled = (double)divide_up(count, step);
    int32_t widest = 0;
    double most = 0;
    for (int32_t dimension = 0; dimension < points.columns; dimension++) {
        double origin = dense_row(points, order[0].index)[dimension];
        double sum = 0;
        double squares = 0;
        for (int64_t at = 0; at < count; at += step) {
            double value = dense_row(points, order[at].index)[dimension] - origin;
            sum += value;
            squares += value * value;
        }
        double spread = squares - sum * sum / sampled;
        widest = spread > most ? dimension : widest;
        most = MAX(most, spread);
    }
    return widest;
}

/* How many leaves go left: as two-means would have it, which keeps natural groups whole. */
static int32_t best_cut(dense column, const keyed *order, int64_t count) {
    int32_t leaves = (int32_t)divide_up(count, LEAF_POINTS);
    int32_t fewest = (int32_t)divide_up(leaves, SMALLEST_SHARE);
    double total = 0;
    for (int64_t at = 0; at < count; at++) {
        total += *dense_row(column, order[at].index);
    }
    int32_t chosen = leaves / 2;
    double most = 0;
    double sum = 0;
    for (int32_t cut = 1; cut <= leaves - fewest; cut++) {
        int64_t left = (int64_t)cut * LEAF_POINTS;
        for (int64_t at = left - LEAF_POINTS; at < left; at++) {
            sum += *dense_row(column, order[at].index);
        }
        double excess = sum - total * (double)left / (double)count;
        double between = excess * excess / (double)(left * (count - left));
        if (cut >= fewest && between > most) {
            most = between;
            chosen = cut;
        }
    }
    return chosen;
}

static void split(const builder *job, int32_t index) {
    space_node *node = &job->tree->nodes[index];
    int64_t first = (int64_t)node->first_leaf * LEAF_POINTS;
    int64_t count = MIN((int64_t)node->leaves * LEAF_POINTS, job->tree->count - first);
    keyed *order = job->order + first;
    node->dimension = widest_dimension(job->points, order, count);
    dense column = dense_columns(job->points, node->dimension, 1);
    for (int64_t at = 0; at < count; at++) {
        order[at].key = key_of_number(*dense_row(column, order[at].index));
    }
    sort_keyed(order, job->spare + first, count);
    int32_t left = best_cut(column, order, count);
    node->cut = *dense_row(column, order[(int64_t)left * LEAF_POINTS].index);
    node->right = index + 2 * left;
    node[1] = (space_node){node->first_leaf, left};
    job->tree->nodes[node->right] = (space_node){node->first_leaf + left, node->leaves - left};
}

static void fill_leaf(const builder *job, int32_t index) {
    space_tree *tree = job->tree;
    int64_t first = (int64_t)tree->nodes[index].first_leaf * LEAF_POINTS;
    int64_t count = MIN(LEAF_POINTS, tree->count - first);
    for (int64_t point = first; point < first + count; point++) {
        tree->row_of[point] = (int32_t)job->order[point].index;
        memcpy(tree->rows + point * tree->dimensions, dense_row(job->points, tree->row_of[point]),
               (size_t)tree->dimensions * sizeof *tree->rows);
    }
    float *low = box_of(tree, index);
    float *high = low + tree->dimensions;
    float *coordinate = coordinates_of(tree, first);
    for (int32_t dimension = 0; dimension < tree->dimensions; dimension++) {
        low[dimension] = INFINITY;
        high[dimension] = -INFINITY;
        for (int64_t point = first; point < first + count; point++) {
            *coordinate = tree->rows[point * tree->dimensions + dimension];
            low[dimension] = MIN(low[dimension], *coordinate);
            high[dimension] = MAX(high[dimension], *coordinate);
            coordinate++;
        }
        for (int64_t unused = count; unused < LEAF_POINTS; unused++) {
            *coordinate++ = INFINITY;
        }
    }
}

static thaw_status build_nodes(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const builder *job = shared;
    for (int64_t at = first; at < end; at++) {
        if (job->tree->nodes[job->level[at]].leaves > 1) {
            split(job, job->level[at]);
        } else {
            fill_leaf(job, job->level[at]);
        }
    }
    return THAW_OK;
}

static thaw_status build_levels(thaw_context *context, dense points, space_tree *tree) {
    SCRATCH(scratch);
    builder job = {.tree = tree, .points = points};
    int32_t *queue = NULL;
    ALLOCATE(context, &scratch, job.order, tree->count);
    ALLOCATE(context, &scratch, job.spare, tree->count);
    ALLOCATE(context, &scratch, queue, space_tree_nodes(tree));
    for (int32_t row = 0; row < tree->count; row++) {
        job.order[row].index = row;
    }
    tree->nodes[0].leaves = tree->leaves;
    for (int32_t done = 0, queued = 1; done < queued;) {
        TRY(report_progress(context, "building the space tree", done, space_tree_nodes(tree)));
        job.level = queue + done;
        TRY(parallel_run(
            context,
            &(parallel_loop){.count = queued - done, .shared = &job, .body = build_nodes}));
        for (int32_t end = queued; done < end; done++) {
            if (tree->nodes[queue[done]].leaves > 1) {
                queue[queued++] = queue[done] + 1;
                queue[queued++] = tree->nodes[queue[done]].right;
            }
        }
    }
    return THAW_OK;
}

static void join_boxes(const space_tree *tree, int32_t node) {
    float *box = box_of(tree, node);
    const float *left = box_of(tree, node + 1);
    const float *right = box_of(tree, tree->nodes[node].right);
    for (int32_t low = 0, high = tree->dimensions; low < tree->dimensions; low++, high++) {
        box[low] = MIN(left[low], right[low]);
        box[high] = MAX(left[high], right[high]);
    }
}

thaw_status space_tree_build(thaw_context *context, arena *memory, dense points, space_tree *tree) {
    *tree = (space_tree){.count = points.rows,
                         .dimensions = points.columns,
                         .leaves = (int32_t)divide_up(points.rows, LEAF_POINTS)};
    int64_t values = (int64_t)tree->leaves * LEAF_POINTS * tree->dimensions;
    TRY(kernels_choose(context, &tree->kernel));
    ALLOCATE(context, memory, tree->nodes, space_tree_nodes(tree));
    ALLOCATE(context, memory, tree->boxes, (int64_t)space_tree_nodes(tree) * 2 * tree->dimensions);
    ALLOCATE(context, memory, tree->coordinates, values);
    ALLOCATE(context, memory, tree->rows, values);
    ALLOCATE(context, memory, tree->row_of, tree->count);
    TRY(build_levels(context, points, tree));
    for (int32_t node = space_tree_nodes(tree) - 1; node >= 0; node--) {
        if (tree->nodes[node].leaves > 1) {
            join_boxes(tree, node);
        }
    }
    return THAW_OK;
}

static leaf leaf_at(const space_search *search, int32_t first) {
    leaf points = {coordinates_of(search->tree, first), search->tree->dimensions};
    if (search->labels) {
        points.floors = search->labels->floors + first;
        points.groups = search->labels->groups + first;
    }
    return points;
}

static void search_leaf(space_search *search, int32_t first, uint64_t askers) {
    const space_tree *tree = search->tree;
    leaf points = leaf_at(search, first);
    float distances[LEAF_POINTS];
    while (askers) {
        int asker = take_bit(&askers);
        int64_t point = search->first + asker;
        point_probe probe = {tree->rows + point * tree->dimensions, search->limits[asker],
                             search->labels ? search->labels->groups[point] : 0};
        uint64_t near = tree->kernel->near_point(&points, &probe, distances);
        if (near) {
            search->found(search, asker, first, near, distances);
        }
    }
}

static bool is_left_nearer(const space_search *search, const space_node *node) {
    const space_tree *tree = search->tree;
    int32_t own = search->first / LEAF_POINTS;
    if (own >= node->first_leaf && own < node->first_leaf + node->leaves) {
        return own < tree->nodes[node->right].first_leaf;
    }
    return tree->rows[(int64_t)search->first * tree->dimensions + node->dimension] < node->cut;
}

void space_tree_search(space_search *search) {
    const space_tree *tree = search->tree;
    leaf own = leaf_at(search, search->first);
    struct visit {
        int32_t node;
        uint64_t askers;
    } stack[MOST_DEPTH];
    stack[0] = (struct visit){0, UINT64_MAX};
    for (int depth = 1; depth > 0;) {
        struct visit next = stack[--depth];
        const space_node *node = &tree->nodes[next.node];
        box_probe box = {box_of(tree, next.node), box_of(tree, next.node) + tree->dimensions};
        if (search->labels) {
            box.floor = search->labels->node_floors[next.node];
            box.group = search->labels->node_groups[next.node];
        }
        uint64_t askers = tree->kernel->near_box(&own, &box, search->limits, next.askers);
        if (askers && node->leaves == 1) {
            search_leaf(search, node->first_leaf * LEAF_POINTS, askers);
        } else if (askers) {
            bool left_first = is_left_nearer(search, node);
            stack[depth++] = (struct visit){left_first ? node->right : next.node + 1, askers};
            stack[depth++] = (struct visit){left_first ? next.node + 1 : node->right, askers};
        }
    }
}
