/* The distance measures of rows whose gaps are filled with 0.
 *
 * |s - t| = |s| + |t| - 2 k(s, t), where k is min(|s|, |t|) for equal signs and otherwise 0.
 * Centring removes the terms in s or t alone, so -2k can stand for the distance, and k is 0 at
 * every gap. An entry's "reach" is its row sum of k. */
#include "similarity/distance.h"

#include "base/numbers.h"

/* The value of that rank among the row's entries and its gaps. */
static double filled_value(prepared_row row, int32_t gaps, int32_t rank) {
    if (rank < row.count && row.value[rank] < 0) {
        return row.value[rank];
    }
    return rank >= gaps ? MAX(row.value[rank - gaps], 0) : 0;
}

/* Sets the reach of the entries on one side of 0, and returns their sum of k^2. */
static double reach_one_side(prepared_row row, double sign, double out) {
    int32_t step = sign > 0 ? 1 : -1;
    int32_t last = sign > 0 ? row.count - 1 : 0;
    double nearer = 0;
    double cells = 0;
    for (int32_t further = row.count - 1; further >= 0; further--) {
        int32_t at = last - step * further;
        double size = sign * pulled_in(row.whole, row.value[at]);
        if (size > 0) {
            row.reach[at] = nearer + size * (further + 1 - out);
            cells += size * size * (2.0 * further + 1 - out);
            nearer += size;
        }
    }
    return cells;
}

void measure_reach(const search *index, prepared_row row) {
    int32_t columns = index->rows.columns;
    int32_t out = left_out(index->rule);
    if (columns < fewest_points(index->rule)) {
        return;
    }
    summary *whole = row.whole;
    whole->low = filled_value(row, columns - row.count, out);
    whole->high = filled_value(row, columns - row.count, columns - 1 - out);
    for (int32_t at = 0; at < row.count; at++) {
        row.reach[at] = 0;
    }
    double cells = reach_one_side(row, 1, out) + reach_one_side(row, -1, out);
    double rows = 0;
    for (int32_t at = 0; at < row.count; at++) {
        whole->total_reach += row.reach[at];
        rows += row.reach[at] * row.reach[at];
    }
    whole->variance = 4 * CENTRED_PRODUCT((double)columns, out, cells, rows,
                                          whole->total_reach * whole->total_reach);
}

static double statistic_in(const search *index, const summary *a, const summary *b,
                           shared_sums shared) {
    return statistic_from(index->rule, index->rows.columns, a, b, shared);
}

static double sum_k_products(point_set *set, distance_rule rule) {
    const ranked_points *points = &set->points;
    if (points->count == 1) { /* most pairs, on sparse data */
        return (1 - left_out(rule)) * fabs(points->x[0] * points->y[0]);
    }
    double distances = sum_distance_products(set);
    point_sums sizes = {0};
    double mixed = 0;
    for (int32_t at = 0; at < points->count; at++) {
        double x = fabs(points->x[points->rank[at]]);
        double y = fabs(points->y[at]);
        add_to_sums(&sizes, x, y);
        mixed += x * set->y_rows[at] + y * set->x_rows[points->rank[at]];
    }
    return k_products(rule, points->count, distances, sizes, mixed);
}

/* A row without reaches is flat, so they would all be equal. */
static double reach_at(prepared_row row, int32_t at) {
    return row.reach ? row.reach[at] : row.whole->total_reach / row.count;
}

double filled_statistic(searcher *self, prepared_row partner) {
    distance_work *work = self->distance;
    ranked_points *points = &work->set.points;
    shared_sums shared = {0};
    for (int32_t at = 0; at < points->count; at++) {
        double *x = &points->x[points->rank[at]];
        double *y = &points->y[at];
        shared.values += *x * *y;
        shared.rows += reach_at(self->query, work->mine[at]) * reach_at(partner, work->theirs[at]);
        *x = pulled_in(self->query.whole, *x);
        *y = pulled_in(partner.whole, *y);
    }
    shared.cells = sum_k_products(&work->set, self->index->rule);
    return statistic_in(self->index, self->query.whole, partner.whole, shared);
}

double flat_statistic(const searcher *self, int32_t partner, int32_t overlap) {
    const summary *a = self->query.whole;
    const summary *b = summary_at(self->index, partner);
    return statistic_in(self->index, a, b, flat_sums(self->index->rule, a, b, overlap));
}

double filled_apart(const search *index, const summary *a, const summary *b) {
    return statistic_in(index, a, b, (shared_sums){0});
}
