/* The distance statistics of a short query and one partner in each vector lane.
 *
 * |s - t| = s + t - 2 min(s, t), and a gap is 0, so the quadratic part is one minimum and two
 * additions for each pair of entries: no mask, and exact in integers. As x ascends, the sum over
 * j < i of (x_i - x_j) b_ij weighs each x_i by b's sum over earlier entries less that over later
 * ones. Only the final sums of products, which are linear in number, are in floats. */
#include "kernel/block.h"

/* Entries held in registers while the earlier ones stream past. */
enum { GROUP = 6 };

/* Floats are summed in runs of this many, or a large early term would swallow the small ones. */
enum { RUN = 16 };

typedef struct lane_entries {
    integers y[LANE_ENTRIES];
    integers earlier[LANE_ENTRIES]; /* the sum of min(y_i, y_j) over j < i */
    integers later[LANE_ENTRIES];   /* and over j > i */
    /* Over the overlap. */
    integers count;
    integers x_total;
    integers y_total;
    integers x_mean;
    integers y_mean;
} lane_entries;

static integers rounded_mean(integers total, integers count) {
    return __builtin_convertvector(TO_FLOATS(total) / TO_FLOATS(count - (count == 0)) + 0.5F,
                                   integers);
}

static void gather(const lane_rows *rows, const int32_t *panel, lane_entries *all) {
    integers count = {0};
    integers x_total = {0};
    integers y_total = {0};
    for (int32_t at = 0; at < rows->count; at++) {
        integers y = *(const integers *)(panel + (int64_t)rows->column[at] * BLOCK_ROWS);
        integers is_shared = y > 0;
        all->y[at] = y;
        count -= is_shared;
        x_total += is_shared & rows->x[at];
        y_total += y;
    }
    all->count = count;
    all->x_total = x_total;
    all->y_total = y_total;
    all->x_mean = rounded_mean(x_total, count);
    all->y_mean = rounded_mean(y_total, count);
}

/* Pairs `size` entries, from `first`, with each other and with all before them. */
__attribute__((always_inline)) static inline void add_group(lane_entries *all, int first,
                                                            int size) {
    integers y[GROUP];
    integers earlier[GROUP] = {0};
    for (int i = 0; i < size; i++) {
        y[i] = all->y[first + i];
    }
    for (int j = 0; j < first; j++) {
        integers other = all->y[j];
        integers later = all->later[j];
        for (int i = 0; i < size; i++) {
            integers least = lesser(y[i], other);
            earlier[i] += least;
            later += least;
        }
        all->later[j] = later;
    }
#pragma GCC unroll 8
    for (int j = 0; j < size; j++) {
        integers later = {0};
#pragma GCC unroll 8
        for (int i = j + 1; i < size; i++) {
            integers least = lesser(y[i], y[j]);
            earlier[i] += least;
            later += least;
        }
        all->earlier[first + j] = earlier[j];
        all->later[first + j] = later;
    }
}

static void sum_minimums(lane_entries *all, int count) {
    int first = 0;
    for (; first < count % GROUP; first++) {
        add_group(all, first, 1);
    }
    for (; first < count; first += GROUP) {
        add_group(all, first, GROUP);
    }
}

/* Sums over the overlap, with x and y centred. A and B are the row sums of the distances, and
 * HALF_CELLS is the sum over j < i of a_ij b_ij. */
enum { XX, YY, XY, A, B, AA, BB, AB, HALF_CELLS, SUMS };

typedef struct lane_sums {
    floats of[SUMS];
} lane_sums;

/* Where a walk up x stands: each is over the shared entries from here on, less those before. */
typedef struct balances {
    integers count;
    integers x;
    integers y;
} balances;

