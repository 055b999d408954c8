/* Boruvka's method: in each round, every group of points takes its shortest edge to another.
 *
 * Threads share each group's shortest edge so far, but use it only to skip what is strictly longer.
 * So a point whose edge could be taken finds the same one, whatever the other threads have done. */
#include "cluster/spanning_tree.h"

#include "base/numbers.h"
#include "base/parallel.h"

#include <math.h>
#include <stdatomic.h>

enum { NONE = -1, LEAVES_TO_A_TASK = 4, POINTS_TO_A_TASK = 4096 };

/* A point's shortest edge out of its group. Groups only grow, so it never gets shorter. */
typedef struct way_out {
    int32_t partner; /* NONE where it is not known */
    float squared;   /* without a partner, a lower bound */
} way_out;

typedef struct forest {
    const space_tree *tree;
    const core_distances *cores;
    space_labels labels; /* a group is named by its root */
    int32_t *parents;
    way_out *exits;
    _Atomic float *shortest; /* by group */
    int32_t *chosen;         /* by group: the point with that edge */
} forest;

typedef struct exit_search {
    space_search search; /* first, so that `found` can reach the rest */
    const forest *woods;
    way_out exits[LEAF_POINTS];
} exit_search;

static _Atomic float *shortest_for(const forest *woods, int32_t point) {
    return &woods->shortest[woods->labels.groups[point]];
}

static void lower(_Atomic float *bound, float value) {
    float seen = atomic_load(bound);
    while (value < seen && !atomic_compare_exchange_weak(bound, &seen, value)) {
    }
}

/* No edge is shorter than the point's core distance, so one to a denser neighbour needs no search.
 * Any other neighbour still bounds the group's edge. */
static void recall_exit(const forest *woods, int32_t point) {
    const int32_t *groups = woods->labels.groups;
    const float *core = woods->cores->squared;
    const int32_t *nearest = woods->cores->nearest + (int64_t)point * woods->cores->kept;
    way_out *out = &woods->exits[point];
    if (out->partner != NONE && groups[out->partner] == groups[point]) {
        out->partner = NONE;
    }
    float bound = out->partner == NONE ? INFINITY : out->squared;
    for (int32_t at = 0; at < woods->cores->kept && bound > out->squared; at++) {
        if (groups[nearest[at]] == groups[point]) {
            continue;
        }
        bound = MIN(bound, MAX(core[point], core[nearest[at]]));
        if (core[nearest[at]] <= core[point]) {
            *out = (way_out){nearest[at], core[point]};
        }
    }
    lower(shortest_for(woods, point), bound);
}

static thaw_status recall_exits(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    for (int64_t point = first; point < end; point++) {
        recall_exit(shared, (int32_t)point);
    }
    return THAW_OK;
}

/* What an edge must be shorter than to matter; 0 where none can be. */
static float limit_for(const forest *woods, int32_t point, float found) {
    float limit = MIN(found, nextafterf(*shortest_for(woods, point), INFINITY));
    return limit > woods->exits[point].squared ? limit : 0;
}

static void offer_exits(space_search *search, int asker, int32_t first, uint64_t near,
                        const float *distances) {
    exit_search *own = (exit_search *)search;
    int32_t point = search->first + asker;
    way_out *out = &own->exits[asker];
    while (near) {
        int place = take_bit(&near);
        float squared = MAX(distances[place], search->labels->floors[point]);
        if (squared < out->squared) {
            *out = (way_out){first + place, squared};
        }
    }
    lower(shortest_for(own->woods, point), out->squared);
    search->limits[asker] = limit_for(own->woods, point, out->squared);
}

static void search_from(const forest *woods, int32_t first) {
    exit_search own = {{woods->tree, &woods->labels, first, .found = offer_exits}, woods};
    uint64_t askers = 0;
    for (int asker = 0; asker < MIN(LEAF_POINTS, woods->tree->count - first); asker++) {
        if (woods->exits[first + asker].partner == NONE) {
            own.exits[asker] = (way_out){NONE, INFINITY};
            own.search.limits[asker] = limit_for(woods, first + asker, INFINITY);
            askers |= (uint64_t)(own.search.limits[asker] > 0) << asker;
        }
    }
    space_tree_search(&own.search);
    while (askers) {
        int asker = take_bit(&askers);
        way_out *out = &woods->exits[first + asker];
        float bound = *shortest_for(woods, first + asker);
        *out = own.exits[asker].squared <= bound ? own.exits[asker]
                                                 : (way_out){NONE, MAX(bound, out->squared)};
    }
}

