#include "eval/split.h"

#include "base/numbers.h"
#include "base/random.h"
#include "base/sort.h"

#include <math.h>

/* What is drawn: users and items by thaw_side, and then these. */
enum { PAIRS = THAW_ITEMS + 1, TURNS, LEVELS, PURPOSES };
enum { UNGROUPED = -1 };

typedef struct splitter {
    thaw_context *context;
    const source *all;
    const plan *rules;
    int32_t number;
    fold *made;
    uint64_t *hashes[2]; /* of the ids */
    keyed *order;        /* room for every pair, user or item, twice over */
    bool *is_held;       /* room for the same, once */
} splitter;

static uint64_t draw(uint64_t key, int purpose, int32_t round) {
    random_stream stream = random_open(key, (uint64_t)round * PURPOSES + (uint64_t)purpose);
    return random_bits(&stream);
}

static uint64_t pair_hash(const splitter *job, int64_t pair) {
    return random_open(job->hashes[THAW_USERS][member_of(job->all, pair, THAW_USERS)],
                       job->hashes[THAW_ITEMS][member_of(job->all, pair, THAW_ITEMS)])
        .state;
}

int32_t drawn_level(const source *all, const plan *rules, thaw_side side, int32_t index) {
    uint64_t hash = hash_text(id_of(all, side, index), all->data.seed);
    return (int32_t)(draw(hash, LEVELS, side) % (uint64_t)rules->levels.count);
}

static int64_t unit_count(const splitter *job, int unit) {
    return unit == PAIRS ? job->all->count : count_of(&job->all->data, unit);
}

/* Holds a share of the users, items or pairs. Folds take disjoint shares of one shuffle until it
 * is used up, and then shuffle again. */
static void hold_share(const splitter *job, int unit, bool *is_held) {
    int64_t count = unit_count(job, unit);
    double share = job->rules->share;
    int32_t per_shuffle = (int32_t)MIN(1 / share + 1e-9, INT32_MAX);
    for (int64_t at = 0; at < count; at++) {
        uint64_t hash = unit == PAIRS ? pair_hash(job, at) : job->hashes[unit][at];
        job->order[at] = (keyed){draw(hash, unit, job->number / per_shuffle), at};
    }
    sort_keyed(job->order, job->order + count, count);
    for (int64_t at = 0; at < count; at++) {
        double window = floor(((double)at + 0.5) / (double)count / share);
        is_held[job->order[at].index] = window == job->number % per_shuffle;
    }
}

static void hold_out_of_bag(const splitter *job, int unit, bool *is_held) {
    int64_t count = unit_count(job, unit);
    random_stream stream = {draw(job->all->data.seed, unit, job->number)};
    memset(is_held, true, (size_t)count);
    for (int64_t at = 0; at < count; at++) {
        is_held[random_below(&stream, count)] = false;
    }
}

/* Sorts the first `count` pairs of job->order by their user or item, which becomes their key.
 * Within that they are in order of time, if `by_time`, and otherwise shuffled. */
static void line_up(const splitter *job, int64_t count, int side, bool by_time) {
    keyed *order = job->order;
    for (int64_t at = 0; at < count; at++) {
        order[at].key = draw(pair_hash(job, order[at].index), TURNS, by_time ? 0 : job->number);
    }
    sort_keyed(order, order + count, count);
    for (int64_t at = 0; by_time && at < count; at++) {
        order[at].key = key_of_number(job->all->pairs[order[at].index].time);
    }
    sort_keyed(order, order + count, by_time ? count : 0);
    for (int64_t at = 0; at < count; at++) {
        order[at].key =
            side == UNGROUPED ? 0 : (uint64_t)member_of(job->all, order[at].index, side);
    }
    sort_keyed(order, order + count, count);
}

static int64_t group_end(const keyed *order, int64_t first, int64_t count) {
    int64_t end = first;
    while (end < count && order[end].key == order[first].key) {
        end++;
    }
    return end;
}

/* Tests the last pairs of each user, or of everything. In order of time, each fold tests the next
 * stretch of those, and what comes after that stretch is unused. */
static void hold_last(const splitter *job, int side, bool by_time) {
    int64_t count = job->all->count;
    int64_t stretches = by_time && job->rules->kind != SPLIT_COLD ? job->rules->folds : 1;
    int64_t stretch = job->number % stretches;
    for (int64_t pair = 0; pair < count; pair++) {
        job->order[pair].index = pair;
    }
    line_up(job, count, side, by_time);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        end = group_end(job->order, first, count);
        int64_t held = job->rules->kind == SPLIT_LEAVE_ONE_OUT
                           ? stretches
                           : llround(job->rules->share * (double)(end - first));
        held = MIN(held, end - first - 1);
        for (int64_t at = held * stretch / stretches; at < held; at++) {
            job->made->role[job->order[end - held + at].index] =
                at < held * (stretch + 1) / stretches ? ROLE_TESTED : ROLE_UNUSED;
        }
    }
}

static void hold_at_random(const splitter *job, int unit, bool *is_held) {
    if (job->rules->kind == SPLIT_BOOTSTRAP) {
        hold_out_of_bag(job, unit, is_held);
    } else {
        hold_share(job, unit, is_held);
    }
}

static void hold_pairs(const splitter *job) {
    split_kind kind = job->rules->kind;
    bool by_time = is_timed_log(job->all);
    if (kind == SPLIT_STRATIFIED || kind == SPLIT_LEAVE_ONE_OUT) {
        hold_last(job, THAW_USERS, by_time);
    } else if (kind == SPLIT_TIME || (by_time && (kind == SPLIT_COLD || kind == SPLIT_HOLDOUT))) {
        hold_last(job, UNGROUPED, true);
    } else {
        if (kind != SPLIT_FILE) {
            hold_at_random(job, PAIRS, job->is_held);
        }
        for (int64_t pair = 0; pair < job->all->count; pair++) {
            bool is_held = job->is_held[pair] || job->all->pairs[pair].is_test;
            job->made->role[pair] = is_held ? ROLE_TESTED : ROLE_TRAINED;
        }
    }
}

