/* The paths that compute bcdcor, dcor and dcov. distance.c picks one for each query. */
#pragma once

#include "similarity/index.h"
#include "similarity/points.h"

typedef struct distance_work {
    /* The overlap of the query (x) and one partner (y). */
    point_set set;
    int32_t *mine;       /* for each point, its entry in the query */
    int32_t *theirs;     /* and in the partner */
    uint64_t *is_shared; /* a bit for each of the query's entries; zero between pairs */
    int32_t *rank_of;    /* by the query's entry */
    /* For the paths that take partners in blocks. */
    block_results *results;
    struct table_work *tables;
    /* For ceilings, by row. */
    struct ceiling_sums *sums;
    scored *leaders;
} distance_work;

/* Scores a candidate that has its overlap, by the path that any pair can take. */
scored compare_with(searcher *self, scored partner);

/* A path's cost is the rough nanoseconds for each row of the matrix, or infinite where it cannot
 * take the query. The paths fill the results of the first `blocks` blocks of rows. */

/* ---- tables.c: few levels ---- */

/* Sets the search's `levels` if it has few enough. */
THAW_CHECKED thaw_status tables_open(thaw_context *context, arena *memory, search *index);
THAW_CHECKED thaw_status tables_store(store file, search *index);
THAW_CHECKED thaw_status tables_open_searcher(thaw_context *context, arena *memory, searcher *self);
double tables_cost(const searcher *self, double overlap);
void compare_by_tables(searcher *self, int32_t blocks);

/* ---- lanes.c: short, dense rows ---- */

bool suits_lanes(const search *index, const sparse *matrix);
THAW_CHECKED thaw_status lanes_open(thaw_context *context, arena *memory, search *index);
THAW_CHECKED thaw_status lanes_store(store file, search *index);
double lanes_cost(const searcher *self);
void compare_by_lanes(searcher *self, int32_t blocks);

/* ---- filled.c: the zero treatments, at the cost of the overlap alone ---- */

/* Sets the row's `reach` and the distance fields of its summary. */
void measure_reach(const search *index, prepared_row row);

/* The statistic of the query and the partner whose overlap is in the searcher's distance_work. */
double filled_statistic(searcher *self, prepared_row partner);

/* The same for two flat rows, such as those of a binary matrix. O(1). */
double flat_statistic(const searcher *self, int32_t partner, int32_t overlap);

double filled_apart(const search *index, const summary *a, const summary *b);

/* ---- ceilings.c: the zero treatments, for the pairs that may enter a list ---- */

/* Sets the search's `ceilings` if they can serve it. */
THAW_CHECKED thaw_status ceilings_open(thaw_context *context, arena *memory, search *index);
THAW_CHECKED thaw_status ceilings_store(store file, search *index);
THAW_CHECKED thaw_status ceilings_open_searcher(thaw_context *context, arena *memory,
                                                searcher *self);

/* Whether they pay for lists of that length. If so, sweep_under_ceilings is a family's `sweep`. */
bool uses_ceilings(const search *index, int32_t wanted);
void sweep_under_ceilings(searcher *self, int32_t limit);

/* find_overlaps, with ceilings for scores, and less the rows whose ceilings no list would take. */
void find_ceilings(searcher *self, int32_t limit);

/* Lists where a partner has the query's columns, ascending, and returns how many it has. Unlike a
 * pass over its row, this takes O(the query's entries x log rows). */
int32_t look_up_shared(const searcher *self, int32_t partner, int32_t *theirs);
