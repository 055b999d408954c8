/* Affinity (Aggarwal, Procopiuc and Yu 2002): the mean, over a column of one row and a column of
 * the other, of the two columns' Jaccard similarity. As in R's arules, a column's similarity to
 * itself counts as 0. */
#include "similarity/index.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "base/sort.h"

/* The cache holds this many similarities for each entry of the matrix, up to 200 MB. */
enum { CACHED_TO_AN_ENTRY = 64, MOST_CACHED = 1 << 24 };

/* A column's similarities to the columns that share a row with it. */
typedef struct related {
    int32_t count;
    int32_t *column; /* NULL for a column that is not cached */
    double *jaccard;
} related;

/* The columns that cost most to relate; the others are related again for each query. */
typedef struct affinities {
    related *cached;
} affinities;

typedef struct affinity_work {
    int32_t *together; /* by column; zero between uses */
    related computed;
    double *sums;     /* by column: the sum of its similarities to the query's columns */
    int32_t *nonzero; /* the columns that have a sum */
    int32_t nonzero_count;
} affinity_work;

static void relate(const search *index, int32_t column, int32_t *together, related *found) {
    sparse_row posting = row_of(&index->postings, column);
    int32_t count = 0;
    for (int32_t at = 0; at < posting.count; at++) {
        sparse_row row = row_of(&index->rows, posting.index[at]);
        for (int32_t entry = 0; entry < row.count; entry++) {
            if (together[row.index[entry]]++ == 0) {
                found->column[count++] = row.index[entry];
            }
        }
    }
    for (int32_t at = 0; at < count; at++) {
        int32_t other = found->column[at];
        double either = (double)posting.count + row_of(&index->postings, other).count;
        found->jaccard[at] = other == column ? 0 : together[other] / (either - together[other]);
        together[other] = 0;
    }
    found->count = count;
}

static thaw_status begin_caching(void *shared, worker *self) {
    const search *index = shared;
    int32_t *together = NULL;
    ALLOCATE(self->context, &self->memory, together, index->rows.columns);
    self->local = together;
    return THAW_OK;
}

static thaw_status cache_range(void *shared, worker *self, int64_t first, int64_t end) {
    const search *index = shared;
    for (int32_t column = (int32_t)first; column < end; column++) {
        if (index->affinities->cached[column].column) {
            relate(index, column, self->local, &index->affinities->cached[column]);
        }
    }
    return THAW_OK;
}

/* The entries of the rows that have this column. */
static uint64_t cost_of_relating(const search *index, int32_t column) {
    sparse_row posting = row_of(&index->postings, column);
    uint64_t cost = 0;
    for (int32_t at = 0; at < posting.count; at++) {
        cost += (uint64_t)row_of(&index->rows, posting.index[at]).count;
    }
    return cost;
}

static thaw_status open_affinities(thaw_context *context, arena *memory, search *index) {
    SCRATCH(scratch);
    int32_t columns = index->rows.columns;
    keyed *costs = NULL;
    ALLOCATE(context, &scratch, costs, 2 * (int64_t)columns);
    for (int32_t column = 0; column < columns; column++) {
        costs[column] = (keyed){cost_of_relating(index, column), column};
    }
    sort_keyed(costs, costs + columns, columns);
    int64_t room = MIN(CACHED_TO_AN_ENTRY * sparse_count(&index->rows), MOST_CACHED);
    related cache = {0};
    ALLOCATE(context, memory, cache.column, room);
    ALLOCATE(context, memory, cache.jaccard, room);
    ALLOCATE(context, memory, index->affinities, 1);
    ALLOCATE(context, memory, index->affinities->cached, columns);
    int64_t used = 0;
    for (int32_t at = columns - 1; at >= 0; at--) {
        int64_t size = MIN((int64_t)costs[at].key, columns);
        if (used + size <= room) {
            index->affinities->cached[costs[at].index] =
                (related){.column = cache.column + used, .jaccard = cache.jaccard + used};
            used += size;
        }
    }
    return parallel_run(context, &(parallel_loop){.stage = "relating entries",
                                                  .count = columns,
                                                  .grain = 64,
                                                  .shared = index,
                                                  .begin = begin_caching,
                                                  .body = cache_range});
}

static thaw_status open_affinity_searcher(thaw_context *context, arena *memory, searcher *self) {
    int32_t columns = self->index->rows.columns;
    ALLOCATE(context, memory, self->affinity, 1);
    ALLOCATE(context, memory, self->affinity->together, columns);
    ALLOCATE(context, memory, self->affinity->computed.column, columns);
    ALLOCATE(context, memory, self->affinity->computed.jaccard, columns);
    ALLOCATE(context, memory, self->affinity->sums, columns);
    ALLOCATE(context, memory, self->affinity->nonzero, columns);
    return THAW_OK;
}

static void sum_affinities(searcher *self) {
    affinity_work *work = self->affinity;
    while (work->nonzero_count > 0) {
        work->sums[work->nonzero[--work->nonzero_count]] = 0;
    }
    for (int32_t entry = 0; entry < self->query.count; entry++) {
        related near = self->index->affinities->cached[self->query.index[entry]];
        if (!near.column) {
            near = work->computed;
            relate(self->index, self->query.index[entry], work->together, &near);
        }
        for (int32_t at = 0; at < near.count; at++) {
            if (work->sums[near.column[at]] == 0 && near.jaccard[at] > 0) {
                work->nonzero[work->nonzero_count++] = near.column[at];
            }
            work->sums[near.column[at]] += near.jaccard[at];
        }
    }
}

static scored compare_affinity(searcher *self, int32_t partner) {
    sparse_row row = row_of(&self->index->rows, partner);
    double sum = 0;
    for (int32_t at = 0; at < row.count; at++) {
        sum += self->affinity->sums[row.index[at]];
    }
    return candidate(partner, sum / ((double)self->query.count * row.count),
                     overlap_with(self, partner));
}

static void sweep_affinity(searcher *self, int32_t limit) {
    bool needs_overlap = self->index->options.min_overlap > 0;
    if (needs_overlap) {
        find_overlaps(self, limit);
    } else {
        self->found = limit;
    }
    for (int32_t at = 0; at < self->found; at++) {
        int32_t partner = needs_overlap ? self->candidates[at].index : at;
        self->candidates[at] = compare_affinity(self, partner);
    }
}

const family affinity_family = {.open = open_affinities,
                                .open_searcher = open_affinity_searcher,
                                .load = sum_affinities,
                                .sweep = sweep_affinity,
                                .pair = compare_affinity};
