/* Finding the rows of a sparse matrix that are most similar to a row. Results are exact, and
 * memory grows with the entries plus rows x k. */
#pragma once

#include "base/best.h"
#include "data/sparse.h"
#include "io/store.h"

typedef enum measure {
    MEASURE_BCDCOR,
    MEASURE_DCOR,
    MEASURE_DCOV,
    MEASURE_PEARSON,
    MEASURE_COSINE,
    MEASURE_EUCLIDEAN,
    MEASURE_JACCARD,
    MEASURE_DICE,
    MEASURE_MATCHING,
    MEASURE_PHI,
    MEASURE_AFFINITY,
    MEASURE_CONDITIONAL,
    MEASURE_KARYPIS,
    MEASURE_COUNT,
} measure;

/* In the order of the enum; the names end with NULL. */
extern const char *const measure_names[MEASURE_COUNT + 1];
extern const char *const measure_summaries[MEASURE_COUNT];

/* What stands for an entry that a row lacks. The set measures look only at which entries exist. */
typedef enum missing {
    MISSING_PAIRWISE,     /* nothing: compare two rows where both have entries */
    MISSING_CENTRED_ZERO, /* 0, after the row's mean is taken from its entries */
    MISSING_ZERO,         /* 0 */
} missing;

typedef struct search_options {
    measure measure;
    missing missing;
    bool is_signed; /* the distance measures become max(statistic, 0) x the covariance's sign */
    double shrink;  /* multiply by overlap / (overlap + shrink) */
    /* Rows that share fewer entries are not neighbours. At 0, rows that share none are, under the
     * set measures and the zero treatments. */
    int32_t min_overlap;
    bool wants_positive; /* leave out rows that share entries but score 0 or less; a GPU does not */
    bool is_lean; /* saves time and memory, with the same results, in a form that no GPU takes */
} search_options;

/* A matrix prepared for one measure. Many threads may use it at once. */
typedef struct search search;

/* The search keeps its own copy of the matrix. */
THAW_CHECKED thaw_status search_open(thaw_context *context, arena *memory, const sparse *matrix,
                                     const search_options *options, search **opened);

/* A lean search of the matrix that has a 1 wherever the other search's has an entry. It borrows the
 * other's entries. That one must have a `min_overlap` above 0, and this one its measure or a set
 * measure, with MISSING_ZERO. */
THAW_CHECKED thaw_status search_open_pattern(thaw_context *context, arena *memory,
                                             const search *other, const search_options *options,
                                             search **opened);

/* Saves a search, or loads one that had these options and a matrix of that shape. A loaded one
 * reads its entries from the file, and is for searchers only. */
THAW_CHECKED thaw_status search_store(store file, const search_options *options, sparse shape,
                                      search **index);

/* Each row's neighbours, best first: `score` is the similarity and `note` the overlap. A row is
 * never its own neighbour, nor is one whose similarity is undefined. */
typedef struct neighbours {
    int32_t rows;
    int32_t k;
    int32_t *count;  /* for each row, at most k */
    scored *entries; /* rows x k; unused entries are zero */
} neighbours;

/* Fails if the context names a GPU and search_all has no form of the measure for one. */
THAW_CHECKED thaw_status search_check_device(thaw_context *context, measure chosen);

/* All pairs, on every thread and process or on the GPU. `k` is capped at the number of other rows.
 */
THAW_CHECKED thaw_status search_all(thaw_context *context, arena *memory, const search *index,
                                    int64_t k, neighbours *found);

/* One thread's working memory for single queries; reuse it. */
typedef struct searcher searcher;

THAW_CHECKED thaw_status searcher_open(thaw_context *context, arena *memory, const search *index,
                                       searcher **opened);

/* Fills the empty `nearest` with the neighbours of any vector over the matrix's columns, best
 * first, leaving out row `except` (-1 for none). Allocates nothing. */
void search_nearest(searcher *self, sparse_row query, int32_t except, best *nearest);

/* Sets scores[row] for each such neighbour that shares an entry with the vector. */
void search_every(searcher *self, sparse_row query, int32_t except, float *scores);

/* search_every within rounding, for these rows alone: sets scores[k] for the kth. It reads each of
 * them, and passes over indices beyond the matrix. */
void search_some(searcher *self, sparse_row query, sparse_row rows, float *scores);

/* The similarity of row `b` to a vector, whatever `min_overlap` is, or NaN where it is undefined.
 * Allocates nothing. */
scored search_pair(searcher *self, sparse_row query, int32_t b);

/* The same for the vector of the searcher's last call, without preparing that again. */
scored search_next_pair(searcher *self, int32_t b);
