#include "model/auto/rehearsal.h"

#include "base/random.h"
#include "data/subset.h"
#include "model/auto/clock.h"

typedef enum fate {
    KEPT,
    HELD,      /* to be predicted, unless a round reveals it */
    DISCARDED, /* outside the time that is rehearsed */
    ITEM_START /* revealed as a hidden item's history */
} fate;

typedef enum purpose {
    FOR_USER,
    FOR_ITEM,
    FOR_CELL,
    FOR_ITEM_START,
    FOR_USER_START,
    FOR_ORDER
} purpose;

/* The share of the events, by time, that one rehearsal predicts. */
static const double WINDOW = 0.08;
/* How many events a newcomer is asked with. */
static const int32_t user_starts[] = {0, 0, 1, 2, 3, 5, 5, 10, 20, 40};
static const int32_t item_starts[] = {0, 0, 0, 0, 0, 0, 1, 3, 10, 30};

static uint64_t draw(const rehearsal *stage, purpose use, uint64_t key) {
    random_stream stream = random_open(stage->whole->seed + use, key);
    return random_bits(&stream) >> 8;
}

static uint64_t pair_key(int32_t a, int32_t b) {
    return (uint64_t)a << 32 | (uint64_t)b;
}

static bool is_hidden(const rehearsal *stage, purpose use, uint64_t key) {
    /* Later data brings new items of its own, so fewer are made up. */
    uint64_t one_in = stage->by_time && use == FOR_ITEM ? 3 * HIDDEN_ONE_IN : HIDDEN_ONE_IN;
    return draw(stage, use, key) % one_in == (uint64_t)stage->number;
}

typedef struct time_span {
    double first;
    double end;
} time_span;

static thaw_status find_window(thaw_context *context, const rehearsal *stage, time_span *window) {
    SCRATCH(scratch);
    timeline line = {0};
    TRY(timeline_open(context, &scratch, stage->whole, &line));
    double first = 1 - WINDOW * (stage->number + 1);
    window->first = time_at_share(&line, first);
    window->end = stage->number ? time_at_share(&line, first + WINDOW) : INFINITY;
    return THAW_OK;
}

static fate fate_of(const rehearsal *stage, time_span window, int32_t user, int32_t item,
                    double time) {
    bool is_newcomer =
        is_hidden(stage, FOR_USER, (uint64_t)user) || is_hidden(stage, FOR_ITEM, (uint64_t)item);
    if (!stage->by_time) {
        return is_newcomer || is_hidden(stage, FOR_CELL, pair_key(user, item)) ? HELD : KEPT;
    }
    if (time >= window.first) {
        return time < window.end ? HELD : DISCARDED;
    }
    return is_newcomer ? DISCARDED : KEPT;
}

static thaw_status subset_by_fate(thaw_context *context, arena *memory, const rehearsal *stage,
                                  const uint8_t *fates, fate wanted, dataset *part) {
    SCRATCH(scratch);
    int64_t count = sparse_count(&stage->whole->events.entries);
    bool *keep = NULL;
    ALLOCATE(context, &scratch, keep, count);
    for (int64_t at = 0; at < count; at++) {
        keep[at] = fates[at] == wanted;
    }
    return dataset_subset(context, memory, stage->whole, keep, part);
}

/* Users are in the order of a hash, so an item's first users are a random few of them. */
static thaw_status start_items(thaw_context *context, arena *memory, rehearsal *stage) {
    SCRATCH(scratch);
    const sparse *events = &stage->whole->events.entries;
    int32_t *left = NULL;
    ALLOCATE(context, &scratch, left, events->columns);
    for (int32_t item = 0; item < events->columns; item++) {
        left[item] = item_starts[draw(stage, FOR_ITEM_START, pair_key(stage->number, item)) %
                                 COUNT_OF(item_starts)];
    }
    for (int64_t at = 0; at < sparse_count(&stage->inner.matrix); at++) {
        left[stage->inner.matrix.index[at]] = -1;
    }
    for (int32_t user = 0; user < events->rows; user++) {
        for (int64_t at = events->start[user];
             row_of(&stage->inner.matrix, user).count && at < events->start[user + 1]; at++) {
            int32_t item = events->index[at];
            if (at > events->start[user] && events->index[at - 1] == item) {
                stage->fate[at] = stage->fate[at - 1] == ITEM_START && stage->fate[at] == HELD
                                      ? ITEM_START
                                      : stage->fate[at];
            } else if (stage->fate[at] == HELD && left[item] > 0) {
                stage->fate[at] = ITEM_START;
                left[item]--;
            }
        }
    }
    dataset starts = {0};
    sparse by_item = {0};
    TRY(subset_by_fate(context, &scratch, stage, stage->fate, ITEM_START, &starts));
    TRY(sparse_transpose(context, memory, &starts.matrix, &by_item));
    ALLOCATE(context, memory, stage->fresh, (int64_t)events->columns + 1);
    for (int32_t item = 0; item < events->columns; item++) {
        if (left[item] >= 0) {
            stage->fresh[stage->fresh_count++] =
                (profile){.id = name_at(&stage->whole->ids[THAW_ITEMS], item),
                          .index = item,
                          .is_newcomer = true,
                          .history = row_of(&by_item, item),
                          .features = row_of(&stage->whole->features[THAW_ITEMS], item)};
        }
    }
    stage->fresh[stage->fresh_count++] = blank_item(events->columns);
    return THAW_OK;
}

