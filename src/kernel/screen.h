/* The kernel behind factor/sketch.h: products in 8 bits. */
#pragma once

#include <stdint.h>

/* A tile holds its rows' codes in quads of columns: [quad][row][4]. A code of CODE_ZERO is 0. A
 * query's codes are smaller, so that the sum of two products fits 16 bits. */
enum { TILE_ROWS = 32, QUAD = 4, CODE_ZERO = 128, LARGEST_CODE = 127, LARGEST_QUERY_CODE = 63 };

typedef struct coded_vector {
    int8_t *codes;
    int32_t quads;
    int32_t sum; /* of the codes */
} coded_vector;

/* A bit for each row of the tile whose product with the query, times `scale`, reaches `bar`. */
typedef uint32_t screen_tile_kernel(const uint8_t *tile, const coded_vector *query, float scale,
                                    float bar);
