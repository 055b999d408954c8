/* Euclidean distances to a leaf: LEAF_POINTS points laid out as [dimension][point]. A set of a
 * leaf's points is a mask with one bit for each. Distances are squared unless said otherwise. */
#pragma once

#include <stdint.h>

enum { LEAF_POINTS = 64 };

typedef struct leaf {
    const float *coordinates;
    int32_t dimensions;
    /* Optional, together: no distance to a point is less than its floor, and points in the
     * probe's group are passed over. */
    const float *floors;
    const int32_t *groups;
} leaf;

typedef struct point_probe {
    const float *point;
    float limit;
    int32_t group;
} point_probe;

/* The points nearer to the probe than its limit. Unless there is none, fills every distance. */
typedef uint64_t near_point_kernel(const leaf *points, const point_probe *probe, float *distances);

typedef struct box_probe {
    const float *low;
    const float *high;
    float floor; /* no distance to the box is less */
    int32_t group;
} box_probe;

/* Those of `among` that are nearer to the box than their own limits. */
typedef uint64_t near_box_kernel(const leaf *points, const box_probe *probe, const float *limits,
                                 uint64_t among);

/* Adds to each point's sum its plain distances to `count` others, which lie row after row. */
typedef void add_distances_kernel(const leaf *points, const float *others, int32_t count,
                                  double *sums);
