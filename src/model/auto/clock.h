/* When each item was in demand. Time is measured in events, so busy days last longer. */
#pragma once

#include "base/sort.h"
#include "kernel/kernels.h"
#include "model/kind.h"

enum { PERIODS = 16 };

/* Further rows of `demand`. The two heats are counts in which older events have faded. */
enum { HEAT_QUICK = PERIODS, HEAT_SLOW, FIRST_SEEN, DEMAND_ROWS };

typedef struct item_clock {
    double *boundaries; /* the time at which each period but the first begins */
    dense demand;       /* DEMAND_ROWS x items: events in each period, then the rest */
} item_clock;

/* The times of the events, or of an even sample of many, earliest first. */
typedef struct timeline {
    double *times;
    int64_t count;
    int64_t sampled; /* including those without a time */
} timeline;

THAW_CHECKED thaw_status timeline_open(thaw_context *context, arena *memory, const dataset *data,
                                       timeline *line);

/* The time by which that share of the events, below 1, had happened; infinite if none has a time.
 */
double time_at_share(const timeline *line, double share);

THAW_CHECKED thaw_status clock_fit(const training *job, item_clock *fitted);
THAW_CHECKED thaw_status clock_store(store file, const dataset *data, item_clock *fitted);

/* Adds each trained item's demand in the periods when the user was active. */
void clock_score(const kernels *kernel, const item_clock *fitted, event_row events, float *scores);

enum { MOST_RECENT = 12 };

/* The items of the user's latest events, weighted by how late; only items valued at `least` or
 * more. An event without a time is now. */
weighted_rows latest_items(const profile *user, double least, int32_t items[MOST_RECENT],
                           float weights[MOST_RECENT]);
