/* `popular`: the same list for everyone. */
#include "model/kind.h"

static void rank_some(void *scorer, const profile *user, sparse_row items, ranking *scores) {
    (void)user;
    const baseline *base = ((const catalogue *)scorer)->base;
    for (int32_t at = 0; at < items.count; at++) {
        scores->score[at] = base->popularity[item_at(items, at)];
    }
}

static bool always(const dataset *data) {
    (void)data;
    return true;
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
    .is_baseline = true,
    .is_lazy = true,
    .rank_some = rank_some,
    .is_capped_by_raters = always,
    .predict = predict,
};
