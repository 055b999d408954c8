/* Trading relevance for variety, by maximal marginal relevance (Carbonell and Goldstein 1998). */
#pragma once

#include "query/likeness.h"
#include "query/select.h"

/* One thread's working memory. */
typedef struct diversifier {
    likeness_scorer compare;
    double weight;
    ranking likenesses; /* of the pool to the latest choice */
    int32_t *pool_items;
    float *nearest; /* for each entry of the pool: its likeness to the closest one chosen */
    /* A model without `similar_some` compares histories. Where the pool's are long, it is quicker
     * to compare an item with every other. Lists share their popular items, so a call keeps those
     * rows while there is room. The last row is for the rest. */
    bool uses_rows; /* for this list */
    float *rows;
    int32_t last_row;
    int32_t rows_used;
    int32_t *row_of; /* by item: 1 + its row, or 0 */
} diversifier;

THAW_CHECKED thaw_status diversifier_begin(thaw_context *context, arena *memory,
                                           const likeness *items, const thaw_list_request *request,
                                           diversifier *self);

/* How many of the best items a diverse list of this length is chosen from. */
int64_t diversity_pool(int64_t length);

/* Moves `length` entries to the front of a pool that comes best first. Each has the highest
 * (1 - weight) x relevance - weight x likeness to those before it, which becomes its score unless
 * that would rise. A longer list begins with the shorter one. */
void diversify(diversifier *self, list_entry *pool, int32_t count, int32_t length);
