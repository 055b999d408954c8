#include "data/route.h"

#include "data/log.h"

#include <string.h>

static thaw_status find_destinations(thaw_context *context, arena *memory, route *plan) {
    SCRATCH(scratch);
    int size = plan->owners->team->size;
    int32_t *owner = NULL;
    ALLOCATE(context, &scratch, owner, plan->owners->first[size]);
    ALLOCATE(context, memory, plan->destination, plan->key_count);
    for (int rank = 0; rank < size; rank++) {
        span block = block_of(plan->owners, rank);
        for (int64_t row = block.first; row < block.end; row++) {
            owner[row] = rank;
        }
    }
    for (int32_t key = 0; key < plan->key_count; key++) {
        plan->destination[key] = owner[renumber(plan->row_of, key)];
    }
    return THAW_OK;
}

/* Tells each process the part of `sent` that is its own, and hears its part of `received`. */
static void trade(const thaw_team *team, const int64_t *offsets[2], char *bytes[2], int size) {
    for (int round = 0; round < team->size; round++) {
        int ranks[] = {rank_ahead(team, round), rank_behind(team, round)};
        thaw_parcel parcels[2];
        for (int way = 0; way < 2; way++) {
            int64_t first = offsets[way] ? offsets[way][ranks[way]] : ranks[way];
            int64_t count = offsets[way] ? offsets[way][ranks[way] + 1] - first : 1;
            parcels[way] = (thaw_parcel){bytes[way] + first * size, count * size, ranks[way]};
        }
        team->swap(team->host, parcels[0], parcels[1]);
    }
}

thaw_status route_open(thaw_context *context, arena *memory, route *plan) {
    const thaw_team *team = plan->owners->team;
    TRY(find_destinations(context, memory, plan));
    ALLOCATE(context, memory, plan->sent, team->size + 1);
    ALLOCATE(context, memory, plan->received, team->size + 1);
    for (int64_t at = 0; at < plan->count; at++) {
        plan->sent[plan->destination[plan->keys[at]] + 1]++;
    }
    trade(team, (const int64_t *[]){NULL, NULL},
          (char *[]){(char *)(plan->sent + 1), (char *)(plan->received + 1)}, sizeof(int64_t));
    for (int rank = 0; rank < team->size; rank++) {
        plan->sent[rank + 1] += plan->sent[rank];
        plan->received[rank + 1] += plan->received[rank];
    }
    plan->arrivals = plan->received[team->size];
    return THAW_OK;
}

/* Inlined for each size, so that a copy is one instruction. */
static inline void pack(const route *plan, const char *values, int size, int64_t *next,
                        char *packed) {
    for (int64_t at = 0; at < plan->count; at++) {
        int64_t place = next[plan->destination[plan->keys[at]]]++;
        memcpy(packed + place * size, values + at * size, (size_t)size);
    }
}

thaw_status route_send(thaw_context *context, arena *memory, const route *plan, cargo load) {
    SCRATCH(scratch);
    const thaw_team *team = plan->owners->team;
    char *packed = NULL;
    char *arrived = NULL;
    int64_t *next = NULL;
    ALLOCATE_UNSET(context, &scratch, packed, plan->count * load.size);
    ALLOCATE_UNSET(context, memory, arrived, plan->arrivals * load.size);
    ALLOCATE(context, &scratch, next, team->size);
    memcpy(next, plan->sent, (size_t)team->size * sizeof *next);
    if (load.size == sizeof(int64_t)) {
        pack(plan, load.values, sizeof(int64_t), next, packed);
    } else if (load.size == sizeof(int32_t)) {
        pack(plan, load.values, sizeof(int32_t), next, packed);
    } else {
        pack(plan, load.values, 1, next, packed);
    }
    trade(team, (const int64_t *[]){plan->sent, plan->received}, (char *[]){packed, arrived},
          load.size);
    memcpy(load.arrived, &arrived, sizeof arrived);
    return THAW_OK;
}
