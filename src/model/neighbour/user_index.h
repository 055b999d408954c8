/* The searches in which `ubcf` finds a user's neighbours. */
#pragma once

#include "model/neighbour/neighbour.h"

#include <float.h>

/* Each is NULL where the data or the options have no use for it. */
typedef struct user_index {
    search *taste;
    search *habit;
    search *spare; /* for habit: the unbiased measures see no variance in a history of one item */
} user_index;

/* The least feedback that counts as a habit: any rating, or implicit feedback that is liked. */
static inline double least_habit(const dataset *data) {
    return has_ratings(data) ? -DBL_MAX : liked_from(&data->meaning);
}

/* The file holds the first search, whose entries the others borrow. */
THAW_CHECKED thaw_status user_index_store(store file, const dataset *data,
                                          const neighbour_options *options, user_index *index);

/* Opens the searches that were not loaded. O(ratings) if none was, and otherwise O(users). */
THAW_CHECKED thaw_status user_index_complete(const training *job, const neighbour_options *options,
                                             user_index *index);
