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
    rough_blend *rough;
    blend *ratings;
    float *margins; /* for each situation: the 90% interval's half-width, in deviations */
} auto_model;

/* Up to so many trained items, all are blended for every list. */
enum { FEW_ITEMS = 2 * BLEND_BATCH };

typedef struct auto_extension {
    const auto_model *model;
    signal_source source;
    float *handicaps; /* added to the lists' blend of each item; padded */
} auto_extension;

typedef struct auto_scorer {
    const auto_extension *shared;
    signal_reader reader;
    /* Of one user's list: */
    blend network; /* with their context fixed */
    float *rough;  /* each item's rough score, and then its ceiling; padded, as is `spare` */
    float *spare;
    int32_t probes[FEW_ITEMS]; /* the items that are blended whatever the request */
    float probe_scores[FEW_ITEMS];
    int32_t probe_count;
    float leading; /* the leading probes' mean score, and the others' */
    float typical;
    float typical_error; /* of the rough scores, among those others */
    float log_total;     /* of the items that the scores are shares among */
} auto_scorer;

/* For model_kind. */
THAW_CHECKED thaw_status auto_extend(thaw_context *context, arena *memory, const void *state,
                                     const catalogue *items, const void **extension);
THAW_CHECKED thaw_status auto_begin(thaw_context *context, arena *memory, const void *extension,
                                    void **scorer);
void auto_rank(void *scorer, const profile *user, ranking *scores);
void auto_shortlist(void *scorer, shortlist *lists, int32_t count);
void auto_rank_some(void *scorer, const profile *user, sparse_row items, ranking *scores);
void auto_predict(void *scorer, const profile *user, prediction *ratings, int64_t count);
void auto_explain(void *scorer, const profile *user, int32_t item, reason *why);
void auto_similar_some(void *scorer, thaw_side side, const profile *asker, sparse_row others,
                       ranking *scores);
bool auto_shortlist_similar(void *scorer, shortlist *lists, int32_t count);
