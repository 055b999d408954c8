/* Keeping the k best of many. The outcome does not depend on the order of the offers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
static inline bool is_better(scored a, scored b) {
    return (a.score > b.score) | ((a.score == b.score) & (a.index < b.index));
}

/* O(log capacity). Call best_offer instead. */
void best_insert(best *kept, scored entry);

/* The score must not be NaN. */
static inline void best_offer(best *kept, scored entry) {
    if (kept->count < kept->capacity || is_better(entry, kept->entries[0])) {
        best_insert(kept, entry);
    }
}

/* Orders the entries best first. Offer nothing afterwards. */
void best_sort(best *kept);
