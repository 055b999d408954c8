/* Seeded random numbers. A stream belongs to a row or a purpose, never to a thread. */
#pragma once

#include <math.h>
#include <stdint.h>

/* SplitMix64 (Steele, Lea and Flood 2014). */
typedef struct random_stream {
    uint64_t state;
} random_stream;

static inline uint64_t random_bits(random_stream *stream) {
    stream->state += 0x9e3779b97f4a7c15U;
    uint64_t bits = stream->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* Streams with different keys are unrelated. */
static inline random_stream random_open(uint64_t seed, uint64_t key) {
    random_stream stream = {seed};
    stream.state = random_bits(&stream) ^ key;
    stream.state = random_bits(&stream);
    return stream;
}

/* In [0, 1). */
static inline double random_uniform(random_stream *stream) {
    return (double)(random_bits(stream) >> 11) * 0x1p-53;
}

/* In [0, limit). */
static inline int64_t random_below(random_stream *stream, int64_t limit) {
    return (int64_t)(random_uniform(stream) * (double)limit);
}

/* The scaled sum of four uniform numbers: mean 0, variance 1, and close enough to normal for
 * sampling and initial weights, at a tenth of the cost. */
static inline float random_normal(random_stream *stream) {
    uint64_t bits = random_bits(stream);
    uint64_t sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    return ((float)(int32_t)sum - 131070) * (1.7320508F / 65536);
}

static inline void random_normals(random_stream *stream, int32_t count, float *numbers) {
    for (int32_t at = 0; at < count; at++) {
        numbers[at] = random_normal(stream);
    }
}

/* For a shape of 1 or more, by Wilson and Hilferty's approximation. */
static inline double random_gamma(random_stream *stream, double shape, double rate) {
    double root = 1 - 1 / (9 * shape) + random_normal(stream) / (3 * sqrt(shape));
    root = root > 0.1 ? root : 0.1;
    return shape * root * root * root / rate;
}
