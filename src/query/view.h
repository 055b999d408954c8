/* A model with the events and attributes that a query brought: where ids become profiles. */
#pragma once

#include "model/model.h"
#include "query/verdicts.h"

/* The users or the items that the extra data mentions. */
typedef struct mentioned {
    names ids;         /* in the order of their arrival; a row of the tables below */
    int32_t *index_of; /* each one's index in the view */
    names added;       /* those that training never saw; their indices follow the trained ones */
    attribute_rows attributes;
    sparse features;
    sparse histories;   /* a user's includes what training saw; only a fresh item has one */
    uint8_t *marks;     /* each one's thaw_marks */
    uint8_t *is_hidden; /* by index in the view, and padded; NULL if none is */
    int32_t hidden;
} mentioned;

struct thaw_view {
    arena memory;
    const thaw_model *model;
    const dataset *data; /* the model's */
    feedback meaning;
    mentioned extra[2]; /* by thaw_side */
    event_rows events;  /* of the mentioned users */
    event_rows shown;
    const extended_model *extended;
    verdicts *on_items; /* its own, or those of the view that it is beside */
    verdicts own;
};

/* Whether the index is that of a user or item of the model's. */
static inline bool is_trained(const thaw_view *view, thaw_side side, int32_t index) {
    return index >= 0 && index < count_of(view->data, side);
}

/* Whether the view says what all or some of the attributes of that row of its ids are. */
static inline bool is_described(const mentioned *extra, int32_t row) {
    return row_of(&extra->attributes.entries, row).count > 0 ||
           extra->marks[row] & THAW_OWN_ATTRIBUTES;
}

/* How many users or items the view knows. The catalogue has one more: the blank. */
int32_t view_count(const thaw_view *view, thaw_side side);

/* The id's index, or -1. */
int32_t view_find(const thaw_view *view, thaw_side side, const char *id);

const char *view_id(const thaw_view *view, thaw_side side, int32_t index);

/* Whether training saw no event of it; true for -1. */
bool view_is_newcomer(const thaw_view *view, thaw_side side, int32_t index);

/* What is known of an id, which must outlive the profile. The history of an item that training
 * saw is left empty: it is a column of the training matrix. */
profile view_profile(const thaw_view *view, thaw_side side, const char *id);

/* An attribute's text, or "". */
const char *view_attribute(const thaw_view *view, thaw_side side, int32_t index, int32_t column);

/* The names of the side's attributes. */
const names *view_columns(const thaw_view *view, thaw_side side);

/* One thread's scorer for the view's model. */
THAW_CHECKED thaw_status view_scorer(thaw_context *context, arena *memory, const thaw_view *view,
                                     void **scorer);

THAW_CHECKED thaw_status ranking_allocate(thaw_context *context, arena *memory,
                                          const thaw_view *view, ranking *scores);

/* A scorer with room for its scores. */
typedef struct ranker {
    void *scorer;
    ranking scores;
} ranker;

THAW_CHECKED thaw_status ranker_open(thaw_context *context, arena *memory, const thaw_view *view,
                                     ranker **opened);

/* Scores the catalogue for one user. */
void view_rank(const thaw_view *view, void *scorer, const profile *user, ranking *scores);

/* Scores these items, in their order; or else returns false, having scored the catalogue. */
bool view_rank_some(const thaw_view *view, void *scorer, const profile *user, sparse_row items,
                    ranking *scores);

const char *basis_name(basis rests_on);
