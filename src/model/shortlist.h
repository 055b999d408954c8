/* One user's list in the making, for a model that can find the best items without scoring all. */
#pragma once

#include "base/best.h"
#include "base/numbers.h"
#include "model/basis.h"
#include "model/profile.h"

#include <math.h>

enum { MOST_SHORTLISTS = 64 }; /* in one block of users */

/* Multiplies a limit on scores, so that rounding cannot carry a score past it. */
#define ROUNDING_ROOM 1.0001

typedef struct shortlist {
    profile user;
    const uint8_t *is_blocked; /* by item, padded, and the same in a whole block; NULL if none is */
    const bool *excludes;      /* by kind of event: whether one keeps its item off the list */
    /* The best trained items, and the best of those that a view added, each with its basis as the
     * note. Unless together they fill a list, the user is ranked in full instead. */
    best trained;
    best added;
    double offset; /* added to the scores that are shown */
} shortlist;

static inline bool shortlist_admits(const shortlist *list, int32_t item) {
    return !(list->is_blocked && list->is_blocked[item]) &&
           !has_event(list->user.events, item, list->excludes) &&
           !has_event(list->user.shown, item, list->excludes);
}

/* No item that scores less can enter the list. */
static inline float shortlist_bar(const shortlist *list) {
    return MAX(bar_of(&list->trained), bar_of(&list->added));
}

/* Takes the item if it is admitted and good enough. */
static inline void shortlist_offer(shortlist *list, const catalogue *items, scored item) {
    if (item.score >= shortlist_bar(list) && isfinite(item.score) &&
        shortlist_admits(list, item.index)) {
        bool is_trained = item.index < count_of(items->data, THAW_ITEMS);
        best_offer(is_trained ? &list->trained : &list->added, item);
    }
}

/* Gives -INFINITY to the items that the user's events keep off the list. */
void exclude_events(const shortlist *list, float *scores);

/* Sets the notes, once all has been offered. */
void note_bases(const shortlist *list, const catalogue *items);

/* The same where the asker is an item, or its basis is known. */
void note_bases_from(const shortlist *list, const catalogue *items, basis of_asker);
