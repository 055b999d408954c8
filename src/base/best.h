/* Keeping the k best of many. The outcome does not depend on the order of the offers. */
#pragma once

#include "base/numbers.h"

#include <math.h>

/* A higher score is better, and of equal scores the lower index. */
typedef struct scored {
    float score;
    int32_t index;
    int32_t note; /* carried along; a neighbour's overlap, for example */
} scored;

/* A heap with the worst entry first. The caller provides room for `capacity`, at least 1. */
typedef struct best {
    scored *entries;
    int32_t count;
    int32_t capacity;
} best;

/* Without a branch, because a heap's comparisons cannot be predicted. */
FORMULA bool is_better(scored a, scored b) {
    return (a.score > b.score) | ((a.score == b.score) & (a.index < b.index));
}

/* Replaces the worst in a heap of `count` entries. */
FORMULA void replace_worst(scored *entries, int64_t count, scored entry) {
    int64_t at = 0;
    for (int64_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && is_better(entries[child], entries[child + 1]);
        if (!is_better(entry, entries[child])) {
            break;
        }
        entries[at] = entries[child];
        at = child;
    }
    entries[at] = entry;
}

/* O(log capacity). Call best_offer instead. */
void best_insert(best *kept, scored entry);

/* The score must not be NaN. */
static inline void best_offer(best *kept, scored entry) {
    if (kept->count < kept->capacity || is_better(entry, kept->entries[0])) {
        best_insert(kept, entry);
    }
}

/* Nothing that scores less can enter. */
static inline float bar_of(const best *kept) {
    return kept->count == kept->capacity ? kept->entries[0].score : -INFINITY;
}

/* Orders the entries best first. Offer nothing afterwards. */
void best_sort(best *kept);
