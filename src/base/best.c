#include "base/best.h"

/* Replaces the worst of `count` entries. */
static void sift_down(scored *entries, int64_t count, scored entry) {
    int64_t at = 0;
    for (int64_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && is_better(entries[child], entries[child + 1]);
        if (!is_better(entry, entries[child])) {
            break;
        }
        entries[at] = entries[child];
        at = child;
    }
    entries[at] = entry;
}

void best_insert(best *kept, scored entry) {
    if (kept->count == kept->capacity) {
        sift_down(kept->entries, kept->count, entry);
        return;
    }
    int32_t at = kept->count++;
    for (; at > 0 && is_better(kept->entries[(at - 1) / 2], entry); at = (at - 1) / 2) {
        kept->entries[at] = kept->entries[(at - 1) / 2];
    }
    kept->entries[at] = entry;
}

void best_sort(best *kept) {
    for (int32_t last = kept->count - 1; last > 0; last--) {
        scored worst = kept->entries[0];
        sift_down(kept->entries, last, kept->entries[last]);
        kept->entries[last] = worst;
    }
}
