#include "data/subset.h"

thaw_status dataset_subset(thaw_context *context, arena *memory, const dataset *data,
                           const bool *keep, dataset *part) {
    *part = *data;
    TRY(events_select(context, memory, &data->events, keep, &part->events));
    return events_to_matrix(context, memory, &part->events, &part->meaning, &part->matrix);
}
