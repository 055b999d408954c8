/* The inside of a search. Rows are renumbered by length, and every row number here is such a
 * position. A family of measures turns the loaded query into a list of candidates. */
#pragma once

#include "kernel/filled.h"
#include "kernel/kernels.h"
#include "similarity/search.h"

/* A row after its treatment. For the distance measures, its entries ascend by value. */
typedef struct prepared_row {
    int32_t count;
    int32_t *index;
    double *value;
    double *reach; /* only for zero-filled distance measures; see reach_at */
    summary *whole;
} prepared_row;

typedef struct family {
    /* Prepare what the family needs in the search (optional) and in each searcher. */
    thaw_status (*open)(thaw_context *context, arena *memory, search *index);
    /* Optional: saves or loads what `open` made. Without it, loading calls `open`. */
    thaw_status (*store)(store file, search *index);
    thaw_status (*open_searcher)(thaw_context *context, arena *memory, searcher *self);
    /* Optional: runs once for each query, before the functions below. */
    void (*load)(searcher *self);
    /* Adds each row before `limit` that shares `least_overlap` entries or more with the query. */
    void (*sweep)(searcher *self, int32_t limit);
    /* One row's similarity to the query, with the overlap. */
    scored (*pair)(searcher *self, int32_t partner);
    /* Optional: the same for a query of ones and a row of a pattern, in O(1). */
    double (*counted)(const searcher *self, int32_t partner, int32_t overlap);
    /* The similarity of rows that share no entry: for any `a`, monotone in one and the same
     * function of `b`. NULL where `sweep` adds such rows itself. */
    double (*apart)(const search *index, const summary *a, const summary *b);
} family;

extern const family distance_family;
extern const family moment_family;
extern const family set_family;
extern const family affinity_family;

struct search {
    search_options options;
    const family *family;
    const kernels *kernels;
    distance_rule rule;
    bool suits_lanes;
    bool omits_constants; /* see is_omitted */
    int32_t least_overlap;
    int32_t longest;   /* entries in a row */
    int32_t *original; /* by position */
    int32_t *position; /* by original row */
    sparse rows;       /* the prepared rows' entries; without values if they share forms */
    bool is_pattern;   /* only the indices count, or every entry is 1 and every gap 0 */
    /* A row's form is its values, reaches and summary. In a lean pattern all rows have their values
     * from one run of ones, none has reaches, and rows of one length share a summary. */
    bool shares_forms;
    double *values;
    double *reach;
    summary *summaries; /* by position, or by length */
    sparse postings;    /* for each column, the rows that have it */
    /* NULL where they do not apply. */
    struct strangers *strangers;
    struct affinities *affinities;
    struct level_index *levels;
    struct panel *panel;
    struct ceiling_terms *ceilings;
};

static const scored NO_BAR = {.score = -INFINITY, .index = INT32_MAX};

struct searcher {
    const search *index;
    prepared_row query;
    int32_t wanted;    /* a sweep may leave out rows that are not among the best so many */
    prepared_row room; /* holds a query that is not one of the rows */
    struct keyed *sorting;
    int32_t *slot;      /* by column: 1 + where the query has it, or 0 */
    int32_t *counts;    /* by row; all zero between sweeps */
    scored *candidates; /* what a sweep found, not yet shrunk; a score may be NaN */
    int32_t found;
    struct counted_pair *counted; /* see overlap.c */
    /* Each family's working memory. */
    struct distance_work *distance;
    struct moments *moments;
    double *weights;
    struct affinity_work *affinity;
};

static inline bool is_filled(const search *index) {
    return index->options.missing != MISSING_PAIRWISE;
}

static inline bool reads_values(const search *index) {
    return index->family == &distance_family || index->family == &moment_family;
}

static inline bool has_reach(const search *index) {
    return index->family == &distance_family && is_filled(index);
}

static inline bool posts_values(const search *index) {
    return index->family == &moment_family && !index->is_pattern;
}

/* A row with no distance variance scores 0 whatever it shares. Most short rows are such, and a lean
 * search that lists strangers takes them for strangers, and leaves them out of its postings. */
static inline bool is_omitted(const search *index, const summary *row) {
    return index->omits_constants && !(row->variance > 0);
}

static inline summary *summary_at(const search *index, int32_t position) {
    return &index->summaries[index->shares_forms ? row_of(&index->rows, position).count : position];
}

static inline prepared_row prepared_at(const search *index, int32_t position) {
    int64_t first = index->shares_forms ? 0 : index->rows.start[position];
    return (prepared_row){.count = row_of(&index->rows, position).count,
                          .index = index->rows.index + index->rows.start[position],
                          .value = index->values + first,
                          .reach = index->reach ? index->reach + first : NULL,
                          .whole = summary_at(index, position)};
}

