/* The distances from a point to all earlier ones follow from the count and sum of the earlier
 * values below it. A tree of fixed depth finds those without a branch that depends on the data. */
#include "kernel/variant.h"

#include <string.h>

/* A node is one cache line: for each of four children, the count and sum of those to its left. */
enum { DIGIT_BITS = 2, CHILDREN = 4, NODE = 2 * CHILDREN, MOST_DEPTH = 16 };

typedef VECTOR_OF(double, 2) count_and_sum;

static const double RIGHT_OF[CHILDREN][NODE] = {
    {0, 0, 1, 1, 1, 1, 1, 1}, {0, 0, 0, 0, 1, 1, 1, 1}, {0, 0, 0, 0, 0, 0, 1, 1}, {0}};
static const double COUNT_LANES[NODE] = {1, 0, 1, 0, 1, 0, 1, 0};

/* Finds where each level starts, leaves first, and empties them. Returns the depth. */
static int clear_tree(const ranked_points *points, double **levels) {
    int depth = 0;
    double *next = points->tree;
    for (int64_t nodes = points->count; nodes > 1; depth++) {
        nodes = (nodes + CHILDREN - 1) / CHILDREN;
        levels[depth] = next;
        next += nodes * NODE;
    }
    memset(points->tree, 0, (size_t)(next - points->tree) * sizeof *next);
    return depth;
}

double VARIANT(weigh_earlier_distances)(const ranked_points *points) {
    double *levels[MOST_DEPTH];
    int depth = clear_tree(points, levels);
    doubles count_lanes = *(const doubles *)COUNT_LANES;
    double earlier = 0;
    double total = 0;
    for (int32_t at = 0; at < points->count; at++) {
        size_t rank = (size_t)points->rank[at];
        double x = points->x[rank];
        doubles added = count_lanes + (1 - count_lanes) * x;
        count_and_sum below = {0};
        for (int level = 0; level < depth; level++) {
            size_t child = rank % CHILDREN;
            rank >>= DIGIT_BITS;
            double *node = levels[level] + rank * NODE;
            below += *(count_and_sum *)(node + 2 * child);
            for (int lane = 0; lane < NODE; lane += DOUBLE_LANES) {
                *(doubles *)(node + lane) += *(const doubles *)(RIGHT_OF[child] + lane) * added;
            }
        }
        total += points->y[at] * (x * (2 * below[0] - at) + earlier - 2 * below[1]);
        earlier += x;
    }
    return total;
}
