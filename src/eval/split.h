/* Dividing the pairs. A split reads ids, times and attributes, but never a rating. */
#pragma once

#include "eval/plan.h"
#include "eval/source.h"

/* A pair's role is one of these or, from 0 up, its turn among the pairs that its newcomer may
 * reveal. Such a reserved pair is never tested, so each level is tested on the same pairs. */
enum { ROLE_TRAINED = -1, ROLE_TESTED = -2, ROLE_UNUSED = -3 };

typedef struct fold {
    int16_t *role;       /* for each pair */
    bool *is_new[2];     /* for each user and item: whether training is told nothing of it */
    int32_t reserved[2]; /* the most pairs that one new user, or one new item, may reveal */
    int32_t trained_users;
    int32_t *trained_raters; /* for each item */
} fold;

/* Whose history a reserved pair is. */
static inline thaw_side owner_side(const source *all, const fold *part, int64_t pair) {
    return part->is_new[THAW_USERS][all->pairs[pair].user] ? THAW_USERS : THAW_ITEMS;
}

/* O(pairs). */
THAW_CHECKED thaw_status split_fold(thaw_context *context, arena *memory, const source *all,
                                    const plan *rules, int32_t number, fold *made);

/* An index into the plan's levels: what this newcomer reveals in the scenario `all`. */
int32_t drawn_level(const source *all, const plan *rules, thaw_side side, int32_t index);
