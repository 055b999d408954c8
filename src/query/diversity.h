/* Trading relevance for variety, by maximal marginal relevance (Carbonell and Goldstein 1998). */
#pragma once

#include "query/likeness.h"
#include "query/select.h"

#include <stdatomic.h>

/* What one call's threads share. A model without `similar_some` compares histories. Where the
 * pool's are long, it is quicker to compare an item with every other. Lists share their popular
 * items, so those rows are kept while there is room. */
typedef struct diversity {
    likeness items;
    double weight;
    float *rows;
    int32_t most_rows;
    atomic_int rows_taken;
    atomic_int *row_of; /* by item: 1 + its row; 0 until a thread takes the item, then -1 */
} diversity;

THAW_CHECKED thaw_status diversity_open(thaw_context *context, arena *memory, const thaw_view *view,
                                        const thaw_list_request *request, diversity *opened);

/* One thread's working memory. */
typedef struct diversifier {
    diversity *shared;
    likeness_scorer compare;
    ranking likenesses; /* of the pool to the latest choice */
    int32_t *pool_items;
    float *nearest; /* for each entry of the pool: its likeness to the closest one chosen */
    bool uses_rows; /* for this list */
    float *own_row; /* for an item whose row is not kept */
} diversifier;

THAW_CHECKED thaw_status diversifier_begin(thaw_context *context, arena *memory, diversity *shared,
                                           diversifier *self);

/* How many of the best items a diverse list of this length is chosen from. */
int64_t diversity_pool(int64_t length);

/* Moves `length` entries to the front of a pool that comes best first. Each has the highest
 * (1 - weight) x relevance - weight x likeness to those before it, which becomes its score unless
 * that would rise. A longer list begins with the shorter one. */
void diversify(diversifier *self, list_entry *pool, int32_t count, int32_t length);
