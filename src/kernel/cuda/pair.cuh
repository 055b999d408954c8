/* The distance statistic of one pair of rows, by one warp, in double precision. The formulas are
 * those of similarity/points.c and filled.c. All of a warp's threads call each function. */
#pragma once

#include "kernel/cuda/module.cuh"
#include "kernel/device_search.h"

enum { PAIR_THREADS = PAIRS_TO_A_BLOCK * WARP };

struct overlap {
    overlap_point *points; /* ascending by y */
    int32_t count;
    int32_t levels; /* no fewer than x's distinct values */
    double reaches; /* this thread's part of the sum of their products */
};

static inline __device__ int32_t length_of(const device_search &job, int32_t row) {
    return (int32_t)(job.start[row + 1] - job.start[row]);
}

/* Where a row of `count` entries has the column, or -1. */
static inline __device__ int32_t find_entry(const entry_place *places, int32_t count,
                                            int32_t columns, int32_t column) {
    if (count == columns) {
        return places[column].at;
    }
    int32_t low = 0;
    for (int32_t size = count; size > 1; size -= size / 2) {
        low += places[low + size / 2].column <= column ? size / 2 : 0;
    }
    return places[low].column == column ? places[low].at : -1;
}

/* y comes from the shorter row, in its order of value, and x is looked up in the longer. */
static inline __device__ overlap gather(const device_search &job, int32_t longer, int32_t shorter,
                                        overlap_point *points) {
    overlap found = {points, 0, job.levels[longer], 0};
    int64_t x_start = job.start[longer];
    int32_t x_count = length_of(job, longer);
    int64_t end = job.start[shorter + 1];
    __syncwarp();
    for (int64_t first = job.start[shorter]; first < end; first += WARP) {
        int64_t at = first + lane_number();
        int32_t place =
            at < end ? find_entry(job.places + x_start, x_count, job.columns, job.index[at]) : -1;
        unsigned sharing = __ballot_sync(WHOLE_WARP, place >= 0);
        if (place >= 0) {
            overlap_point *added = points + found.count + lanes_before(sharing);
            added->x = job.value[x_start + place];
            added->y = job.value[at];
            found.reaches += job.reach ? job.reach[x_start + place] * job.reach[at] : 0;
        }
        found.count += __popc(sharing);
    }
    __syncwarp();
    return found;
}

/* Sets `x_row` and `earlier`, in O(count^2). */
static inline __device__ void sum_x_plainly(overlap set) {
    for (int32_t at = lane_number(); at < set.count; at += WARP) {
        double x = set.points[at].x;
        double total = 0;
        double earlier = 0;
#pragma unroll 4
        for (int32_t other = 0; other < set.count; other++) {
            earlier = other == at ? total : earlier;
            total += fabs(x - set.points[other].x);
        }
        set.points[at].x_row = total;
        set.points[at].earlier = earlier;
    }
}

/* Moves `level` up to the next x, and returns how many points have that, or 0 after the last. */
static inline __device__ int32_t next_level(overlap set, double *level) {
    double least = INFINITY;
    int32_t count = 0;
    for (int32_t at = lane_number(); at < set.count; at += WARP) {
        double x = set.points[at].x;
        if (x > *level && x <= least) {
            count = x < least ? 1 : count + 1;
            least = x;
        }
    }
    *level = warp_least(least);
    return warp_sum(least == *level ? count : 0);
}

/* The same as sum_x_plainly, in O(count x levels). */
static inline __device__ void sum_x_by_levels(overlap set) {
    for (int32_t at = lane_number(); at < set.count; at += WARP) {
        set.points[at].x_row = 0;
        set.points[at].earlier = 0;
    }
    double level = -INFINITY;
    for (int32_t total = next_level(set, &level); total > 0; total = next_level(set, &level)) {
        int32_t passed = 0;
        for (int32_t first = 0; first < set.count; first += WARP) {
            overlap_point *own =
                first + lane_number() < set.count ? set.points + first + lane_number() : NULL;
            unsigned level_lanes = __ballot_sync(WHOLE_WARP, own && own->x == level);
            if (own) {
                own->x_row += total * fabs(own->x - level);
                own->earlier += (passed + lanes_before(level_lanes)) * fabs(own->x - level);
            }
            passed += __popc(level_lanes);
        }
    }
}

/* Sets `y_row`, from running sums. */
static inline __device__ void sum_y(overlap set) {
    double total = 0;
    for (int32_t at = lane_number(); at < set.count; at += WARP) {
        total += set.points[at].y;
    }
    double balance = warp_sum(total);
    for (int32_t first = 0; first < set.count; first += WARP) {
        int32_t at = first + lane_number();
        double y = at < set.count ? set.points[at].y : 0;
        double running = warp_running_sum(y);
        if (at < set.count) {
            set.points[at].y_row = balance - 2 * (running - y) + (2.0 * at - set.count) * y;
        }
        balance -= 2 * __shfl_sync(WHOLE_WARP, running, WARP - 1);
    }
}

