#include "query/verdicts.h"

#include <string.h>

enum { MOST_BYTES = 64 << 20 };

const verdict *verdicts_find(verdicts *all, const char *condition) {
    for (int at = 0; at < MOST_VERDICTS; at++) {
        const verdict *one = all->kept[at];
        if (!one || strcmp(one->condition, condition) == 0) {
            return one;
        }
    }
    return NULL;
}

void verdicts_keep(verdicts *all, verdict *made, arena *memory, int64_t size) {
    for (int at = 0; at < MOST_VERDICTS && (at + 1) * size <= MOST_BYTES; at++) {
        verdict *none = NULL;
        if (!all->kept[at] && atomic_compare_exchange_strong(&all->kept[at], &none, made)) {
            arena_adopt(&made->memory, memory);
            return;
        }
    }
}

void verdicts_drop(verdicts *all) {
    for (int at = 0; at < MOST_VERDICTS && all->kept[at]; at++) {
        arena_free(&atomic_exchange(&all->kept[at], NULL)->memory);
    }
}
