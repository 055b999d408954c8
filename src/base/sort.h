/* Sorting by a 64-bit key. */
#pragma once

#include <stdint.h>
#include <string.h>

typedef struct keyed {
    uint64_t key;
    int64_t index;
} keyed;

/* A key that orders as the number does. Equal numbers have equal keys. */
static inline uint64_t key_of_number(double number) {
    number += 0.0; /* turns -0 into +0 */
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

/* Stable and ascending, in O(count). `spare` has room for `count` entries. */
void sort_keyed(keyed *entries, keyed *spare, int64_t count);