/* Sets the row sums, each in the thread that has its point. Returns the sum of a_ij b_ij. */
static inline __device__ double sum_distances(overlap set) {
    const int cost_of_a_level = 6; /* in points */
    __syncwarp();
    if (set.levels < set.count / cost_of_a_level) {
        sum_x_by_levels(set);
    } else {
        sum_x_plainly(set);
    }
    sum_y(set);
    double cells = 0;
    for (int32_t at = lane_number(); at < set.count; at += WARP) {
        cells += set.points[at].y * (2 * set.points[at].earlier - set.points[at].x_row);
    }
    return 2 * warp_sum(cells);
}

/* The least of sign x the points' x, or the second least if `out` is 1. */
static inline __device__ double extreme_x(overlap set, double sign, int out) {
    double least = INFINITY;
    double second = INFINITY;
    for (int32_t at = lane_number(); at < set.count; at += WARP) {
        double x = sign * set.points[at].x;
        second = fmin(second, fmax(least, x));
        least = fmin(least, x);
    }
    double all = warp_least(least);
    unsigned holders = __ballot_sync(WHOLE_WARP, least == all);
    return warp_least(out && least == all && lanes_before(holders) == 0 ? second : least);
}

static inline __device__ point_sums warp_sums(point_sums own) {
    return {warp_sum(own.x), warp_sum(own.y), warp_sum(own.xx), warp_sum(own.yy), warp_sum(own.xy)};
}

/* Values are measured from one of their own, so stars stay exact and an offset drops out. */
static inline __device__ double pairwise_statistic(overlap set, distance_rule rule) {
    double n = set.count;
    int out = left_out(rule);
    double y_low = set.points[out].y;
    double y_high = set.points[set.count - 1 - out].y;
    double x_low = extreme_x(set, 1, out);
    double x_high = -extreme_x(set, -1, out);
    point_sums raw = {};
    point_sums values = {};
    point_sums rows = {};
    __syncwarp();
    for (int32_t at = lane_number(); at < set.count; at += WARP) {
        overlap_point *own = set.points + at;
        add_to_sums(&raw, own->x - x_low, own->y - y_low);
        own->x = CLAMP(own->x, x_low, x_high) - x_low;
        own->y = CLAMP(own->y, y_low, y_high) - y_low;
        add_to_sums(&values, own->x, own->y);
    }
    raw = rule.is_signed ? warp_sums(raw) : raw;
    values = warp_sums(values);
    double cells = sum_distances(set);
    for (int32_t at = lane_number(); at < set.count; at += WARP) {
        add_to_sums(&rows, set.points[at].x_row, set.points[at].y_row);
    }
    rows = warp_sums(rows);
    return statistic_of_products(rule, n, cells, raw, values, rows);
}

static inline __device__ double filled_statistic(const device_search &job, overlap set,
                                                 const summary *of_x, const summary *of_y) {
    double values = 0;
    for (int32_t at = lane_number(); at < set.count; at += WARP) {
        overlap_point *own = set.points + at;
        values += own->x * own->y;
        own->x = pulled_in(of_x, own->x);
        own->y = pulled_in(of_y, own->y);
    }
    double distances = sum_distances(set);
    point_sums sizes = {};
    double mixed = 0;
    for (int32_t at = lane_number(); at < set.count; at += WARP) {
        overlap_point own = set.points[at];
        add_to_sums(&sizes, fabs(own.x), fabs(own.y));
        mixed += fabs(own.x) * own.y_row + fabs(own.y) * own.x_row;
    }
    double cells = k_products(job.rule, set.count, distances, warp_sums(sizes), warp_sum(mixed));
    return statistic_from(job.rule, job.columns, of_x, of_y,
                          {cells, warp_sum(set.reaches), warp_sum(values)});
}

/* The similarity, not yet shrunk, with the overlap. */
static inline __device__ scored compare_pair(const device_search &job, int32_t query,
                                             int32_t partner) {
    __shared__ overlap_point near[PAIRS_TO_A_BLOCK][SHARED_POINTS];
    bool is_query_shorter = length_of(job, query) < length_of(job, partner);
    int32_t shorter = is_query_shorter ? query : partner;
    int32_t longer = is_query_shorter ? partner : query;
    overlap set = gather(job, longer, shorter,
                         length_of(job, shorter) > SHARED_POINTS
                             ? job.points + warp_number() * job.point_count
                             : near[threadIdx.x / WARP]);
    double similarity = NAN;
    if (set.count >= job.least_overlap) {
        similarity = job.is_filled ? filled_statistic(job, set, job.summaries + longer,
                                                      job.summaries + shorter)
                                   : pairwise_statistic(set, job.rule);
    }
    return {(float)similarity, partner, set.count};
}

/* That lane puts its offer in the list of k, if it beats the worst there. */
static inline __device__ void offer_from(int lane, scored offer, scored *list, int32_t k) {
    __syncwarp();
    if (lane_number() == lane && is_better(offer, *list)) {
        replace_worst(list, k, offer);
    }
    __syncwarp();
}

/* For a kernel that compares pairs, which must have PAIR_THREADS to a block. */
static inline unsigned blocks_for_pairs(const device_search *job, int64_t tasks) {
    return (unsigned)MIN(divide_up(tasks, PAIRS_TO_A_BLOCK), job->blocks);
}
