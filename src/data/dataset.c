#include "data/dataset.h"

#include "base/numbers.h"
#include "base/sort.h"
#include "data/share.h"

#include <math.h>

const char *side_name(thaw_side side) {
    return side == THAW_USERS ? "user" : "item";
}

thaw_status number_ids(thaw_context *context, arena *memory, const names *arrived,
                       const names *trained, uint64_t seed, names *added, int32_t **index_of) {
    SCRATCH(scratch);
    keyed *order = NULL;
    int64_t count = 0;
    ALLOCATE(context, memory, *index_of, names_count(arrived));
    ALLOCATE(context, &scratch, order, 2 * arrived->list.count);
    for (int32_t at = 0; at < names_count(arrived); at++) {
        (*index_of)[at] = trained ? names_find(trained, name_at(arrived, at)) : -1;
        if ((*index_of)[at] < 0) {
            order[count++] = (keyed){hash_text(name_at(arrived, at), seed), at};
        }
    }
    sort_keyed(order, order + count, count);
    for (int64_t at = 0; at < count; at++) {
        int32_t *index = &(*index_of)[order[at].index];
        TRY(names_add(context, memory, added, name_at(arrived, (int32_t)order[at].index), index));
        *index += trained ? names_count(trained) : 0;
    }
    return THAW_OK;
}

static void measure_scale(dataset *data) {
    const event_rows *events = &data->events;
    feedback *meaning = &data->meaning;
    double low = INFINITY;
    double high = -INFINITY;
    for (int64_t at = 0; at < sparse_count(&events->entries); at++) {
        if ((events->kind ? events->kind[at] : 0) == meaning->rating_kind) {
            low = MIN(low, events->entries.value[at]);
            high = MAX(high, events->entries.value[at]);
        }
    }
    team_widen(data->owners.team, &low, &high);
    /* A few stars among many events may not show the whole scale, and 4 is no dislike. */
    if (meaning->type == FEEDBACK_IMPLICIT && low >= 1 && high > 1 && high <= 5) {
        low = 1;
        high = 5;
    }
    meaning->low = low <= high ? low : 0;
    meaning->high = low <= high ? high : 0;
}

/* Ids written differently in two files would otherwise leave the attributes silently unused. */
static thaw_status check_attribute_ids(thaw_context *context, const dataset *data, thaw_side side) {
    SCRATCH(scratch);
    int32_t *has_events = NULL;
    ALLOCATE(context, &scratch, has_events, count_of(data, side));
    for (int32_t user = 0; user < data->matrix.rows; user++) {
        sparse_row row = row_of(&data->matrix, user);
        for (int32_t at = 0; at < row.count; at++) {
            has_events[side == THAW_USERS ? user : row.index[at]] = true;
        }
    }
    TEAM_MAX(data->owners.team, has_events, count_of(data, side));
    int32_t described = 0;
    int32_t active = 0;
    int32_t both = 0;
    for (int32_t row = 0; row < count_of(data, side); row++) {
        bool is_described = row_of(&data->attributes[side].entries, row).count > 0;
        described += is_described;
        active += has_events[row];
        both += is_described && has_events[row];
    }
    if (both < (MIN(described, active) + 1) / 2) {
        notify(context,
               "WARNING: only %d of the %d %ss with attributes occur in the ratings. Are the ids "
               "written the same way in both files?",
               both, described, side_name(side));
    }
    return THAW_OK;
}

thaw_status dataset_build(thaw_context *context, arena *memory, const thaw_data *log,
                          const thaw_data_options *options, dataset *data) {
    if (!log || team_total(log->team, log->count) == 0) {
        return FAIL(context, THAW_BAD_INPUT, "the data has no ratings or events");
    }
    *data = (dataset){.seed = options->seed};
    uint8_t kind_of[MOST_KINDS] = {0};
    renumbering numbers = {.kind_of = kind_of};
    TRY(feedback_decide(context, memory, log, options, &data->meaning, kind_of));
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        int32_t *index_of = NULL;
        TRY(number_ids(context, memory, &log->ids[side], NULL, data->seed, &data->ids[side],
                       &index_of));
        TRY(attributes_group(context, memory, &log->attributes[side], index_of,
                             count_of(data, side), NULL, &data->attributes[side]));
        TRY(encoder_fit(context, memory, &data->attributes[side], options->types,
                        &data->encoders[side]));
        if (options->types.count > 0) { /* the reader has told of those that it can see */
            TRY(report_unreadable(context, &data->encoders[side], &data->attributes[side]));
        }
        TRY(encode_rows(context, memory, &data->encoders[side], &data->attributes[side], NULL,
                        &data->features[side]));
        data->id_type[side] = (int32_t)log->id_type[side];
        numbers.index_of[side] = index_of;
        numbers.count[side] = count_of(data, side);
    }
    TRY(check_types(context, options->types, data->attributes));
    TRY(log->team ? events_group_share(context, memory, log, &numbers, data)
                  : events_group(context, memory, log, &numbers, &data->meaning, &data->events));
    data->merged = team_total(log->team, log->count - sparse_count(&data->events.entries));
    TRY(events_set_aside(context, memory, &data->meaning, &data->events, &data->shown));
    if (team_total(log->team, sparse_count(&data->events.entries)) == 0) {
        return FAIL(context, THAW_BAD_INPUT,
                    "every event weighs 0, so there is nothing to learn; --weight %s=1 makes them "
                    "count",
                    name_at(&data->meaning.kinds, 0));
    }
    measure_scale(data);
    TRY(events_to_matrix(context, memory, &data->events, &data->meaning, &data->matrix));
    int64_t entries = sparse_count(&data->matrix);
    data->entries_elsewhere = team_total(log->team, entries) - entries;
    TRY(check_attribute_ids(context, data, THAW_USERS));
    return check_attribute_ids(context, data, THAW_ITEMS);
}
