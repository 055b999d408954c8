/* The paths that compute bcdcor, dcor and dcov. distance.c picks one for each query. */
#pragma once

#include "similarity/index.h"
#include "similarity/points.h"

/* The overlap of the query (x) and one partner (y). */
typedef struct distance_work {
    point_set set;
    int32_t *mine;       /* for each point, its entry in the query */
    int32_t *theirs;     /* and in the partner */
    uint64_t *is_shared; /* a bit for each of the query's entries; zero between pairs */
    int32_t *rank_of;    /* by the query's entry */
} distance_work;

static inline int32_t fewest_points(distance_rule rule) {
    return rule.is_biased ? 2 : 4;
}

/* ---- filled.c: the zero treatments, at the cost of the overlap alone ---- */

/* Sets the row's `reach` and the distance fields of its summary. */
void measure_reach(const search *index, prepared_row row);

/* The statistic of the query and the partner whose overlap is in the searcher's distance_work. */
double filled_statistic(searcher *self, prepared_row partner);

/* The same for two flat rows, such as those of a binary matrix. O(1). */
double flat_statistic(const searcher *self, int32_t partner, int32_t overlap);

double filled_apart(const search *index, const summary *a, const summary *b);
