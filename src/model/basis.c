#include "model/basis.h"

#include <stdlib.h>
#include <string.h>

basis profile_basis(const profile *who) {
    if (who->history.count > 0) {
        return BASIS_HISTORY;
    }
    return who->features.count > 0 ? BASIS_ATTRIBUTES : BASIS_POPULARITY;
}

static int compare_to_item(const void *item, const void *fresh) {
    return *(const int32_t *)item - ((const profile *)fresh)->index;
}

static const profile *find_fresh(const catalogue *items, int32_t item) {
    if (item < items->fresh->index) { /* as usual, since new items come last */
        return NULL;
    }
    return bsearch(&item, items->fresh, (size_t)items->fresh_count, sizeof *items->fresh,
                   compare_to_item);
}

bool is_fresh(const catalogue *items, int32_t item) {
    return find_fresh(items, item) != NULL;
}

sparse_row features_of(const catalogue *items, int32_t item) {
    const profile *fresh = find_fresh(items, item);
    return fresh ? fresh->features : row_of(&items->data->features[THAW_ITEMS], item);
}

bool is_placed(const catalogue *items, int32_t item) {
    const profile *fresh = find_fresh(items, item);
    int32_t raters = fresh ? row_below(fresh->history, count_of(items->data, THAW_USERS)).count
                           : (int32_t)items->base->raters[item];
    return raters > 0 || features_of(items, item).count > 0;
}

basis basis_for(const catalogue *items, const profile *user, int32_t item) {
    return listed_basis(items, profile_basis(user), item);
}

basis telling_basis(const catalogue *items, const profile *user) {
    profile telling = *user;
    while (telling.history.count > 0 &&
           !is_placed(items, telling.history.index[telling.history.count - 1])) {
        telling.history.count--;
    }
    return profile_basis(&telling);
}

void mark_bases(const catalogue *items, const profile *user, uint8_t *bases) {
    memset(bases, telling_basis(items, user), (size_t)items->count);
    for (int32_t at = 0; at < items->idle_count; at++) {
        bases[items->idle[at].index] =
            items->idle[at].has_features ? BASIS_ATTRIBUTES : BASIS_POPULARITY;
    }
}
