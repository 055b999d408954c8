/* What `ubcf` and `ibcf` share.
 *
 * Each has two neighbourhoods under one measure. Taste compares ratings, and predicts a rating.
 * Habit compares who has what, and gives an item's reach: the chance that the user comes to it.
 * A list is ordered by reach times the chance of liking. Implicit feedback has only habit. */
#pragma once

#include "model/kind.h"

typedef enum centring { CENTRE_NONE, CENTRE_USER, CENTRE_BIAS } centring;
typedef enum compared { COMPARE_RATINGS, COMPARE_RESIDUALS } compared;
typedef enum list_order { RANK_BY_CHANCE, RANK_BY_RATING } list_order;

/* The start of both models' state. */
typedef struct neighbour_options {
    measure measure;
    missing missing;
    int32_t k;
    centring center;
    compared compare;
    bool is_signed;
    double shrink;
    int32_t min_overlap;
    double damping;
    bool rescale;
    list_order rank;
    bool clip;
} neighbour_options;

extern const option ubcf_options[];
extern const option ibcf_options[];
extern const preset neighbour_presets[];

search_options taste_search(const neighbour_options *options);
search_options habit_search(const neighbour_options *options);

/* For model_kind.likeness. */
void neighbour_likeness(const void *state, const dataset *data, search_options *options);

/* A neighbour's weight in a predicted rating. */
double taste_weight(const neighbour_options *options, float similarity);

/* A residual is a rating less the user's centre and the item's. */
double user_centre(const neighbour_options *options, const baseline *base, sparse_row history);

/* The same for a user's history as it was in training. */
double trained_centre(const neighbour_options *options, const baseline *base, const dataset *data,
                      int32_t user);

static inline double item_centre(const neighbour_options *options, const baseline *base,
                                 int32_t item) {
    return options->center == CENTRE_BIAS ? base->item_bias[item] : 0;
}

/* The training matrix of residuals; it shares the data's indices. */
THAW_CHECKED thaw_status residual_matrix(const training *job, arena *memory,
                                         const neighbour_options *options, sparse *residuals);

/* A fresh item's residuals among the trained users; `values` has room for its history. */
sparse_row fresh_residuals(const neighbour_options *options, const catalogue *items,
                           const profile *item, double *values);

/* The part of a history that is at least `least`, without values; `indices` has room for it. */
sparse_row history_at_least(sparse_row history, double least, int32_t *indices);

/* What the taste neighbours say of one item for one user. */
typedef struct vote {
    double residuals; /* their weighted sum */
    double weight;    /* the sum of the weights' sizes */
} vote;

enum { MOST_NARROWED = 128 };

/* The votes for one user, and how to turn them into answers. */
typedef struct ballot {
    const neighbour_options *options;
    const catalogue *items;
    vote *votes;          /* for each item; NULL for implicit feedback */
    double *reach;        /* for each item: what the habit neighbours add to its own */
    double centre;        /* the user's */
    double own_share;     /* how much of an item's own reach is kept beside the neighbours' */
    bool reach_is_liking; /* whether reach counts those who like an item, not all who rate it */
    /* The items that have votes are listed, until there are more votes than items. */
    int64_t expected;
    int32_t listed;
    int32_t *list;
    bool *is_listed;
    /* If not 0, only the first so many of the list need votes. */
    int32_t wanted;
    int32_t admitted_index[MOST_NARROWED];
    double admitted_value[MOST_NARROWED];
} ballot;

THAW_CHECKED thaw_status ballot_open(thaw_context *context, arena *memory,
                                     const neighbour_options *options, const catalogue *items,
                                     ballot *opened);
void ballot_clear(ballot *box, const profile *user);

#define EVERY_ITEM ((sparse_row){0})

/* Optional, straight after ballot_clear: says that only these items will be asked about. */
void ballot_narrow(ballot *box, sparse_row items);
void ballot_narrow_to_ratings(ballot *box, const prediction *ratings, int64_t count);

/* Votes are cast only on what this returns: a voter's row, or as much of it as is wanted, which
 * lasts until the next call. */
sparse_row ballot_admit(ballot *box, sparse_row row);

static inline void cast_vote(vote *tally, double weight, double residual) {
    tally->residuals += weight * residual;
    tally->weight += fabs(weight);
}

/* Whether the user's list is by reach and the chance of liking, as ballot_shortlist needs. */
static inline bool ranks_by_chance(const ballot *box, const profile *user) {
    return box->options->rank == RANK_BY_CHANCE && user->history.count > 0;
}

double ballot_most_reach(const ballot *box, sparse_row items);
void ballot_rank(const ballot *box, const profile *user, sparse_row items, ranking *scores);
void ballot_shortlist(const ballot *box, shortlist *list);
void ballot_predict(const ballot *box, prediction *ratings, int64_t count);

/* Whether lists need the habit neighbourhood. */
static inline bool uses_habit(const neighbour_options *options, const dataset *data) {
    return options->rank == RANK_BY_CHANCE || !has_ratings(data);
}