static inline lane_sums sum_run(const lane_rows *rows, const lane_entries *all, int32_t first,
                                balances *balance) {
    lane_sums sums = {0};
    for (int32_t at = first; at < first + RUN && at < rows->count; at++) {
        integers y = all->y[at];
        integers is_shared = y > 0;
        integers x = is_shared & rows->x[at];
        integers minimums = all->earlier[at] + all->later[at];
        floats a = TO_FLOATS(is_shared & (balance->x - balance->count * x));
        floats b = TO_FLOATS(is_shared & ((all->count - 2) * y + (all->y_total - 2 * minimums)));
        balance->count += 2 * is_shared;
        balance->x -= 2 * x;
        integers earlier_less_later =
            2 * (all->later[at] - all->earlier[at]) - (balance->count * y + balance->y);
        balance->y -= 2 * y;
        floats x_centred = TO_FLOATS(is_shared & (x - all->x_mean));
        floats y_centred = TO_FLOATS(is_shared & (y - all->y_mean));
        sums.of[XX] += x_centred * x_centred;
        sums.of[YY] += y_centred * y_centred;
        sums.of[XY] += x_centred * y_centred;
        sums.of[A] += a;
        sums.of[B] += b;
        sums.of[AA] += a * a;
        sums.of[BB] += b * b;
        sums.of[AB] += a * b;
        sums.of[HALF_CELLS] += x_centred * TO_FLOATS(earlier_less_later);
    }
    return sums;
}

static lane_sums sum_products(const lane_rows *rows, const lane_entries *all) {
    lane_sums sums = {0};
    balances balance = {.count = all->count, .x = all->x_total, .y = all->y_total};
    for (int32_t first = 0; first < rows->count; first += RUN) {
        lane_sums run = sum_run(rows, all, first, &balance);
        for (int sum = 0; sum < SUMS; sum++) {
            sums.of[sum] += run.of[sum];
        }
    }
    return sums;
}

static void centre_sums(distance_rule rule, integers count, const lane_sums *sums, int first,
                        block_sums *centred) {
    double out = left_out(rule);
    for (int lane = 0; lane < LANES; lane++) {
        double n = count[lane];
        double a = sums->of[A][lane];
        double b = sums->of[B][lane];
        centred->count[first + lane] = n;
        centred->xy[first + lane] =
            CENTRED_PRODUCT(n, out, 2.0 * sums->of[HALF_CELLS][lane], sums->of[AB][lane], a * b);
        centred->xx[first + lane] =
            CENTRED_PRODUCT(n, out, 2 * n * sums->of[XX][lane], sums->of[AA][lane], a * a);
        centred->yy[first + lane] =
            CENTRED_PRODUCT(n, out, 2 * n * sums->of[YY][lane], sums->of[BB][lane], b * b);
        centred->covariance[first + lane] = sums->of[XY][lane];
        centred->variances[first + lane] = (double)sums->of[XX][lane] * sums->of[YY][lane];
    }
}

/* Whether a distance variance stands clear of both the rounding to integers, which is relative to
 * the row's range, and that of the floats, which is relative to the squares. */
static inline int is_clear(double variance, double n, double squares) {
    const double least_spread = LANE_TOP / 128.0;
    return (variance > n * n * least_spread * least_spread) & (variance > n * squares / 16);
}

/* Spoils the sums, and so the statistic, of partners that floats cannot settle. */
static void mark_doubts(distance_rule rule, const lane_sums *sums, int first, block_sums *centred) {
    /* A square root magnifies errors near 0. */
    double least_ratio = rule.is_biased ? 1e-5 : -1;
    double least_correlation = rule.is_signed ? 1e-8 : -1;
    for (int lane = 0; lane < LANES; lane++) {
        int at = first + lane;
        bool is_settled =
            is_clear(centred->xx[at], centred->count[at], sums->of[XX][lane]) &
            is_clear(centred->yy[at], centred->count[at], sums->of[YY][lane]) &
            (centred->xy[at] * centred->xy[at] > least_ratio * centred->xx[at] * centred->yy[at]) &
            (centred->covariance[at] * centred->covariance[at] >
             least_correlation * centred->variances[at]);
        double spoiler = is_settled ? 0 : NAN;
        centred->xy[at] += spoiler;
        centred->xx[at] += spoiler;
        centred->variances[at] += spoiler;
    }
}

void VARIANT(compare_lanes)(const lane_rows *rows, block_results *results) {
    _Alignas(64) lane_entries all;
    for (int64_t block = 0; block < rows->blocks; block++) {
        block_sums centred;
        for (int first = 0; first < BLOCK_ROWS; first += LANES) {
            gather(rows, rows->panel + block * rows->columns * BLOCK_ROWS + first, &all);
            sum_minimums(&all, rows->count);
            lane_sums sums = sum_products(rows, &all);
            centre_sums(rows->rule, all.count, &sums, first, &centred);
            mark_doubts(rows->rule, &sums, first, &centred);
            *(integers *)&results[block].overlap[first] = all.count;
        }
        finish_block(rows->rule, &centred, results[block].similarity);
    }
}