static inline scored candidate(int32_t partner, double similarity, int32_t overlap) {
    return (scored){.score = (float)similarity, .index = partner, .note = overlap};
}

static inline scored by_original_row(const search *index, scored entry) {
    entry.index = index->original[entry.index];
    return entry;
}

static inline float shrunk(const search *index, float similarity, int32_t overlap) {
    return shrink_by((float)index->options.shrink, similarity, overlap);
}

/* ---- index.c ---- */

/* A search that has only what follows from the options. */
THAW_CHECKED thaw_status search_begin(thaw_context *context, arena *memory,
                                      const search_options *options, search **begun);

/* Gives a lean pattern, whose rows are set, its values and summaries. */
THAW_CHECKED thaw_status share_forms(thaw_context *context, arena *memory, search *index);

/* ---- prepare.c ---- */

/* Sets the summary and the reaches of a row whose values are in place. */
void summarise_row(const search *index, prepared_row row);

/* Fills `prepared`, whose count is the row's. `sorting` has room for twice that count. */
void prepare_row(const search *index, sparse_row row, prepared_row prepared, struct keyed *sorting);

/* Makes a prepared row the query, in place of the last one. */
void load_query(searcher *self, prepared_row query);

/* Prepares any vector and makes it the query. */
void load_vector(searcher *self, sparse_row vector);

/* ---- search.c ---- */

/* Leaves as candidates the defined similarities, shrunk, to rows before `limit` but `except`. */
void sweep_rows(searcher *self, int32_t limit, int32_t except, int32_t wanted);

/* Drops many that are not among the best `wanted`, and numbers the rest by original row. */
void shortlist_candidates(searcher *self, int32_t wanted);

/* Adds any strangers to the loaded query's list, and puts it in order. */
void finish_list(searcher *self, int32_t except, best *kept);

/* ---- overlap.c ---- */

/* A store to an address that is not yet known can hold up later loads. So loops that scatter read
 * this many indices before they write. */
enum { BATCH = 8 };

/* Adds 1 to counts[offset + cell] for the cells below `limit`, which must come first. Returns how
 * many there were. */
static inline int64_t tally_below(const int32_t *cells, int64_t count, int32_t limit,
                                  int32_t *counts, int64_t offset) {
    int64_t at = 0;
    for (; at + BATCH <= count && cells[at + BATCH - 1] < limit; at += BATCH) {
        int64_t batch[BATCH];
        for (int step = 0; step < BATCH; step++) {
            batch[step] = cells[at + step];
        }
        for (int step = 0; step < BATCH; step++) {
            counts[offset + batch[step]]++;
        }
    }
    for (; at < count && cells[at] < limit; at++) {
        counts[offset + cells[at]]++;
    }
    return at;
}

/* Most postings are short and far apart, so each is fetched while an earlier one is read. */
enum { POSTINGS_AHEAD = 5 };

__attribute__((always_inline)) static inline void prefetch_words(const void *first) {
    __builtin_prefetch(first);
    __builtin_prefetch((const char *)first + 64);
}

/* Where the posting to fetch begins, while that of the query's `entry` is read. */
static inline int64_t posting_ahead(const searcher *self, int32_t entry) {
    int32_t later = MIN(entry + POSTINGS_AHEAD, self->query.count - 1);
    return self->index->postings.start[self->query.index[later]];
}

/* How many entries the query shares with a row. O(the row's entries). */
int32_t overlap_with(const searcher *self, int32_t partner);

/* How many entries it shares with a row on average. O(the query's entries). */
double mean_overlap(const searcher *self);

/* Makes candidates, with overlaps but no scores, of the rows before `limit` that share enough
 * entries with the query. O(entries shared). */
void find_overlaps(searcher *self, int32_t limit);

/* Whether the query's similarity to a row follows from their lengths and their overlap. */
bool is_matter_of_counts(const searcher *self);

THAW_CHECKED thaw_status counted_open(thaw_context *context, arena *memory, searcher *self);

/* A family's `sweep` for such a query. */
void sweep_by_counts(searcher *self, int32_t limit);

/* ---- strangers.c: neighbours that share no entry ---- */

bool lists_strangers(const search *index);

/* Does nothing unless it lists them. */
THAW_CHECKED thaw_status strangers_open(thaw_context *context, arena *memory, search *index);

/* Offers those that may belong in `nearest`, by original row, but not the position `except`. */
void offer_strangers(searcher *self, int32_t except, best *nearest);

/* ---- on_device.c ---- */

/* Fills the zeroed lists of every row, on the context's device. */
THAW_CHECKED thaw_status fill_lists_on_device(thaw_context *context, const search *index,
                                              neighbours *found);
