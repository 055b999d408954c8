/* Counting the entries that rows share with the query. */
#include "similarity/index.h"

#include <string.h>

int32_t overlap_with(const searcher *self, int32_t partner) {
    sparse_row row = row_of(&self->index->rows, partner);
    int32_t overlap = 0;
    for (int32_t at = 0; at < row.count; at++) {
        overlap += self->slot[row.index[at]] != 0;
    }
    return overlap;
}

double mean_overlap(const searcher *self) {
    const sparse *postings = &self->index->postings;
    int64_t shared = 0;
    for (int32_t at = 0; at < self->query.count; at++) {
        shared += row_of(postings, self->query.index[at]).count;
    }
    return shared > 0 ? (double)shared / postings->columns : 0;
}

/* Where many rows share an entry, looking at all of them is cheaper than listing those. */
static int32_t count_and_scan(searcher *self, int32_t limit) {
    int32_t *counts = self->counts;
    for (int32_t entry = 0; entry < self->query.count; entry++) {
        sparse_row posting = row_of(&self->index->postings, self->query.index[entry]);
        tally_below(posting.index, posting.count, limit, counts, 0);
    }
    int32_t least = self->index->least_overlap;
    int32_t found = 0;
    for (int32_t row = 0; row < limit; row++) {
        self->candidates[found] = candidate(row, 0, counts[row]);
        found += counts[row] >= least;
    }
    memset(counts, 0, (size_t)limit * sizeof *counts);
    return found;
}

static int32_t count_and_list(searcher *self, int32_t limit) {
    int32_t *counts = self->counts;
    scored *listed = self->candidates;
    int32_t touched = 0;
    for (int32_t entry = 0; entry < self->query.count; entry++) {
        sparse_row posting = row_of(&self->index->postings, self->query.index[entry]);
        for (int32_t at = 0; at < posting.count && posting.index[at] < limit; at++) {
            int32_t row = posting.index[at];
            listed[touched].index = row;
            touched += counts[row]++ == 0;
        }
    }
    int32_t least = self->index->least_overlap;
    int32_t found = 0;
    for (int32_t at = 0; at < touched; at++) {
        int32_t row = listed[at].index;
        int32_t overlap = counts[row];
        counts[row] = 0;
        listed[found] = candidate(row, 0, overlap);
        found += overlap >= least;
    }
    return found;
}

void find_overlaps(searcher *self, int32_t limit) {
    self->found =
        mean_overlap(self) > 0.5 ? count_and_scan(self, limit) : count_and_list(self, limit);
}
