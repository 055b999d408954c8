#include "base/sort.h"

#include "base/numbers.h"

enum { SHORT_RUN = 40, BUCKETS = 256 };

static void insertion_sort(keyed *entries, int64_t count) {
    for (int64_t next = 1; next < count; next++) {
        keyed moved = entries[next];
        int64_t at = next;
        for (; at > 0 && entries[at - 1].key > moved.key; at--) {
            entries[at] = entries[at - 1];
        }
        entries[at] = moved;
    }
}

/* A radix sort on the top eight bits of the keys' range, so it recurses at most eight deep. */
void sort_keyed(keyed *entries, keyed *spare, int64_t count) { // NOLINT(misc-no-recursion)
    if (count <= SHORT_RUN) {
        insertion_sort(entries, count);
        return;
    }
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (int64_t at = 0; at < count; at++) {
        low = MIN(entries[at].key, low);
        high = MAX(entries[at].key, high);
    }
    if (low == high) {
        return;
    }
    int shift = high - low < BUCKETS ? 0 : 56 - __builtin_clzll(high - low);
    int64_t next[BUCKETS + 1] = {0};
    for (int64_t at = 0; at < count; at++) {
        next[((entries[at].key - low) >> shift) + 1]++;
    }
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        next[bucket + 1] += next[bucket];
    }
    for (int64_t at = 0; at < count; at++) {
        spare[next[(entries[at].key - low) >> shift]++] = entries[at];
    }
    memcpy(entries, spare, (size_t)count * sizeof *entries);
    int64_t first = 0;
    for (int bucket = 0; shift > 0 && bucket < BUCKETS; bucket++) {
        if (next[bucket] - first > 1) {
            sort_keyed(entries + first, spare, next[bucket] - first);
        }
        first = next[bucket];
    }
}
