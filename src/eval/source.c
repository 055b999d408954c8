#include "eval/source.h"

#include <math.h>

enum { GIVEN_LOG, TEST_LOG };

/* What each id and kind of one log is numbered in another: 1 + that, or 0 until it is there. */
typedef struct translation {
    int32_t *ids[2];
    int32_t kinds[MOST_KINDS];
} translation;

static thaw_status copy_event(thaw_context *context, const thaw_data *from, int64_t at,
                              translation *known, thaw_data *to) {
    int32_t *kind = &known->kinds[from->kind[at]];
    if (!*kind) {
        TRY(log_add_kind(context, to, name_at(&from->kinds, from->kind[at]), kind));
        ++*kind;
    }
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        int32_t *id = &known->ids[side][from->index[side][at]];
        if (!*id) {
            TRY(log_add_id(context, to, side, name_at(&from->ids[side], from->index[side][at]),
                           id));
            ++*id;
        }
        to->index[side][to->count] = *id - 1;
    }
    to->kind[to->count] = (uint8_t)(*kind - 1);
    to->value[to->count] = from->value[at];
    if (from->time && to->time) {
        to->time[to->count] = from->time[at];
    }
    to->count++;
    return THAW_OK;
}

/* Copies the events whose pairs are `wanted`, by their pair_of; NULL wants them all. */
static thaw_status copy_events(thaw_context *context, const thaw_data *from, const int64_t *pair_of,
                               const bool *wanted, thaw_data *to) {
    SCRATCH(scratch);
    translation known = {0};
    int64_t *chosen = NULL;
    int64_t count = 0;
    bool has_times = false;
    ALLOCATE_UNSET(context, &scratch, chosen, from->count);
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        ALLOCATE(context, &scratch, known.ids[side], names_count(&from->ids[side]));
    }
    for (int64_t at = 0; at < from->count; at++) {
        chosen[count] = at;
        count += !wanted || (pair_of[at] >= 0 && wanted[pair_of[at]]);
    }
    for (int64_t next = 0; from->time && !has_times && next < count; next++) {
        has_times = !isnan(from->time[chosen[next]]);
    }
    TRY(count > 0 ? log_reserve(context, to, count, has_times) : THAW_OK);
    for (int64_t next = 0; next < count; next++) {
        TRY(copy_event(context, from, chosen[next], &known, to));
    }
    return THAW_OK;
}

/* Copies the attributes of the ids that are `wanted`, by their index_of; NULL wants them all. */
static thaw_status copy_attributes(thaw_context *context, const thaw_data *from, thaw_side side,
                                   const int32_t *index_of, const bool *wanted, thaw_data *to) {
    const attribute_log *attributes = &from->attributes[side];
    for (int64_t at = 0; at < attributes->values.count; at++) {
        attribute_entry entry = attributes->entries[at];
        if (!wanted || wanted[index_of[entry.row]]) {
            TRY(thaw_data_add_attribute(context, to, side, name_at(&from->ids[side], entry.row),
                                        name_at(&attributes->columns, entry.column),
                                        text_at(&attributes->values, at)));
        }
    }
    return THAW_OK;
}

thaw_status source_copy(thaw_context *context, const source *all, excerpt part, thaw_data *log) {
    for (int which = GIVEN_LOG; which <= TEST_LOG && all->logs[which]; which++) {
        const thaw_data *from = all->logs[which];
        TRY(copy_events(context, from, all->pair_of[which], part.pairs, log));
        for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
            if (part.ids[side]) {
                TRY(copy_attributes(context, from, side, all->index_of[which][side], part.ids[side],
                                    log));
            }
        }
    }
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        for (int32_t index = 0; part.ids[side] && index < count_of(&all->data, side); index++) {
            int32_t added = 0;
            if (part.ids[side][index]) {
                TRY(log_add_id(context, log, side, id_of(all, side, index), &added));
            }
        }
    }
    return THAW_OK;
}

static thaw_status join_logs(thaw_context *context, const source *all, thaw_data *joined) {
    for (int which = GIVEN_LOG; which <= TEST_LOG; which++) {
        const thaw_data *from = all->logs[which];
        TRY(copy_events(context, from, NULL, NULL, joined));
        TRY(copy_attributes(context, from, THAW_USERS, NULL, NULL, joined));
        TRY(copy_attributes(context, from, THAW_ITEMS, NULL, NULL, joined));
    }
    return THAW_OK;
}

