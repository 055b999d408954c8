/* `auto`: the members, and two blends of them learned on simulated newcomers. */
#pragma once

#include "model/auto/lessons.h"

typedef enum validation { VALIDATE_AS_SUITS, VALIDATE_AT_RANDOM, VALIDATE_BY_TIME } validation;

typedef struct auto_model {
    validation validate;
    int32_t rehearsals; /* 0: as many as the data's size allows */
    member_choice choice;
    bool affinity;
    option_text csrnet;
    option_text checkpoint;
    /* Learned: */
    members fitted;
    int32_t is_by_time;
    blend *lists;
    blend *ratings;
    float *margins; /* for each situation: the 90% interval's half-width, in deviations */
} auto_model;

/* For model_kind. */
THAW_CHECKED thaw_status auto_extend(thaw_context *context, arena *memory, const void *state,
                                     const catalogue *items, const void **extension);
THAW_CHECKED thaw_status auto_begin(thaw_context *context, arena *memory, const void *extension,
                                    void **scorer);
void auto_rank(void *scorer, const profile *user, ranking *scores);
void auto_predict(void *scorer, const profile *user, prediction *ratings, int64_t count);
void auto_explain(void *scorer, const profile *user, int32_t item, reason *why);
void auto_similar(void *scorer, thaw_side side, const profile *asker, ranking *scores);
