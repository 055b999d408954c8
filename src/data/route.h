/* Sending entries to the processes that own them, one array at a time. */
#pragma once

#include "base/team.h"

typedef struct route {
    /* Set by the caller: */
    const division *owners;
    const int32_t *keys; /* for each entry */
    int64_t count;
    const int32_t *row_of; /* each key's row in `owners`; NULL where the key is the row */
    int32_t key_count;
    /* Set by route_open: */
    int64_t *order; /* the entries, by the rank that they go to */
    int64_t *sent;  /* offsets by rank, and then the total */
    int64_t *received;
    int64_t arrivals;
} route;

THAW_CHECKED thaw_status route_open(thaw_context *context, arena *memory, route *plan);

typedef struct cargo {
    const void *values; /* one for each entry */
    int size;           /* of one: 1, 4 or 8 */
    void *arrived;      /* the address of a pointer, for those that this process owns */
} cargo;

#define CARGO(values, arrived) ((cargo){values, sizeof *(arrived), &(arrived)})

/* What arrives is in the order of the senders' ranks, and then in their own order. */
THAW_CHECKED thaw_status route_send(thaw_context *context, arena *memory, const route *plan,
                                    cargo load);
