#include "query/diversity.h"

#include <math.h>

enum { POOL_FOR_EACH = 10, LEAST_POOL = 100 };
enum { MOST_KEPT = 32 << 20 }; /* likenesses */

int64_t diversity_pool(int64_t length) {
    return MAX(POOL_FOR_EACH * MIN(length, INT32_MAX), LEAST_POOL);
}

thaw_status diversity_open(thaw_context *context, arena *memory, const thaw_view *view,
                           const thaw_list_request *request, diversity *opened) {
    int64_t count = view->extended->items.count;
    opened->weight = request->diversity;
    if (!view->model->kind->similar_some) {
        bool is_lone = request->ids.at && request->ids.count == 1;
        opened->most_rows = is_lone ? 0 : (int32_t)MIN(count, MOST_KEPT / count);
        ALLOCATE_UNSET(context, memory, opened->rows, opened->most_rows * count);
        ALLOCATE(context, memory, opened->row_of, count);
    }
    return likeness_open(context, view, THAW_ITEMS, INT32_MAX, &opened->items);
}

thaw_status diversifier_begin(thaw_context *context, arena *memory, diversity *shared,
                              diversifier *self) {
    int64_t count = shared->items.view->extended->items.count;
    self->shared = shared;
    ALLOCATE_UNSET(context, memory, self->nearest, count);
    ALLOCATE_UNSET(context, memory, self->pool_items, count);
    ALLOCATE_UNSET(context, memory, self->likenesses.score, count);
    ALLOCATE_UNSET(context, memory, self->likenesses.basis, count);
    ALLOCATE_UNSET(context, memory, self->own_row, shared->row_of ? count : 0);
    return likeness_begin(context, memory, &shared->items, &self->compare);
}

/* A thread does not wait for a row that another is making. */
static const float *likeness_to_all(diversifier *self, const profile *item) {
    diversity *shared = self->shared;
    int64_t count = shared->items.view->extended->items.count;
    int kept = 0;
    bool is_first = atomic_compare_exchange_strong(&shared->row_of[item->index], &kept, -1);
    if (kept > 0) {
        return shared->rows + (kept - 1) * count;
    }
    int place = is_first ? atomic_fetch_add(&shared->rows_taken, 1) : shared->most_rows;
    bool keeps = place < shared->most_rows;
    ranking row = {keeps ? shared->rows + place * count : self->own_row, self->likenesses.basis};
    likeness_score(&self->compare, item, &row);
    if (keeps) {
        atomic_store(&shared->row_of[item->index], place + 1);
    }
    return row.score;
}

/* Whether reading the pool's histories for each choice is quicker than a row for every item. Only
 * the entries that every length has count, so that a longer list compares in the same way. */
static bool has_short_histories(const diversifier *self, const list_entry *pool, int32_t count) {
    const catalogue *items = &self->compare.shared->view->extended->items;
    int64_t raters = 0;
    for (int32_t at = 0; at < MIN(count, LEAST_POOL); at++) {
        raters += items->base->raters[pool[at].index];
    }
    return 2 * raters < items->count;
}

/* Brings `nearest` up to date for the entries after the one just chosen. */
static void compare_with_choice(diversifier *self, const list_entry *pool, int32_t count,
                                int32_t place) {
    const thaw_view *view = self->compare.shared->view;
    profile item = view_profile(view, THAW_ITEMS, view_id(view, THAW_ITEMS, pool[place].index));
    const float *to_all = self->uses_rows ? likeness_to_all(self, &item) : NULL;
    sparse_row rest = {count - place - 1, self->pool_items};
    for (int32_t at = 0; at < rest.count; at++) {
        self->pool_items[at] = pool[place + 1 + at].index;
    }
    for (int32_t at = 0; to_all && at < rest.count; at++) {
        self->likenesses.score[at] = to_all[rest.index[at]];
    }
    if (!to_all) {
        likeness_score_some(&self->compare, &item, rest, &self->likenesses);
    }
    float *nearest = self->nearest + place + 1;
    for (int32_t at = 0; at < rest.count; at++) {
        nearest[at] = MAX(self->likenesses.score[at], nearest[at]); /* which passes over a NaN */
    }
}

static double value_of(const diversifier *self, const list_entry *pool, int32_t at) {
    double weight = self->shared->weight;
    return (1 - weight) * pool[at].score - weight * self->nearest[at];
}

void diversify(diversifier *self, list_entry *pool, int32_t count, int32_t length) {
    /* Models score on different scales, so relevance falls evenly with the logarithm of rank. */
    for (int32_t at = 0; at < count; at++) {
        pool[at].score = 1 - log(1 + at) / log(1 + MIN(count, LEAST_POOL));
        self->nearest[at] = 0;
    }
    self->uses_rows = self->shared->row_of && !has_short_histories(self, pool, count);
    for (int32_t place = 0; place < length; place++) {
        int32_t chosen = place;
        for (int32_t at = place; at < MIN(count, diversity_pool(place + 1)); at++) {
            chosen = value_of(self, pool, at) > value_of(self, pool, chosen) ? at : chosen;
        }
        list_entry entry = pool[chosen];
        entry.score = MIN(value_of(self, pool, chosen), place ? pool[place - 1].score : 1);
        for (int32_t at = chosen; at > place; at--) {
            pool[at] = pool[at - 1];
            self->nearest[at] = self->nearest[at - 1];
        }
        pool[place] = entry;
        if (place + 1 < length) {
            compare_with_choice(self, pool, count, place);
        }
    }
}