/* The training data alone decides whether there are ratings. */
static thaw_status build_with_test(thaw_context *context, arena *memory, source *all) {
    SCRATCH(scratch);
    SCRATCH_LOG(joined);
    thaw_context silent = {0};
    feedback meaning;
    uint8_t kind_of[MOST_KINDS];
    if (all->logs[TEST_LOG]->count == 0) {
        return FAIL(context, THAW_BAD_INPUT, "there is nothing to test: the test file is empty");
    }
    thaw_status status =
        feedback_decide(&silent, &scratch, all->logs[GIVEN_LOG], &all->options, &meaning, kind_of);
    if (status != THAW_OK) {
        return FAIL(context, status, "%s", silent.message);
    }
    all->options.feedback = meaning.type == FEEDBACK_RATINGS ? "ratings" : all->options.feedback;
    TRY(thaw_data_new(context, &joined));
    TRY(join_logs(context, all, joined));
    TRY(dataset_build(context, memory, joined, &all->options, &all->data));
    if (all->data.meaning.type != meaning.type) {
        return FAIL(context, THAW_BAD_INPUT,
                    "the test file has ratings and the training data has events; "
                    "--feedback implicit reads both as events");
    }
    return THAW_OK;
}

int64_t find_pair(const source *all, int32_t user, int32_t item) {
    int32_t at = row_find(row_of(&all->data.matrix, user), item);
    return at < 0 ? -1 : all->data.matrix.start[user] + at;
}

static thaw_status locate_events(thaw_context *context, arena *memory, source *all, int which) {
    const thaw_data *log = all->logs[which];
    int32_t **index_of = all->index_of[which];
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        ALLOCATE(context, memory, index_of[side], names_count(&log->ids[side]));
        for (int32_t at = 0; at < names_count(&log->ids[side]); at++) {
            index_of[side][at] = names_find(&all->data.ids[side], name_at(&log->ids[side], at));
        }
    }
    ALLOCATE(context, memory, all->pair_of[which], log->count);
    for (int64_t at = 0; at < log->count; at++) {
        all->pair_of[which][at] = find_pair(all, index_of[THAW_USERS][log->index[THAW_USERS][at]],
                                            index_of[THAW_ITEMS][log->index[THAW_ITEMS][at]]);
    }
    return THAW_OK;
}

/* A pair that is in both files is trained on and not tested, so the test changes no model. */
static thaw_status separate_test(thaw_context *context, source *all) {
    for (int which = TEST_LOG; which >= GIVEN_LOG; which--) {
        for (int64_t at = 0; at < all->logs[which]->count; at++) {
            if (all->pair_of[which][at] >= 0) {
                all->pairs[all->pair_of[which][at]].is_test = which == TEST_LOG;
            }
        }
    }
    int64_t repeated = 0;
    for (int64_t at = 0; at < all->logs[TEST_LOG]->count; at++) {
        if (all->pair_of[TEST_LOG][at] >= 0 && !all->pairs[all->pair_of[TEST_LOG][at]].is_test) {
            all->pair_of[TEST_LOG][at] = -1;
            repeated++;
        }
    }
    if (repeated == all->logs[TEST_LOG]->count) {
        return FAIL(
            context, THAW_BAD_INPUT,
            "there is nothing to test: every pair of the test file is in the training data");
    }
    if (repeated) {
        notify(context, "test rows left out because their pair is in the training data: %lld",
               (long long)repeated);
    }
    return THAW_OK;
}

static void describe_pairs(source *all) {
    const dataset *data = &all->data;
    for (int32_t user = 0; user < data->matrix.rows; user++) {
        event_row row = events_of(&data->events, user);
        pair_facts *pair = all->pairs + data->matrix.start[user] - 1;
        for (int32_t at = 0; at < row.entries.count; at++) {
            if (at == 0 || row.entries.index[at] != row.entries.index[at - 1]) {
                *++pair = (pair_facts){.user = user, .time = -INFINITY};
            }
            pair->time = time_at(row, at) > pair->time ? time_at(row, at) : pair->time;
            pair->is_rated |= has_ratings(data) && kind_at(row, at) == data->meaning.rating_kind;
            all->has_times |= isfinite(pair->time);
        }
    }
}

thaw_status source_build(thaw_context *context, arena *memory, const thaw_data *log,
                         const thaw_protocol *protocol, source *made) {
    *made = (source){.logs = {log, protocol->test}, .options = protocol->data};
    if (protocol->test && log && log->count > 0) {
        TRY(build_with_test(context, memory, made));
    } else {
        TRY(dataset_build(context, memory, log, &made->options, &made->data));
    }
    /* So that a part of the data is read as the whole is. */
    made->options.feedback = has_ratings(&made->data) ? "ratings" : made->options.feedback;
    made->count = sparse_count(&made->data.matrix);
    ALLOCATE(context, memory, made->pairs, made->count);
    describe_pairs(made);
    TRY(locate_events(context, memory, made, GIVEN_LOG));
    if (protocol->test) {
        TRY(locate_events(context, memory, made, TEST_LOG));
        TRY(separate_test(context, made));
    }
    return source_mark_liked(context, memory, protocol->liked, made);
}
