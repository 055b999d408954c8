/* Everything that models are compared on: the data, its folds, and in each fold an exam for each
 * scenario. It is made once, so that every model answers the same questions. */
#pragma once

#include "eval/split.h"

typedef struct scenario {
    char name[40];
    /* `all`: every tested pair, each newcomer at a level of its own, and the whole catalogue. */
    bool is_pool;
    bool is_new[2]; /* otherwise: which users are tested, and on which items */
    int32_t level;
} scenario;

/* One user's part of an exam. */
typedef struct examinee {
    int32_t user;
    int32_t eligible; /* how many items the list is chosen from */
    int32_t liked;
    int32_t count;
    int64_t first; /* among the exam's pairs */
} examinee;

typedef struct exam {
    int32_t count;
    examinee *users; /* by rising index */
    int64_t pair_count;
    int64_t *pairs;
    int32_t catalogue; /* how many items may be listed */
} exam;

typedef struct study {
    plan rules;
    source all;
    fold *folds;
    int32_t scenario_count;
    scenario *scenarios; /* none is empty; the pool is the first */
    exam **exams;        /* by scenario, then by fold */
    int32_t longest;     /* the places in a stored list */
} study;

/* Fails, saying why, if the split leaves nothing to test. With `only`, the study has just the
 * scenario of that name. */
THAW_CHECKED thaw_status study_prepare(thaw_context *context, arena *memory, const thaw_data *log,
                                       const thaw_protocol *protocol, const char *only,
                                       study *made);

/* Whether the scenario tests that user, or may list that item. */
static inline bool takes_part(const scenario *which, const fold *part, thaw_side side,
                              int32_t index) {
    return which->is_pool || part->is_new[side][index] == which->is_new[side];
}

static inline bool gets_list(const study *setting, const examinee *asked) {
    return setting->rules.asks_lists && (asked->liked > 0 || setting->rules.every_user);
}

/* Whether the scenario's newcomers reveal this pair, which must be a reserved one. */
bool is_revealed(const study *setting, const scenario *which, const fold *part, int64_t pair);
