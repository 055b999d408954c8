#include "data/subset.h"

thaw_status dataset_subset(thaw_context *context, arena *memory, const dataset *data,
                           const bool *keep, dataset *part) {
    *part = *data;
    TRY(events_select(context, memory, &data->events, keep, &part->events));
    return events_to_matrix(context, memory, &part->events, &part->meaning, &part->matrix);
}

dataset dataset_head(const dataset *data, int64_t events) {
    dataset head = *data;
    int32_t users = 1;
    if (sparse_count(&data->events.entries) <= events) {
        return head;
    }
    while (data->events.entries.start[users] < events) {
        users++;
    }
    head.ids[THAW_USERS].list.count = users;
    head.ids[THAW_USERS].slot_count = 0;
    head.events.entries.rows = users;
    head.shown.entries.rows = users;
    head.matrix.rows = users;
    head.attributes[THAW_USERS].entries.rows = users;
    head.features[THAW_USERS].rows = users;
    return head;
}