static thaw_status search_leaves(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    for (int64_t at = first; at < end; at++) {
        search_from(shared, (int32_t)at * LEAF_POINTS);
    }
    return THAW_OK;
}

static void label_nodes(const space_tree *tree, const space_labels *labels) {
    for (int32_t node = space_tree_nodes(tree) - 1; node >= 0; node--) {
        int32_t right = tree->nodes[node].right;
        int32_t *group = &labels->node_groups[node];
        float *least = &labels->node_floors[node];
        if (tree->nodes[node].leaves > 1) {
            *group = group[1] == labels->node_groups[right] ? group[1] : NONE;
            *least = MIN(least[1], labels->node_floors[right]);
            continue;
        }
        int32_t first = tree->nodes[node].first_leaf * LEAF_POINTS;
        *group = labels->groups[first];
        *least = INFINITY;
        for (int32_t point = first; point < MIN(first + LEAF_POINTS, tree->count); point++) {
            *group = labels->groups[point] == *group ? *group : NONE;
            *least = MIN(*least, labels->floors[point]);
        }
    }
}

static thaw_status find_exits(thaw_context *context, forest *woods) {
    for (int32_t point = 0; point < woods->tree->count; point++) {
        woods->labels.groups[point] = find_root(woods->parents, point);
        atomic_init(&woods->shortest[point], INFINITY);
        woods->chosen[point] = NONE;
    }
    label_nodes(woods->tree, &woods->labels);
    TRY(parallel_run(context, &(parallel_loop){.count = woods->tree->count,
                                               .grain = POINTS_TO_A_TASK,
                                               .shared = woods,
                                               .body = recall_exits}));
    return parallel_run(context, &(parallel_loop){.stage = "joining the spanning tree",
                                                  .count = woods->tree->leaves,
                                                  .grain = LEAVES_TO_A_TASK,
                                                  .shared = woods,
                                                  .body = search_leaves});
}

/* Returns how many edges it added. Equal edges can close a cycle, whose last one is left out. */
static int32_t join_groups(const forest *woods, edge *edges) {
    const space_tree *tree = woods->tree;
    for (int32_t point = 0; point < tree->count; point++) {
        int32_t *chosen = &woods->chosen[woods->labels.groups[point]];
        way_out out = woods->exits[point];
        if (out.partner != NONE &&
            (*chosen == NONE || out.squared < woods->exits[*chosen].squared)) {
            *chosen = point;
        }
    }
    int32_t added = 0;
    for (int32_t group = 0; group < tree->count; group++) {
        int32_t point = woods->chosen[group];
        if (point == NONE) {
            continue;
        }
        way_out out = woods->exits[point];
        int32_t own = find_root(woods->parents, point);
        int32_t other = find_root(woods->parents, out.partner);
        if (own != other) {
            woods->parents[MAX(own, other)] = MIN(own, other);
            edges[added++] = (edge){{tree->row_of[point], tree->row_of[out.partner]}, out.squared};
        }
    }
    return added;
}

thaw_status spanning_tree_find(thaw_context *context, const space_tree *tree,
                               const core_distances *cores, edge *edges) {
    SCRATCH(scratch);
    forest woods = {.tree = tree, .cores = cores, .labels.floors = cores->squared};
    ALLOCATE(context, &scratch, woods.labels.groups, (int64_t)tree->leaves * LEAF_POINTS);
    ALLOCATE(context, &scratch, woods.labels.node_floors, space_tree_nodes(tree));
    ALLOCATE(context, &scratch, woods.labels.node_groups, space_tree_nodes(tree));
    ALLOCATE(context, &scratch, woods.parents, tree->count);
    ALLOCATE(context, &scratch, woods.exits, tree->count);
    ALLOCATE(context, &scratch, woods.shortest, tree->count);
    ALLOCATE(context, &scratch, woods.chosen, tree->count);
    for (int32_t point = 0; point < tree->count; point++) {
        woods.parents[point] = point;
        woods.exits[point] = (way_out){NONE, cores->squared[point]};
    }
    for (int32_t found = 0; found < tree->count - 1;) {
        TRY(find_exits(context, &woods));
        found += join_groups(&woods, edges + found);
    }
    return THAW_OK;
}
