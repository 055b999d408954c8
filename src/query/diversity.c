#include "query/diversity.h"

#include <math.h>

enum { POOL_FOR_EACH = 10, LEAST_POOL = 100 };

int64_t diversity_pool(int64_t length) {
    return MAX(POOL_FOR_EACH * MIN(length, INT32_MAX), LEAST_POOL);
}

thaw_status diversifier_begin(thaw_context *context, arena *memory, const likeness *items,
                              double weight, diversifier *self) {
    self->weight = weight;
    ALLOCATE(context, memory, self->nearest, view_count(items->view, THAW_ITEMS));
    TRY(ranking_allocate(context, memory, items->view, &self->likenesses));
    return likeness_begin(context, memory, items, &self->compare);
}

static double value_of(const diversifier *self, const list_entry *pool, int32_t at) {
    return (1 - self->weight) * pool[at].score - self->weight * self->nearest[at];
}

void diversify(diversifier *self, list_entry *pool, int32_t count, int32_t length) {
    const thaw_view *view = self->compare.shared->view;
    /* Models score on different scales, so relevance falls evenly with the logarithm of rank. */
    for (int32_t at = 0; at < count; at++) {
        pool[at].score = 1 - log(1 + at) / log(1 + MIN(count, LEAST_POOL));
        self->nearest[at] = 0;
    }
    for (int32_t place = 0; place < length; place++) {
        int32_t chosen = place;
        for (int32_t at = place; at < MIN(count, diversity_pool(place + 1)); at++) {
            chosen = value_of(self, pool, at) > value_of(self, pool, chosen) ? at : chosen;
        }
        list_entry entry = pool[chosen];
        entry.score = MIN(value_of(self, pool, chosen), place ? pool[place - 1].score : 1);
        profile item = view_profile(view, THAW_ITEMS, view_id(view, THAW_ITEMS, entry.index));
        likeness_score(&self->compare, &item, &self->likenesses);
        for (int32_t at = chosen; at > place; at--) {
            pool[at] = pool[at - 1];
            self->nearest[at] = self->nearest[at - 1];
        }
        pool[place] = entry;
        for (int32_t at = place + 1; at < count; at++) {
            self->nearest[at] = fmaxf(self->nearest[at], self->likenesses.score[pool[at].index]);
        }
    }
}
