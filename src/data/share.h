/* Data of which each process holds a share. Each knows every id and attribute, and has the events
 * of a block of the users; the other users' rows are empty there. */
#pragma once

#include "data/dataset.h"

/* Makes the log a share: adds the ids and the kinds of event that the other processes read. */
THAW_CHECKED thaw_status log_unite(thaw_context *context, const thaw_team *team, thaw_data *log);

/* events_group for a share. It divides the users, and first sends each event to its owner. */
THAW_CHECKED thaw_status events_group_share(thaw_context *context, arena *memory,
                                            const thaw_data *log, const renumbering *numbers,
                                            dataset *data);

/* The offsets that the rows would have if one process held them all. */
THAW_CHECKED thaw_status whole_offsets(thaw_context *context, arena *memory, const thaw_team *team,
                                       const sparse *share, int64_t **start);

/* dataset_head, held whole by every process. `head` may be `data`. */
THAW_CHECKED thaw_status dataset_gather(thaw_context *context, arena *memory, const dataset *data,
                                        int64_t events, dataset *head);
