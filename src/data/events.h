/* Events grouped by user, with repeats merged. */
#pragma once

#include "data/feedback.h"
#include "data/sparse.h"

/* A row is ordered by item and then kind, so an item appears once for each kind of event. */
typedef struct event_rows {
    sparse entries;
    uint8_t *kind; /* NULL where all are of kind 0 */
    double *time;  /* the latest; NULL where none has one, NaN for an event without */
} event_rows;

typedef struct event_row {
    sparse_row entries;
    const uint8_t *kind;
    const double *time;
} event_row;

/* Rows that were never made are all empty. */
event_row events_of(const event_rows *events, int32_t row);

static inline uint8_t kind_at(event_row row, int32_t at) {
    return row.kind ? row.kind[at] : 0;
}

/* Whether the row has an event on the item, of a kind k for which kinds[k] is set. */
static inline bool has_event(event_row row, int32_t item, const bool *kinds) {
    int32_t at = row_below(row.entries, item).count;
    while (at < row.entries.count && row.entries.index[at] == item && !kinds[kind_at(row, at)]) {
        at++;
    }
    return at < row.entries.count && row.entries.index[at] == item;
}

/* NaN for an event without a time. */
double time_at(event_row row, int32_t at);

/* How a log's numbering becomes that of the rows. */
typedef struct renumbering {
    const int32_t *index_of[2]; /* by thaw_side */
    int32_t count[2];
    const uint8_t *kind_of;
} renumbering;

/* Of repeated ratings the latest stays, by time and then by arrival; repeated events add up. */
THAW_CHECKED thaw_status events_group(thaw_context *context, arena *memory, const thaw_data *log,
                                      const renumbering *numbers, const feedback *meaning,
                                      event_rows *grouped);

/* Adds to each row of `recent` the events of older[row] that it does not replace. */
THAW_CHECKED thaw_status events_overlay(thaw_context *context, arena *memory,
                                        const event_row *older, event_rows *recent);

/* Whether the entries are already one feedback_value for each user and item. */
bool are_events_a_matrix(const event_rows *events, const feedback *meaning);

/* One feedback_value for each user and item. Shares the events' arrays where it can. */
THAW_CHECKED thaw_status events_to_matrix(thaw_context *context, arena *memory,
                                          const event_rows *events, const feedback *meaning,
                                          sparse *matrix);

/* A copy with only the events for which keep[event] is set. */
THAW_CHECKED thaw_status events_select(thaw_context *context, arena *memory,
                                       const event_rows *events, const bool *keep,
                                       event_rows *selected);

/* Moves the events that weigh nothing, such as impressions, to `shown`, where no model sees them.
 * Its rows are made only if some kind of event weighs nothing. */
THAW_CHECKED thaw_status events_set_aside(thaw_context *context, arena *memory,
                                          const feedback *meaning, event_rows *events,
                                          event_rows *shown);
