#include "query/diversity.h"

#include <math.h>

enum { POOL_FOR_EACH = 10, LEAST_POOL = 100 };
enum { MOST_KEPT = 16 << 20 }; /* likenesses, for each thread */

int64_t diversity_pool(int64_t length) {
    return MAX(POOL_FOR_EACH * MIN(length, INT32_MAX), LEAST_POOL);
}

thaw_status diversifier_begin(thaw_context *context, arena *memory, const likeness *items,
                              const thaw_list_request *request, diversifier *self) {
    int64_t count = items->view->extended->items.count;
    self->weight = request->diversity;
    ALLOCATE_UNSET(context, memory, self->nearest, count);
    ALLOCATE_UNSET(context, memory, self->pool_items, count);
    ALLOCATE_UNSET(context, memory, self->likenesses.score, count);
    ALLOCATE_UNSET(context, memory, self->likenesses.basis, count);
    if (!items->view->model->kind->similar_some) {
        bool is_lone = request->ids.at && request->ids.count == 1;
        self->last_row = is_lone ? 0 : (int32_t)MIN(count, MOST_KEPT / count);
        ALLOCATE_UNSET(context, memory, self->rows, (self->last_row + 1) * count);
        ALLOCATE(context, memory, self->row_of, count);
    }
    return likeness_begin(context, memory, items, &self->compare);
}

static const float *likeness_to_all(diversifier *self, const profile *item) {
    int64_t count = self->compare.shared->view->extended->items.count;
    if (self->row_of[item->index]) {
        return self->rows + (self->row_of[item->index] - 1) * count;
    }
    ranking row = {self->rows + self->rows_used * count, self->likenesses.basis};
    likeness_score(&self->compare, item, &row);
    if (self->rows_used < self->last_row) {
        self->row_of[item->index] = ++self->rows_used;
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
    return (1 - self->weight) * pool[at].score - self->weight * self->nearest[at];
}

void diversify(diversifier *self, list_entry *pool, int32_t count, int32_t length) {
    /* Models score on different scales, so relevance falls evenly with the logarithm of rank. */
    for (int32_t at = 0; at < count; at++) {
        pool[at].score = 1 - log(1 + at) / log(1 + MIN(count, LEAST_POOL));
        self->nearest[at] = 0;
    }
    self->uses_rows = self->rows && !has_short_histories(self, pool, count);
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
