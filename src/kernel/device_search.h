/* Each row's nearest by a distance measure, on a device. Rows are as a search prepares them, and
 * are numbered by position. Every pointer here is the device's. */
#pragma once

#include "base/best.h"
#include "kernel/device.h"
#include "kernel/filled.h"

/* Where a row has a column, among its entries in their order of value. */
typedef struct entry_place {
    int32_t column;
    int32_t at;
} entry_place;

/* Working memory for one entry of an overlap. */
typedef struct overlap_point {
    double x;
    double y;
    double x_row;   /* the sum of its distances in x to the other points */
    double earlier; /* the part of that which is to the points before it */
    double y_row;
} overlap_point;

enum {
    PAIRS_TO_A_BLOCK = 4,        /* how many a block of threads compares at once */
    SHARED_POINTS = 128,         /* an overlap of up to so many needs no `points` */
    MOST_SKETCHED_COLUMNS = 256, /* beyond this, half precision would tell too little */
};

/* Marks a place in a list that no neighbour has taken. */
#define NO_NEIGHBOUR INT32_MAX

typedef struct device_search {
    distance_rule rule;
    bool is_filled;
    int32_t least_overlap;
    float shrink;
    int32_t k;

    int32_t rows;
    int32_t columns;
    const int64_t *start;
    const int32_t *index;
    const double *value;       /* ascending within a row */
    const double *reach;       /* NULL unless it is filled */
    const entry_place *places; /* ascending by column within a row */
    const summary *summaries;
    const int32_t *levels; /* how many distinct values each row has */
    const int32_t *original;

    /* Pairs that cannot matter are ruled out in one of two ways. Either each column's rows are
     * given, to count overlaps with; */
    const int64_t *posting_start;
    const int32_t *postings;
    /* or, for bcdcor, room for each row's centred distances, in half precision. */
    uint16_t *sketches;
    int32_t sketch_size;

    /* Working memory, with a row for each query of a batch. */
    int32_t stride;    /* of these two: the rows, rounded up */
    float *scores;     /* or their estimates */
    int32_t *overlaps; /* NULL with sketches */
    scored *lists;     /* the results: heaps of k, by original row */
    /* And for each pair that is being compared. */
    int32_t blocks;
    int32_t point_count;
    overlap_point *points;
} device_search;

typedef struct search_operations {
    /* Fills the sketches. */
    void (*sketch)(device *gpu, const device_search *job);
    /* Fills the lists for a batch: the `count` rows from `first`. */
    void (*find)(device *gpu, const device_search *job, int32_t first, int32_t count);
} search_operations;