static thaw_status hold_newcomers(const splitter *job, thaw_side side) {
    bool *is_new = job->made->is_new[side];
    if (job->rules->newcomers[side].text) {
        TRY(condition_mark(job->context, &job->rules->newcomers[side], &job->all->data, side,
                           is_new));
    } else {
        hold_at_random(job, side, is_new);
    }
    for (int64_t pair = 0; pair < job->all->count; pair++) {
        if (is_new[member_of(job->all, pair, side)]) {
            job->made->role[pair] = ROLE_TESTED;
        }
    }
    return THAW_OK;
}

/* Whoever has pairs, but none in training, is new whether or not the split chose them. */
static void find_newcomers(const splitter *job) {
    const source *all = job->all;
    fold *made = job->made;
    for (int64_t pair = 0; pair < all->count; pair++) {
        made->is_new[THAW_USERS][member_of(all, pair, THAW_USERS)] = true;
        made->is_new[THAW_ITEMS][member_of(all, pair, THAW_ITEMS)] = true;
    }
    for (int64_t pair = 0; pair < all->count; pair++) {
        if (made->role[pair] == ROLE_TRAINED) {
            made->trained_users += made->is_new[THAW_USERS][member_of(all, pair, THAW_USERS)];
            made->trained_raters[member_of(all, pair, THAW_ITEMS)]++;
            made->is_new[THAW_USERS][member_of(all, pair, THAW_USERS)] = false;
            made->is_new[THAW_ITEMS][member_of(all, pair, THAW_ITEMS)] = false;
        }
    }
}

static void reserve_group(const splitter *job, thaw_side side, const keyed *pairs, int64_t count) {
    const plan *rules = job->rules;
    int64_t reserved = rules->all_but ? count - rules->all_but : largest(&rules->levels);
    reserved = rules->over_users ? reserved : MIN(reserved, count / 2);
    bool is_too_short = reserved >= count || (rules->all_but && reserved < 1);
    for (int64_t at = 0; at < (is_too_short ? count : reserved); at++) {
        int64_t turn = rules->all_but ? 0 : at;
        job->made->role[pairs[at].index] = (int16_t)(is_too_short ? ROLE_UNUSED : turn);
    }
    if (!is_too_short) {
        job->made->reserved[side] = (int32_t)MAX(job->made->reserved[side], reserved);
    }
}

/* In the cold split, newcomers reveal only pairs whose other member is known. */
static void reserve_turns(const splitter *job, thaw_side side) {
    bool *const *is_new = job->made->is_new;
    int64_t count = 0;
    for (int64_t pair = 0; pair < job->all->count; pair++) {
        if (is_new[side][member_of(job->all, pair, side)] &&
            (job->rules->over_users ||
             !is_new[other_side(side)][member_of(job->all, pair, other_side(side))])) {
            job->order[count++].index = pair;
        }
    }
    line_up(job, count, side, is_timed_log(job->all));
    for (int64_t first = 0, end = 0; first < count; first = end) {
        end = group_end(job->order, first, count);
        reserve_group(job, side, job->order + first, end - first);
    }
}

static thaw_status prepare(splitter *job, arena *memory, arena *scratch) {
    const source *all = job->all;
    int64_t most = all->count;
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        most = MAX(most, count_of(&all->data, side));
        ALLOCATE(job->context, memory, job->made->is_new[side], count_of(&all->data, side));
        ALLOCATE(job->context, scratch, job->hashes[side], count_of(&all->data, side));
        for (int32_t index = 0; index < count_of(&all->data, side); index++) {
            job->hashes[side][index] = hash_text(id_of(all, side, index), all->data.seed);
        }
    }
    ALLOCATE(job->context, scratch, job->order, 2 * most);
    ALLOCATE(job->context, scratch, job->is_held, most);
    ALLOCATE(job->context, memory, job->made->trained_raters, count_of(&all->data, THAW_ITEMS));
    ALLOCATE(job->context, memory, job->made->role, all->count);
    for (int64_t pair = 0; pair < all->count; pair++) {
        job->made->role[pair] = ROLE_TRAINED;
    }
    return THAW_OK;
}

thaw_status split_fold(thaw_context *context, arena *memory, const source *all, const plan *rules,
                       int32_t number, fold *made) {
    SCRATCH(scratch);
    splitter job = {context, all, rules, number, made};
    int sides_held = rules->kind == SPLIT_COLD ? 2 : rules->over_users;
    if (rules->kind == SPLIT_TIME && !all->has_times) {
        return FAIL(context, THAW_BAD_INPUT,
                    "the split 'time' needs timestamps; the data has none");
    }
    *made = (fold){0};
    TRY(prepare(&job, memory, &scratch));
    if (!rules->over_users) {
        hold_pairs(&job);
    }
    for (int side = 0; side < sides_held; side++) {
        TRY(hold_newcomers(&job, side));
    }
    find_newcomers(&job);
    for (int side = 0; side < sides_held; side++) {
        reserve_turns(&job, side);
    }
    if (made->trained_users == 0) {
        return FAIL(context, THAW_BAD_INPUT,
                    "the split '%s' leaves nothing to train on: it holds out all %lld pairs",
                    split_name(rules->kind), (long long)all->count);
    }
    return THAW_OK;
}
