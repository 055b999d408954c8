/* Counting the entries that rows share with the query. */
#include "similarity/index.h"

#include <string.h>

enum { COUNTED_PAIRS = 4096, PLACES_TO_A_LENGTH = 37 };

/* A similarity that was worked out lately. Most candidates repeat the counts of an earlier one. */
typedef struct counted_pair {
    int32_t query_length;
    int32_t partner_length;
    int32_t overlap;
    float similarity;
} counted_pair;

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
        prefetch_words(self->index->postings.index + posting_ahead(self, entry));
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
        prefetch_words(self->index->postings.index + posting_ahead(self, entry));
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

bool is_matter_of_counts(const searcher *self) {
    prepared_row query = self->query;
    return self->counted && (!reads_values(self->index) ||
                             (query.count > 0 && query.whole->is_flat && query.value[0] == 1));
}

thaw_status counted_open(thaw_context *context, arena *memory, searcher *self) {
    const search *index = self->index;
    if (index->is_pattern && index->family->counted && index->options.measure != MEASURE_KARYPIS) {
        ALLOCATE(context, memory, self->counted, COUNTED_PAIRS);
    }
    return THAW_OK;
}

void sweep_by_counts(searcher *self, int32_t limit) {
    const search *index = self->index;
    int32_t own = self->query.count;
    find_overlaps(self, limit);
    for (scored *next = self->candidates; next < self->candidates + self->found; next++) {
        int32_t length = row_of(&index->rows, next->index).count;
        uint32_t place = (uint32_t)length * PLACES_TO_A_LENGTH + (uint32_t)next->note;
        counted_pair *known = &self->counted[place % COUNTED_PAIRS];
        if (known->query_length != own || known->partner_length != length ||
            known->overlap != next->note) {
            double similarity = index->family->counted(self, next->index, next->note);
            *known = (counted_pair){own, length, next->note, (float)similarity};
        }
        next->score = known->similarity;
    }
}
