/* How alike two users or two items are, as the model sees them. */
#pragma once

#include "kernel/kernels.h"
#include "query/view.h"

typedef struct likeness {
    const thaw_view *view;
    thaw_side side;
    const kernels *kernel;
    /* For a model that has no notion of its own, histories are compared: */
    sparse rows;
    search *index;
    int32_t wanted;
    const sparse *kept; /* or else this is what training found by comparing them */
} likeness;

/* Comparing histories scores only the nearest `wanted`. That costs O(ratings) the first time
 * for a model; otherwise O(1). */
THAW_CHECKED thaw_status likeness_open(thaw_context *context, const thaw_view *view, thaw_side side,
                                       int64_t wanted, likeness *opened);

/* In place of likeness_open, if the model has kept the nearest `wanted` of all these items. */
bool likeness_recall(const thaw_view *view, thaw_strings items, int64_t wanted, likeness *opened);

/* One thread's working memory. */
typedef struct likeness_scorer {
    const likeness *shared;
    void *scorer;
    searcher *search;
    best nearest;
} likeness_scorer;

THAW_CHECKED thaw_status likeness_begin(thaw_context *context, arena *memory,
                                        const likeness *shared, likeness_scorer *self);

/* Scores the whole side; NaN where nothing can be said. */
void likeness_score(likeness_scorer *self, const profile *asker, ranking *scores);

/* The same for these others alone, in their order. The asker is scored like any other. */
void likeness_score_some(likeness_scorer *self, const profile *asker, sparse_row others,
                         ranking *scores);
