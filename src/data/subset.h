/* Part of a dataset, for validation inside the training data. */
#pragma once

#include "data/dataset.h"

/* The same users, items, attributes and scale, with only the events for which keep[event] is set,
 * in the order of data->events. Borrows from `data`. */
THAW_CHECKED thaw_status dataset_subset(thaw_context *context, arena *memory, const dataset *data,
                                        const bool *keep, dataset *part);

/* The first users, as many as hold `events` events, or all. Users are in the order of a hash, so
 * these are a random sample. Borrows everything; ids cannot be looked up in it. O(users). */
dataset dataset_head(const dataset *data, int64_t events);
