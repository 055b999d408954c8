/* One user's list in the making, for a model that can find the best items without scoring all. */
#pragma once

#include "base/best.h"
#include "model/profile.h"

enum { MOST_SHORTLISTS = 64 }; /* in one block of users */

typedef struct shortlist {
    profile user;
    const uint8_t *is_blocked; /* by item; NULL if none is */
    const bool *excludes;      /* by kind of event: whether one keeps its item off the list */
    /* The best trained items, and the best of those that a view added, each with its basis as the
     * note. Unless together they fill a list, the user is ranked in full instead. */
    best trained;
    best added;
} shortlist;

static inline bool shortlist_admits(const shortlist *list, int32_t item) {
    return !(list->is_blocked && list->is_blocked[item]) &&
           !has_event(list->user.events, item, list->excludes) &&
           !has_event(list->user.shown, item, list->excludes);
}
