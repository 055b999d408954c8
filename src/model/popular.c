/* `popular`: the same list for everyone. */
#include "model/kind.h"

#include <string.h>

static void rank(void *scorer, const profile *user, ranking *scores) {
    (void)user;
    const catalogue *items = scorer;
    memcpy(scores->score, items->base->popularity, (size_t)items->count * sizeof *scores->score);
}

static void predict(void *scorer, const profile *user, prediction *ratings, int64_t count) {
    (void)user;
    const baseline *base = ((const catalogue *)scorer)->base;
    for (int64_t at = 0; at < count; at++) {
        ratings[at].rating = base->mean + base->item_bias[ratings[at].item];
    }
}

const model_kind popular_kind = {
    .name = "popular",
    .summary = "Baseline: the items that most users like, for everyone",
    .is_lazy = true,
    .rank = rank,
    .predict = predict,
};