thaw_status rehearsal_open(thaw_context *context, arena *memory, const dataset *whole,
                           int32_t number, bool by_time, rehearsal *opened) {
    *opened = (rehearsal){.whole = whole, .number = number, .by_time = by_time};
    time_span window = {0};
    if (by_time) {
        TRY(find_window(context, opened, &window));
    }
    ALLOCATE(context, memory, opened->fate, sparse_count(&whole->events.entries));
    for (int32_t user = 0; user < count_of(whole, THAW_USERS); user++) {
        event_row row = events_of(&whole->events, user);
        uint8_t *fates = opened->fate + whole->events.entries.start[user];
        for (int32_t at = 0; at < row.entries.count; at++) {
            fates[at] = fate_of(opened, window, user, row.entries.index[at], time_at(row, at));
        }
    }
    TRY(subset_by_fate(context, memory, opened, opened->fate, KEPT, &opened->inner));
    return start_items(context, memory, opened);
}

/* Keeps the newcomer's first few held events, by time or at random, but never more than half. */
static void start_user(const rehearsal *stage, int32_t turn, int32_t user, uint8_t *fates,
                       keyed *order) {
    event_row row = events_of(&stage->whole->events, user);
    uint64_t key = pair_key(stage->number * 64 + turn, user);
    int32_t count = 0;
    for (int32_t at = 0; at < row.entries.count; at++) {
        if (fates[at] == HELD) {
            uint64_t place = stage->by_time ? key_of_number(time_at(row, at))
                                            : draw(stage, FOR_ORDER,
                                                   key * 1000003 + (uint64_t)row.entries.index[at]);
            order[count++] = (keyed){place, at};
        }
    }
    sort_keyed(order, order + count, count);
    int32_t wanted = user_starts[draw(stage, FOR_USER_START, key) % COUNT_OF(user_starts)];
    for (int32_t at = 0; at < MIN(wanted, count / 2); at++) {
        fates[order[at].index] = KEPT;
    }
}

thaw_status rehearsal_reveal(thaw_context *context, arena *memory, const rehearsal *stage,
                             int32_t turn, rehearsal_round *revealed) {
    SCRATCH(scratch);
    const sparse *events = &stage->whole->events.entries;
    uint8_t *fates = NULL;
    keyed *order = NULL;
    ALLOCATE(context, &scratch, fates, sparse_count(events));
    memcpy(fates, stage->fate, (size_t)sparse_count(events));
    for (int32_t user = 0; user < events->rows; user++) {
        if (row_of(&stage->inner.matrix, user).count == 0) {
            RESERVE(context, &scratch, order, 2 * (int64_t)row_of(events, user).count);
            start_user(stage, turn, user, fates + events->start[user], order);
        }
    }
    dataset held = {0};
    TRY(subset_by_fate(context, memory, stage, fates, KEPT, &revealed->known));
    TRY(subset_by_fate(context, memory, stage, fates, HELD, &held));
    revealed->outcomes = held.matrix;
    return THAW_OK;
}

profile rehearsed_user(const rehearsal *stage, const rehearsal_round *revealed, int32_t user) {
    return (profile){.id = name_at(&stage->whole->ids[THAW_USERS], user),
                     .index = user,
                     .is_newcomer = row_of(&stage->inner.matrix, user).count == 0,
                     .history = row_of(&revealed->known.matrix, user),
                     .events = events_of(&revealed->known.events, user),
                     .features = row_of(&stage->whole->features[THAW_USERS], user)};
}
