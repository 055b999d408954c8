/* The neighbours of one query, whatever the measure. */
#include "similarity/choose.h"
#include "similarity/index.h"

static float least_score(const search *index) {
    return index->options.wants_positive ? 0 : -INFINITY;
}

void sweep_rows(searcher *self, int32_t limit, int32_t except, int32_t wanted) {
    const search *index = self->index;
    self->wanted = wanted;
    if (self->query.count >= index->options.min_overlap && !is_omitted(index, self->query.whole)) {
        (is_matter_of_counts(self) ? sweep_by_counts : index->family->sweep)(self, limit);
    }
    float least = least_score(index);
    int32_t kept = 0;
    for (int32_t at = 0; at < self->found; at++) {
        scored next = self->candidates[at];
        next.score = shrunk(index, next.score, next.note);
        self->candidates[kept] = next;
        kept += (next.index != except) & (next.score > least);
    }
    self->found = kept;
}

/* Most candidates are far from the list. This moves to the front those that beat a bar,
 * guessed from a sample to admit twice as many as wanted, and drops the rest if the guess held. */
static void thin_candidates(searcher *self, int32_t wanted) {
    enum { SAMPLED_BEST = 16 };
    if (wanted < SAMPLED_BEST || self->found / 4 < wanted) {
        return;
    }
    scored room[SAMPLED_BEST] = {0};
    best sample = {.entries = room, .capacity = SAMPLED_BEST};
    for (int64_t at = 0; at < self->found; at += wanted / (SAMPLED_BEST / 2)) {
        best_offer(&sample, by_original_row(self->index, self->candidates[at]));
    }
    int32_t kept = 0;
    for (int32_t at = 0; at < self->found; at++) {
        scored next = self->candidates[at];
        if (next.score >= room[0].score &&
            is_better(by_original_row(self->index, self->candidates[at]), room[0])) {
            self->candidates[at] = self->candidates[kept];
            self->candidates[kept++] = next;
        }
    }
    self->found = kept >= wanted ? kept : self->found;
}

void shortlist_candidates(searcher *self, int32_t wanted) {
    thin_candidates(self, wanted);
    for (int32_t at = 0; at < self->found; at++) {
        self->candidates[at] = by_original_row(self->index, self->candidates[at]);
    }
}

void finish_list(searcher *self, int32_t except, best *kept) {
    if (self->index->strangers) {
        best heap = {.entries = kept->entries, .capacity = kept->capacity};
        while (heap.count < kept->count) {
            best_insert(&heap, kept->entries[heap.count]);
        }
        offer_strangers(self, except, &heap);
        kept->count = heap.count;
    }
    sort_best(kept->entries, kept->count);
}

/* Returns the position of the row `except`, or -1. */
static int32_t sweep_vector(searcher *self, sparse_row query, int32_t except, int32_t wanted) {
    const search *index = self->index;
    int32_t position = except >= 0 && except < index->rows.rows ? index->position[except] : -1;
    load_vector(self, query);
    sweep_rows(self, index->rows.rows, position, wanted);
    return position;
}

void search_every(searcher *self, sparse_row query, int32_t except, float *scores) {
    sweep_vector(self, query, except, INT32_MAX);
    for (int32_t at = 0; at < self->found; at++) {
        scored next = by_original_row(self->index, self->candidates[at]);
        scores[next.index] = next.score;
    }
}

void search_nearest(searcher *self, sparse_row query, int32_t except, best *nearest) {
    int32_t position = sweep_vector(self, query, except, nearest->capacity);
    shortlist_candidates(self, nearest->capacity);
    keep_best(self->candidates, self->found, nearest);
    finish_list(self, position, nearest);
}

scored search_next_pair(searcher *self, int32_t b) {
    const search *index = self->index;
    scored pair = index->family->pair(self, index->position[b]);
    return candidate(b, shrunk(index, pair.score, pair.note), pair.note);
}

void search_some(searcher *self, sparse_row query, sparse_row rows, float *scores) {
    const search *index = self->index;
    load_vector(self, query);
    for (int32_t at = 0; at < rows.count; at++) {
        if (rows.index[at] < index->rows.rows) {
            scored pair = search_next_pair(self, rows.index[at]);
            if (pair.note >= index->least_overlap && pair.score > least_score(index)) {
                scores[at] = pair.score;
            }
        }
    }
}

scored search_pair(searcher *self, sparse_row query, int32_t b) {
    load_vector(self, query);
    return search_next_pair(self, b);
}
