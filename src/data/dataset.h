/* The data that a model is trained on, in a form that owes nothing to the order of its rows.
 *
 * Users and items are numbered by a seeded hash of their ids, so "the lower index wins a tie"
 * is a fair and repeatable rule. */
#pragma once

#include "base/team.h"
#include "data/events.h"
#include "data/features.h"

typedef struct dataset {
    uint64_t seed;
    feedback meaning;
    names ids[2];       /* by thaw_side, as are the other pairs */
    int32_t id_type[2]; /* a thaw_type */
    event_rows events;
    event_rows shown; /* the events that weigh nothing: they only keep items off lists */
    int64_t merged;   /* how many rows repeated another */
    sparse matrix;    /* users x items, of feedback_value */
    attribute_rows attributes[2];
    encoder encoders[2];
    sparse features[2];
    const struct deferred *unchecked; /* only in a large model from a file; see io/deferred.h */
    /* Zero unless this is one process's share; see data/share.h. */
    division owners; /* of the users */
    int64_t entries_elsewhere;
} dataset;

/* Of the matrix, in all the processes. */
static inline int64_t count_entries(const dataset *data) {
    return sparse_count(&data->matrix) + data->entries_elsewhere;
}

static inline thaw_side other_side(thaw_side side) {
    return side == THAW_USERS ? THAW_ITEMS : THAW_USERS;
}

static inline int32_t count_of(const dataset *data, thaw_side side) {
    return names_count(&data->ids[side]);
}

static inline bool has_ratings(const dataset *data) {
    return data->meaning.type == FEEDBACK_RATINGS;
}

/* "user" or "item". */
const char *side_name(thaw_side side);

THAW_CHECKED thaw_status dataset_build(thaw_context *context, arena *memory, const thaw_data *log,
                                       const thaw_data_options *options, dataset *data);

/* Numbers the ids that `arrived`. Those that `trained` (or NULL) has keep their index; the others
 * follow them in the order of their hashes, and are added to `added`. */
THAW_CHECKED thaw_status number_ids(thaw_context *context, arena *memory, const names *arrived,
                                    const names *trained, uint64_t seed, names *added,
                                    int32_t **index_of);
