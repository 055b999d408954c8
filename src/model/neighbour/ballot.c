/* From the neighbours' votes to ratings and scores. */
#include "model/neighbour/neighbour.h"

#include <math.h>
#include <string.h>

/* The length of history at which the neighbours are half believed. */
static const double HISTORY_DAMPING = 3;

thaw_status ballot_open(thaw_context *context, arena *memory, const neighbour_options *options,
                        const catalogue *items, ballot *opened) {
    *opened = (ballot){.options = options, .items = items};
    ALLOCATE(context, memory, opened->votes, items->count);
    return THAW_OK;
}

void ballot_clear(ballot *box, const profile *user) {
    memset(box->votes, 0, (size_t)box->items->count * sizeof *box->votes);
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

/* `trust` is the share of the neighbours' verdict that counts. */
static double chance_score(const ballot *box, double user_bias, double trust, int32_t item) {
    const baseline *base = box->items->base;
    double own = box->reach_is_liking ? base->likers[item] : base->raters[item];
    double reach = box->own_share * (own + 0.01) / base->users + box->votes[item].reach;
    if (!has_ratings(box->items->data)) {
        return reach;
    }
    double rating = voted_rating(box, item);
    double verdict = isnan(rating) ? 0 : rating - base->mean - base->item_bias[item] - user_bias;
    double above = user_bias + trust * verdict;
    double usual = box->reach_is_liking ? chance_of_liking(base, item, 0) : 1;
    return reach * chance_of_liking(base, item, above) / usual;
}

void ballot_rank(const ballot *box, const profile *user, ranking *scores) {
    const baseline *base = box->items->base;
    bool is_rated = has_ratings(box->items->data);
    bool by_chance = box->options->rank == RANK_BY_CHANCE && user->history.count > 0;
    double user_bias = baseline_user_bias(base, user->history);
    double trust = user->history.count / (user->history.count + HISTORY_DAMPING);
    scores->offset = is_rated && !by_chance ? base->mean : 0;
    for (int32_t item = 0; item < box->items->count; item++) {
        vote tally = box->votes[item];
        bool is_voted = tally.weight > 0 || tally.reach != 0;
        scores->basis[item] = is_voted ? BASIS_HISTORY : BASIS_POPULARITY;
        if (by_chance) {
            scores->score[item] = (float)chance_score(box, user_bias, trust, item);
        } else if (is_rated) {
            scores->score[item] = (float)(voted_rating(box, item) - base->mean);
        } else {
            scores->score[item] = is_voted ? (float)tally.reach : NAN;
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
