/* The settings that tuning tries: random points of the registry's ranges, then mostly points near
 * the best so far. The sequence depends on the seed and the scores, never on the clock. */
#pragma once

#include "model/kind.h"

/* A point has a coordinate from 0 to 1 for each tuned option, on a log scale if its range is
 * positive. */
typedef struct search_space {
    const model_kind *kind;
    thaw_strings fixed;
    uint64_t seed;
    int32_t count;
    const option **tuned; /* those with a range to search that are not fixed */
    double *start;        /* the point of the defaults */
    names tried;
} search_space;

typedef struct proposal {
    const char *spec; /* NAME[:KEY=VALUE,...]; NULL where no new point is left */
    thaw_strings settings;
    const double *point;
} proposal;

/* Borrows `fixed`. */
THAW_CHECKED thaw_status space_open(thaw_context *context, arena *memory, const char *model,
                                    thaw_strings fixed, uint64_t seed, search_space *space);

/* Trial 0 is of the defaults, with only the fixed settings. `leader` is the best point so far. */
THAW_CHECKED thaw_status propose(thaw_context *context, arena *memory, search_space *space,
                                 int64_t trial, const double *leader, proposal *next);
