/* `random`: chance level, repeatable for a seed, a user and an item. */
#include "base/random.h"
#include "model/kind.h"

#include <string.h>

typedef struct item_keys {
    const catalogue *items;
    uint64_t *key;
} item_keys;

static thaw_status extend(thaw_context *context, arena *memory, const void *state,
                          const catalogue *items, const void **extension) {
    (void)state;
    const dataset *data = items->data;
    item_keys *keys = NULL;
    ALLOCATE(context, memory, keys, 1);
    ALLOCATE(context, memory, keys->key, items->count);
    keys->items = items;
    for (int32_t item = 0; item < count_of(data, THAW_ITEMS); item++) {
        keys->key[item] = hash_text(name_at(&data->ids[THAW_ITEMS], item), data->seed);
    }
    for (int32_t at = 0; at < items->fresh_count; at++) {
        keys->key[items->fresh[at].index] = hash_text(items->fresh[at].id, data->seed);
    }
    *extension = keys;
    return THAW_OK;
}

static double draw(const item_keys *keys, uint64_t user_key, int32_t item) {
    random_stream stream = random_open(user_key, keys->key[item]);
    return random_uniform(&stream);
}

static void rank_some(void *scorer, const profile *user, sparse_row items, ranking *scores) {
    const item_keys *keys = scorer;
    uint64_t user_key = hash_text(user->id, keys->items->data->seed);
    for (int32_t at = 0; at < items.count; at++) {
        scores->score[at] = (float)draw(keys, user_key, item_at(items, at));
    }
    memset(scores->basis, BASIS_RANDOM, (size_t)items.count);
}

static void predict(void *scorer, const profile *user, prediction *ratings, int64_t count) {
    const item_keys *keys = scorer;
    const feedback *scale = &keys->items->data->meaning;
    uint64_t user_key = hash_text(user->id, keys->items->data->seed);
    for (int64_t at = 0; at < count; at++) {
        ratings[at].rating =
            scale->low + (scale->high - scale->low) * draw(keys, user_key, ratings[at].item);
        ratings[at].basis = BASIS_RANDOM;
    }
}

const model_kind random_kind = {
    .name = "random",
    .summary = "Baseline: chance level",
    .extend = extend,
    .is_baseline = true,
    .is_lazy = true,
    .rank_some = rank_some,
    .predict = predict,
};
