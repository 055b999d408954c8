#include "base/numbers.h"
#include "kernel/variant.h"

#include <math.h>

enum { STRIP = 16 };

int32_t VARIANT(find_greatest)(const float *scores, int32_t count) {
    floats greatests = -INFINITY + (floats){0};
    int32_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        greatests = greater(FLOATS_AT(scores + at), greatests);
    }
    float greatest = -INFINITY;
    for (int lane = 0; lane < LANES; lane++) {
        greatest = MAX(greatests[lane], greatest);
    }
    for (; at < count; at++) {
        greatest = MAX(scores[at], greatest);
    }
    at = 0;
    while (at + LANES <= count && !bits_of(FLOATS_AT(scores + at) == greatest)) {
        at += LANES;
    }
    while (at < count && scores[at] != greatest) {
        at++;
    }
    return at < count ? at : 0;
}

static inline uint32_t find_open(const uint8_t *is_blocked) {
    typedef VECTOR_OF(uint8_t, LANES) marks;
    uint32_t bits = 0;
    for (int at = 0; at < STRIP; at += LANES) {
        integers blocked = __builtin_convertvector(*(const marks *)(is_blocked + at), integers);
        bits |= bits_of(blocked == 0) << at;
    }
    return bits;
}

int32_t VARIANT(find_hopefuls)(hopefuls *search, int32_t first, int32_t end) {
    hopefuls own = *search;
    uint32_t in_range = UINT32_MAX << first % STRIP;
    for (first -= first % STRIP; first < end && own.count < own.wanted; first += STRIP) {
        uint32_t bits = 0;
        for (int at = 0; at < STRIP; at += LANES) {
            bits |= bits_of(FLOATS_AT(own.scores + first + at) >= own.bar) << at;
        }
        if (bits) {
            bits &= in_range & ((1U << MIN(end - first, STRIP)) - 1);
            bits &= own.is_blocked ? find_open(own.is_blocked + first) : UINT32_MAX;
        }
        for (; bits; bits &= bits - 1) {
            own.places[own.count++] = first + __builtin_ctz(bits);
        }
        in_range = UINT32_MAX;
    }
    search->count = own.count;
    return first;
}

int32_t VARIANT(find_strong)(strong_search *search, int32_t first, int32_t end) {
    enum { PARTS = STRONG_COLUMNS / LANES };
    for (int32_t row = first; row < end; row++) {
        floats sums[PARTS] = {0};
        for (int64_t at = search->start[row]; at < search->start[row + 1]; at++) {
            const float *other = dense_row(search->matrix, search->index[at]);
            for (int64_t part = 0; part < PARTS; part++) {
                sums[part] += search->value[at] * FLOATS_AT(other + part * LANES);
            }
        }
        uint32_t passed = 0;
        for (int64_t part = 0; part < PARTS; part++) {
            sums[part] *= search->scales[row];
            floats magnitudes = (floats)((integers)sums[part] & INT32_MAX);
            passed |= bits_of(magnitudes >= FLOATS_AT(search->bars + part * LANES)) << part * LANES;
        }
        if (passed) {
            for (int64_t part = 0; part < PARTS; part++) {
                FLOATS_AT(search->products + part * LANES) = sums[part];
            }
            search->passed = passed;
            return row;
        }
    }
    return end;
}
