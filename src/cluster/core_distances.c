#include "cluster/core_distances.h"

#include "base/best.h"
#include "base/numbers.h"
#include "base/parallel.h"

#include <math.h>

enum { MOST_KEPT = 16, LEAVES_TO_A_TASK = 4 };

typedef struct core_job {
    const space_tree *tree;
    int32_t k;
    core_distances *cores;
} core_job;

typedef struct neighbour_search {
    space_search search; /* first, so that `found` can reach the rest */
    best nearest[LEAF_POINTS];
} neighbour_search;

static void offer_neighbours(space_search *search, int asker, int32_t first, uint64_t near,
                             const float *distances) {
    best *nearest = &((neighbour_search *)search)->nearest[asker];
    if (first == search->first) {
        near &= ~((uint64_t)1 << asker);
    }
    while (near) {
        int place = take_bit(&near);
        best_offer(nearest, (scored){-distances[place], first + place});
    }
    if (nearest->count == nearest->capacity) {
        search->limits[asker] = -nearest->entries[0].score;
    }
}

static thaw_status begin(void *shared, worker *self) {
    const core_job *job = shared;
    neighbour_search *own = NULL;
    ALLOCATE(self->context, &self->memory, own, 1);
    own->search = (space_search){.tree = job->tree, .found = offer_neighbours};
    for (int asker = 0; asker < LEAF_POINTS; asker++) {
        own->nearest[asker].capacity = job->k;
        ALLOCATE(self->context, &self->memory, own->nearest[asker].entries, job->k);
    }
    self->local = own;
    return THAW_OK;
}

static void search_from(const core_job *job, neighbour_search *own, int32_t first) {
    core_distances *cores = job->cores;
    int count = MIN(LEAF_POINTS, job->tree->count - first);
    own->search.first = first;
    for (int asker = 0; asker < LEAF_POINTS; asker++) {
        own->search.limits[asker] = asker < count ? INFINITY : 0;
        own->nearest[asker].count = 0;
    }
    space_tree_search(&own->search);
    for (int asker = 0; asker < LEAF_POINTS; asker++) {
        cores->squared[first + asker] = asker < count ? own->search.limits[asker] : INFINITY;
    }
    for (int asker = 0; asker < count; asker++) {
        int32_t *nearest = cores->nearest + (int64_t)(first + asker) * cores->kept;
        best_sort(&own->nearest[asker]);
        for (int32_t at = 0; at < cores->kept; at++) {
            nearest[at] = own->nearest[asker].entries[at].index;
        }
    }
}

static thaw_status search_leaves(void *shared, worker *self, int64_t first, int64_t end) {
    for (int64_t at = first; at < end; at++) {
        search_from(shared, self->local, (int32_t)at * LEAF_POINTS);
    }
    return THAW_OK;
}

thaw_status core_distances_find(thaw_context *context, arena *memory, const space_tree *tree,
                                int32_t k, core_distances *cores) {
    cores->kept = MIN(k, MOST_KEPT);
    ALLOCATE(context, memory, cores->squared, (int64_t)tree->leaves * LEAF_POINTS);
    ALLOCATE(context, memory, cores->nearest, (int64_t)tree->count * cores->kept);
    core_job job = {tree, k, cores};
    return parallel_run(context, &(parallel_loop){.stage = "finding core distances",
                                                  .count = tree->leaves,
                                                  .grain = LEAVES_TO_A_TASK,
                                                  .shared = &job,
                                                  .begin = begin,
                                                  .body = search_leaves});
}
