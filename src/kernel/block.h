/* Turning the distance sums of a block of partners into their statistics. */
#pragma once

#include "kernel/variant.h"

/* distance_sums, by partner. */
typedef struct block_sums {
    _Alignas(64) double count[BLOCK_ROWS];
    double xy[BLOCK_ROWS];
    double xx[BLOCK_ROWS];
    double yy[BLOCK_ROWS];
    double covariance[BLOCK_ROWS];
    double variances[BLOCK_ROWS];
} block_sums;

static inline void finish_block(distance_rule rule, const block_sums *sums, float *similarity) {
    for (int lane = 0; lane < BLOCK_ROWS; lane++) {
        similarity[lane] = (float)distance_statistic(
            rule, (distance_sums){sums->count[lane], sums->xy[lane], sums->xx[lane], sums->yy[lane],
                                  sums->covariance[lane], sums->variances[lane]});
    }
}
