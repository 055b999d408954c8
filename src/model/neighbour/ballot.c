/* From the neighbours' votes to ratings and scores. */
#include "model/neighbour/neighbour.h"

#include <math.h>
#include <string.h>

/* The length of history at which the neighbours are half believed. */
static const double HISTORY_DAMPING = 3;
/* How many users reach an item that nobody has. */
static const double LEAST_REACH = 0.01;

thaw_status ballot_open(thaw_context *context, arena *memory, const neighbour_options *options,
                        const catalogue *items, ballot *opened) {
    *opened = (ballot){.options = options, .items = items};
    if (has_ratings(items->data)) {
        ALLOCATE(context, memory, opened->votes, items->count);
    }
    ALLOCATE(context, memory, opened->reach, items->count);
    ALLOCATE_UNSET(context, memory, opened->list, items->count + 1);
    ALLOCATE(context, memory, opened->is_listed, items->count);
    return THAW_OK;
}

static bool is_crowded(const ballot *box) {
    return box->expected > box->items->count;
}

static void expect_votes(ballot *box, sparse_row items) {
    box->expected += items.count;
    if (is_crowded(box)) {
        return;
    }
    int32_t listed = box->listed;
    for (int32_t at = 0; at < items.count; at++) {
        int32_t item = items.index[at];
        box->list[listed] = item;
        listed += !box->is_listed[item];
        box->is_listed[item] = true;
    }
    box->listed = listed;
}

void ballot_narrow(ballot *box, sparse_row items) {
    if (items.index && items.count <= MOST_NARROWED) {
        expect_votes(box, items);
        box->wanted = box->listed;
    }
}

void ballot_narrow_to_ratings(ballot *box, const prediction *ratings, int64_t count) {
    if (count <= MOST_NARROWED) {
        for (int64_t at = 0; at < count; at++) {
            box->admitted_index[at] = ratings[at].item;
        }
        ballot_narrow(box, (sparse_row){(int32_t)count, box->admitted_index});
    }
}

sparse_row ballot_admit(ballot *box, sparse_row row) {
    enum { VOTES_TO_A_SEARCH = 20 };
    if (box->wanted == 0 || row.count < VOTES_TO_A_SEARCH * box->wanted) {
        expect_votes(box, row);
        return row;
    }
    sparse_row found = {0, box->admitted_index, box->admitted_value};
    for (int32_t next = 0; next < box->wanted; next++) {
        int32_t at = row_find(row, box->list[next]);
        if (at >= 0) {
            box->admitted_index[found.count] = box->list[next];
            box->admitted_value[found.count++] = value_at(row, at);
        }
    }
    return found;
}

static void clear_items(ballot *box, int32_t first, size_t count) {
    if (box->votes) {
        memset(box->votes + first, 0, count * sizeof *box->votes);
    }
    memset(box->reach + first, 0, count * sizeof *box->reach);
    memset(box->is_listed + first, 0, count * sizeof *box->is_listed);
}

void ballot_clear(ballot *box, const profile *user) {
    if (is_crowded(box)) {
        clear_items(box, 0, (size_t)box->items->count);
        box->listed = 0;
    }
    for (int32_t at = 0; at < box->listed; at++) {
        clear_items(box, box->list[at], 1);
    }
    box->listed = 0;
    box->expected = 0;
    box->wanted = 0;
    box->centre = user_centre(box->options, box->items->base, user->history);
}

/* NaN where no neighbour has voted. */
static double voted_rating(const ballot *box, int32_t item) {
    vote tally = box->votes[item];
    if (tally.weight <= 0) {
        return NAN;
    }
    return box->centre + item_centre(box->options, box->items->base, item) +
           tally.residuals / (tally.weight + box->options->damping);
}

static basis basis_of(const ballot *box, int32_t item) {
    bool has_taste = box->votes && box->votes[item].weight > 0;
    return has_taste || box->reach[item] != 0 ? BASIS_HISTORY : BASIS_POPULARITY;
}

typedef struct voter {
    double bias;
    double trust; /* the share of the neighbours' verdict that counts */
} voter;

static voter voter_of(const ballot *box, const profile *user) {
    return (voter){baseline_user_bias(box->items->base, user->history),
                   user->history.count / (user->history.count + HISTORY_DAMPING)};
}

static inline double reach_of(const ballot *box, int32_t item) {
    const baseline *base = box->items->base;
    double own = box->reach_is_liking ? base->likers[item] : base->raters[item];
    return box->own_share * (own + LEAST_REACH) / base->users + box->reach[item];
}

