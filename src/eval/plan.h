/* A thaw_protocol, checked and with its defaults filled in. */
#pragma once

#include "data/condition.h"

typedef enum split_kind {
    SPLIT_COLD,
    SPLIT_HOLDOUT,
    SPLIT_KFOLD,
    SPLIT_STRATIFIED,
    SPLIT_LEAVE_ONE_OUT,
    SPLIT_BOOTSTRAP,
    SPLIT_TIME,
    SPLIT_GIVEN,
    SPLIT_ALL_BUT,
    SPLIT_FILE,
} split_kind;

enum { MOST_COUNTS = 100, MOST_GIVEN = 10000 };

/* Distinct and ascending; never empty. */
typedef struct counts {
    int32_t count;
    int32_t at[MOST_COUNTS];
} counts;

static inline int32_t largest(const counts *list) {
    return list->at[list->count - 1];
}

typedef struct plan {
    split_kind kind;
    int32_t folds;
    double share;
    bool over_users; /* whole users are held out, as in recommenderlab */
    counts levels;   /* how many ratings newcomers reveal */
    int32_t all_but; /* if not 0, the one level reveals all but this many */
    condition newcomers[2];
    counts lengths;
    int32_t main_length; /* an index into `lengths` */
    bool asks_lists;
    bool asks_ratings;
    bool every_user;
} plan;

THAW_CHECKED thaw_status plan_read(thaw_context *context, arena *memory,
                                   const thaw_protocol *protocol, plan *made);

const char *split_name(split_kind kind);
