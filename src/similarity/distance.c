/* The distance measures: the choice of path, and the exact path that any pair can take. */
#include "similarity/distance.h"

#include "base/numbers.h"
#include "base/sort.h"

enum { WORD_BITS = 64 };

/* Lists where the partner has the query's columns, and returns how many it has. */
static int32_t scan_for_shared(const int32_t *slot, prepared_row partner, int32_t *theirs) {
    int32_t count = 0;
    int32_t at = 0;
    for (; at + BATCH <= partner.count; at += BATCH) {
        bool is_shared[BATCH];
        for (int step = 0; step < BATCH; step++) {
            is_shared[step] = slot[partner.index[at + step]] != 0;
        }
        for (int step = 0; step < BATCH; step++) {
            theirs[count] = at + step;
            count += is_shared[step];
        }
    }
    for (; at < partner.count; at++) {
        theirs[count] = at;
        count += slot[partner.index[at]] != 0;
    }
    return count;
}

/* Lists the shared entries in the partner's order, which is that of y. */
static int32_t list_shared(const searcher *self, int32_t position, prepared_row partner) {
    enum { SCANNED_TO_A_LOOK_UP = 32 };
    int32_t *theirs = self->distance->theirs;
    bool is_far_longer = partner.count / SCANNED_TO_A_LOOK_UP > self->query.count;
    int32_t count =
        is_far_longer && self->index->ceilings && !is_omitted(self->index, partner.whole)
            ? look_up_shared(self, position, theirs)
            : scan_for_shared(self->slot, partner, theirs);
    for (int32_t at = 0; at < count; at++) {
        __builtin_prefetch(partner.value + theirs[at]);
        self->distance->mine[at] = self->slot[partner.index[theirs[at]]] - 1;
    }
    return count;
}

/* Both rows are sorted already, so a bit set orders the overlap by x without a comparison. */
static void gather_points(searcher *self, int32_t position, prepared_row partner) {
    distance_work *work = self->distance;
    ranked_points *points = &work->set.points;
    int32_t count = list_shared(self, position, partner);
    for (int32_t at = 0; at < count; at++) {
        uint32_t entry = (uint32_t)work->mine[at];
        work->is_shared[entry / WORD_BITS] |= (uint64_t)1 << entry % WORD_BITS;
    }
    int32_t rank = 0;
    for (int32_t word = 0; rank < count; word++) {
        for (uint64_t bits = work->is_shared[word]; bits; bits &= bits - 1) {
            int32_t entry = word * WORD_BITS + __builtin_ctzll(bits);
            points->x[rank] = self->query.value[entry];
            work->rank_of[entry] = rank++;
        }
        work->is_shared[word] = 0;
    }
    for (int32_t at = 0; at < count; at++) {
        points->rank[at] = work->rank_of[work->mine[at]];
        points->y[at] = partner.value[work->theirs[at]];
    }
    points->count = count;
}

static scored compare_exactly(searcher *self, int32_t partner) {
    const search *index = self->index;
    prepared_row row = prepared_at(index, partner);
    point_set *set = &self->distance->set;
    gather_points(self, partner, row);
    int32_t overlap = set->points.count;
    if (is_filled(index)) {
        return candidate(partner, filled_statistic(self, row), overlap);
    }
    bool is_defined = overlap >= fewest_points(index->rule);
    return candidate(partner, is_defined ? points_statistic(set, index->rule) : NAN, overlap);
}

scored compare_with(searcher *self, scored partner) {
    if (self->query.whole->is_flat && summary_at(self->index, partner.index)->is_flat) {
        partner.score = (float)flat_statistic(self, partner.index, partner.note);
        return partner;
    }
    return compare_exactly(self, partner.index);
}

/* On large sparse data the partners are scattered, and waiting for them costs more than they do. */
__attribute__((always_inline)) static inline void prefetch_partner(const search *index,
                                                                   int32_t partner) {
    prepared_row row = prepared_at(index, partner);
    __builtin_prefetch(row.index);
    __builtin_prefetch(row.value);
    if (row.reach) {
        __builtin_prefetch(row.reach);
        __builtin_prefetch(row.whole);
    }
}

