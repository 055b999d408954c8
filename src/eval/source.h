/* All the data of an evaluation, seen as pairs of a user and an item. A pair is an entry of the
 * merged matrix, so its repeats and all its events stay on one side of any split. */
#pragma once

#include "data/dataset.h"

typedef struct pair_facts {
    double time; /* of its latest event; -INFINITY where it has none */
    int32_t user;
    bool is_rated;
    bool is_liked;
    bool is_test; /* only the test file has it */
} pair_facts;

typedef struct source {
    /* Only for making excerpts, since they do not outlive the evaluating call: */
    const thaw_data *logs[2]; /* the data, and the test file or NULL */
    thaw_data_options options;
    int32_t *index_of[2][2]; /* by log and side: each id's index in `data` */
    int64_t *pair_of[2];     /* by log: each event's pair, or -1 for one that is left out */

    dataset data;
    int64_t count;
    pair_facts *pairs;
    bool has_times;
    double liked_from; /* for ratings */
    char *liked_words; /* completes "liked: ..." */
} source;

THAW_CHECKED thaw_status source_build(thaw_context *context, arena *memory, const thaw_data *log,
                                      const thaw_protocol *protocol, source *made);

/* Sets `is_liked` and what describes it. `asked` is a number, an event's name or NULL. */
THAW_CHECKED thaw_status source_mark_liked(thaw_context *context, arena *memory, const char *asked,
                                           source *all);

/* The index of a pair's user or item. */
static inline int32_t member_of(const source *all, int64_t pair, thaw_side side) {
    return side == THAW_USERS ? all->pairs[pair].user : all->data.matrix.index[pair];
}

static inline const char *id_of(const source *all, thaw_side side, int32_t index) {
    return name_at(&all->data.ids[side], index);
}

/* The pair of that user and item, or -1. */
int64_t find_pair(const source *all, int32_t user, int32_t item);

/* An event log with times is split by time, wherever the split allows it. */
static inline bool is_timed_log(const source *all) {
    return all->has_times && !has_ratings(&all->data);
}

/* Part of the data. A NULL array of ids takes none. */
typedef struct excerpt {
    const bool *pairs;  /* their events, as they arrived */
    const bool *ids[2]; /* made known, with their attributes */
} excerpt;

/* Adds the part to a log. */
THAW_CHECKED thaw_status source_copy(thaw_context *context, const source *all, excerpt part,
                                     thaw_data *log);

static inline void release_log(thaw_data **log) {
    thaw_data_free(*log);
}

/* Declares a log that is freed when its scope ends. */
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SCRATCH_LOG(name) __attribute__((cleanup(release_log))) thaw_data *name = NULL