double ballot_most_reach(const ballot *box, sparse_row items) {
    double most = 0;
    for (int32_t at = 0; at < items.count; at++) {
        most = MAX(most, reach_of(box, item_at(items, at)));
    }
    return most;
}

static float chance_score(const ballot *box, voter user, int32_t item) {
    const baseline *base = box->items->base;
    double reach = reach_of(box, item);
    if (!has_ratings(box->items->data)) {
        return (float)reach;
    }
    double rating = voted_rating(box, item);
    double verdict = isnan(rating) ? 0 : rating - base->mean - base->item_bias[item] - user.bias;
    double above = user.bias + user.trust * verdict;
    double usual = box->reach_is_liking ? chance_of_liking(base, item, 0) : 1;
    return (float)(reach * chance_of_liking(base, item, above) / usual);
}

void ballot_rank(const ballot *box, const profile *user, sparse_row items, ranking *scores) {
    const baseline *base = box->items->base;
    bool is_rated = has_ratings(box->items->data);
    bool by_chance = ranks_by_chance(box, user);
    voter own = voter_of(box, user);
    scores->offset = is_rated && !by_chance ? base->mean : 0;
    for (int32_t at = 0; at < items.count; at++) {
        int32_t item = item_at(items, at);
        scores->basis[at] = basis_of(box, item);
        if (by_chance) {
            scores->score[at] = chance_score(box, own, item);
        } else if (is_rated) {
            scores->score[at] = (float)(voted_rating(box, item) - base->mean);
        } else {
            scores->score[at] = scores->basis[at] == BASIS_HISTORY ? (float)box->reach[item] : NAN;
        }
    }
}

/* Most items would miss the list even if they were sure to be liked. This tests reach_of against
 * the bar, times rate_of_liking where the score is relative to that, without their divisions. */
static void consider(const ballot *box, voter user, sparse_row items, shortlist *list) {
    const baseline *base = box->items->base;
    const int32_t *own = box->reach_is_liking ? base->likers : base->raters;
    bool is_relative = box->reach_is_liking && has_ratings(box->items->data);
    double own_weight = box->own_share / base->users;
    double prior_likers = RATE_DAMPING * base->liked_rate;
    double bar = shortlist_bar(list) / ROUNDING_ROOM;
    for (int32_t at = 0; at < items.count; at++) {
        int32_t item = item_at(items, at);
        double reach = own_weight * (own[item] + LEAST_REACH) + box->reach[item];
        bool falls_short = is_relative ? reach * (base->raters[item] + RATE_DAMPING) <
                                             bar * (own[item] + prior_likers)
                                       : reach < bar;
        if ((!falls_short || bar <= 0) && shortlist_admits(list, item)) {
            scored entry = {chance_score(box, user, item), item, basis_of(box, item)};
            shortlist_offer(list, box->items, entry);
            bar = shortlist_bar(list) / ROUNDING_ROOM;
        }
    }
}

/* The most that an item with no votes can score, if it has no more raters than this one. */
static double most_without_votes(const ballot *box, int32_t item) {
    const baseline *base = box->items->base;
    double lift = MAX(LEAST_REACH / (RATE_DAMPING * base->liked_rate), 1);
    return box->own_share * (base->raters[item] + RATE_DAMPING) / base->users * lift;
}

void ballot_shortlist(const ballot *box, shortlist *list) {
    const catalogue *items = box->items;
    voter user = voter_of(box, &list->user);
    if (is_crowded(box)) {
        consider(box, user, (sparse_row){items->count - 1}, list);
        return;
    }
    consider(box, user, (sparse_row){box->listed, box->list}, list);
    for (int32_t at = 0; at < items->count - 1; at++) {
        int32_t item = items->by_raters[at];
        if (most_without_votes(box, item) * ROUNDING_ROOM < shortlist_bar(list)) {
            break;
        }
        if (!box->is_listed[item]) {
            consider(box, user, (sparse_row){1, &item}, list);
        }
    }
}

void ballot_predict(const ballot *box, prediction *ratings, int64_t count) {
    for (int64_t at = 0; at < count; at++) {
        ratings[at].rating = voted_rating(box, ratings[at].item);
        ratings[at].basis = BASIS_HISTORY;
        ratings[at].may_leave_scale = !box->options->clip;
    }
}