static void sweep_exactly(searcher *self, int32_t limit) {
    enum { AHEAD = 12 };
    bool can_prune = self->index->ceilings && self->index->options.wants_positive;
    (can_prune ? find_ceilings : find_overlaps)(self, limit);
    for (int32_t at = 0; at < self->found; at++) {
        if (at + AHEAD < self->found) {
            prefetch_partner(self->index, self->candidates[at + AHEAD].index);
        }
        self->candidates[at] = compare_with(self, self->candidates[at]);
    }
}

/* Takes the candidates from the results of a path that works in blocks. */
static void collect_blocks(searcher *self, int32_t limit) {
    const block_results *results = self->distance->results;
    if (is_filled(self->index)) {
        find_overlaps(self, limit); /* the lanes cannot tell a filled gap from an entry */
    } else {
        int32_t least = self->index->least_overlap;
        int32_t found = 0;
        for (uint32_t row = 0; row < (uint32_t)limit; row++) {
            int32_t overlap = results[row / BLOCK_ROWS].overlap[row % BLOCK_ROWS];
            self->candidates[found] = candidate((int32_t)row, 0, overlap);
            found += overlap >= least;
        }
        self->found = found;
    }
    for (int32_t at = 0; at < self->found; at++) {
        scored *next = &self->candidates[at];
        uint32_t row = (uint32_t)next->index;
        next->score = results[row / BLOCK_ROWS].similarity[row % BLOCK_ROWS];
        if (isnan(next->score)) {
            *next = compare_exactly(self, next->index);
        }
    }
}

static double exact_cost(const search *index, double overlap) {
    /* Where the mean overlap is small, few rows reach the least. */
    double share = MIN(overlap / index->least_overlap, 1);
    double mean_length = (double)sparse_count(&index->rows) / index->rows.rows;
    return overlap + share * share * (100 + mean_length) + share * 12 * overlap;
}

static void sweep_distances(searcher *self, int32_t limit) {
    const search *index = self->index;
    if (self->query.count < index->least_overlap || limit == 0 ||
        index->rows.columns < fewest_points(index->rule)) {
        return;
    }
    int32_t blocks = (int32_t)divide_up(limit, BLOCK_ROWS);
    double overlap = mean_overlap(self);
    double exact = exact_cost(index, overlap);
    if (tables_cost(self, overlap) < exact) {
        compare_by_tables(self, blocks);
        collect_blocks(self, limit);
    } else if (lanes_cost(self) < exact) {
        compare_by_lanes(self, blocks);
        collect_blocks(self, limit);
    } else if (uses_ceilings(index, self->wanted)) {
        sweep_under_ceilings(self, limit);
    } else {
        sweep_exactly(self, limit);
    }
}

static thaw_status open_distances(thaw_context *context, arena *memory, search *index) {
    TRY(ceilings_open(context, memory, index));
    TRY(tables_open(context, memory, index));
    return index->suits_lanes && !index->levels ? lanes_open(context, memory, index) : THAW_OK;
}

static thaw_status store_distances(store file, search *index) {
    TRY(ceilings_store(store_part(file, "ceilings"), index));
    TRY(tables_store(store_part(file, "tables"), index));
    return lanes_store(store_part(file, "lanes"), index);
}

static thaw_status open_distance_searcher(thaw_context *context, arena *memory, searcher *self) {
    const search *index = self->index;
    int64_t columns = index->rows.columns;
    ALLOCATE(context, memory, self->sorting, 2 * columns);
    ALLOCATE(context, memory, self->distance, 1);
    distance_work *work = self->distance;
    ALLOCATE(context, memory, work->mine, index->longest);
    ALLOCATE(context, memory, work->theirs, index->longest);
    ALLOCATE(context, memory, work->is_shared, divide_up(columns, WORD_BITS));
    ALLOCATE(context, memory, work->rank_of, columns);
    ALLOCATE(context, memory, work->results, divide_up(index->rows.rows, BLOCK_ROWS));
    if (index->ceilings) {
        TRY(ceilings_open_searcher(context, memory, self));
    }
    if (index->levels) {
        TRY(tables_open_searcher(context, memory, self));
    }
    return points_open(context, memory, index->kernels, index->longest, &work->set);
}

const family distance_family = {.open = open_distances,
                                .store = store_distances,
                                .open_searcher = open_distance_searcher,
                                .sweep = sweep_distances,
                                .pair = compare_exactly,
                                .counted = flat_statistic,
                                .apart = filled_apart};
