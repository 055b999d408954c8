/* What a model provides: one entry of the registry.
 *
 * A model lives in three layers, each read-only to the next: its state (options and what training
 * learned), its extension to one catalogue (fresh items folded in), and one thread's scorer. */
#pragma once

#include "model/basis.h"
#include "model/clusters.h"
#include "model/options.h"
#include "model/shortlist.h"
#include "similarity/search.h"

/* One entry for each item of the catalogue. */
typedef struct ranking {
    float *score;   /* NaN where the model has no opinion */
    uint8_t *basis; /* BASIS_POPULARITY until the model says otherwise */
    double offset;  /* added to the scores that are shown; 0 until the model says otherwise */
    float bar;      /* if above 0, a shown score that is below it may be made lower still */
} ranking;

typedef struct prediction {
    int32_t item;
    basis basis;
    double rating; /* NaN where the model has no opinion */
    double margin; /* half the width of a 90% interval, where the model has one */
    bool may_leave_scale;
} prediction;

/* The users or items behind a recommendation, and the words that introduce them. */
typedef struct reason {
    const char *words;
    thaw_side side;
    best named;
} reason;

/* Each column is followed by the same for the validation data. */
enum { CURVE_LOSS = 0, CURVE_ACCURACY = 2, CURVE_MAE = 4, CURVE_RMSE = 6, CURVE_COLUMNS = 8 };

typedef struct learning_curves {
    int32_t epochs;
    double *values; /* a row for before training, then one for each epoch; NaN where undefined */
} learning_curves;

typedef struct training {
    thaw_context *context;
    arena *memory; /* lives as long as the state */
    const dataset *data;
    const baseline *base;
} training;

/* The profile of an item that nothing mentions, which ends every catalogue. */
static inline profile blank_item(int32_t index) {
    return (profile){.id = "", .index = index, .is_newcomer = true};
}

/* The job's items with these fresh ones, the last of which is the blank. O(items). */
THAW_CHECKED thaw_status catalogue_open(const training *job, const profile *fresh,
                                        int32_t fresh_count, catalogue *items);

/* What the processes of a team divide when they train a model. */
typedef enum teamwork { DIVIDES_NOTHING, DIVIDES_WORK, DIVIDES_RATINGS } teamwork;

typedef struct model_kind {
    const char *name;
    const char *summary;
    const option *options;
    const preset *presets;
    size_t state_size; /* the state starts zeroed, with its options set */
    bool has_intervals;
    bool is_baseline; /* every comparison shows it */
    /* Whether, once trained, it reads the rows only of users whose profiles it is given or who are
     * in a fresh item's history, or else calls check_users. Loading then leaves them unread. */
    bool is_lazy;
    teamwork divides;  /* only with DIVIDES_RATINGS is `fit` given a share of the data */
    bool has_gpu_form; /* whether `fit` does heavy work on the context's device */

    /* Optional. */
    thaw_status (*fit)(const training *job, void *state);
    thaw_status (*store)(store file, const dataset *data, void *state);
    /* Optional: after fitting or loading, builds what is quicker to rebuild than to store. */
    thaw_status (*prepare)(const training *job, void *state);

    /* Optional; without it the extension is the catalogue. */
    thaw_status (*extend)(thaw_context *context, arena *memory, const void *state,
                          const catalogue *items, const void **extension);
    /* Optional; without it the scorer is the extension, and is not written to. */
    thaw_status (*begin)(thaw_context *context, arena *memory, const void *extension,
                         void **scorer);

    /* Scores every item for one user. Optional where there is `rank_some`. */
    void (*rank)(void *scorer, const profile *user, ranking *scores);
    /* Optional: finds for a block of users, sooner, the items and scores that `rank` would put
     * first. It may leave any list empty. `explain` must then not depend on `rank`. */
    void (*shortlist)(void *scorer, shortlist *lists, int32_t count);
    /* Optional: `rank` for these items alone (see item_at), in their order. */
    void (*rank_some)(void *scorer, const profile *user, sparse_row items, ranking *scores);
    /* Optional: whether on this data `rank_some` scores every item, and none above (its raters + 1)
     * / the users. A list is then sought among the most rated. */
    bool (*is_capped_by_raters)(const dataset *data);
    /* Optional: predicts one user's ratings, which otherwise come from the biases. Implicit
     * feedback has none, so there `rank` is used. */
    void (*predict)(void *scorer, const profile *user, prediction *ratings, int64_t count);
    /* Optional: explains an item after `rank` for the same user. */
    void (*explain)(void *scorer, const profile *user, int32_t item, reason *why);
    /* Optional: scores these others (see item_at) by their likeness to a user or an item; the
     * scores come as NaN. Without it histories are compared, in a way that `likeness` can change.
     */
    void (*similar_some)(void *scorer, thaw_side side, const profile *asker, sparse_row others,
                         ranking *scores);
    /* Optional: `shortlist` for similar items, where each list's `user` is an item. False if this
     * model has no quicker way than `similar_some`. */
    bool (*shortlist_similar)(void *scorer, shortlist *lists, int32_t count);
    void (*likeness)(const void *state, const dataset *data, search_options *options);
    /* Optional: what comparing histories would find, if training kept it; else NULL. Each item's
     * row has its positive similarities to at least the nearest `wanted`. */
    const sparse *(*nearest_items)(const void *state, int64_t wanted);
    /* Optional: for a model that learns in epochs. */
    learning_curves (*curves)(const void *state);
    /* Optional: whether answers read the events' times, which --strip must then keep. */
    bool (*uses_times)(const void *state);
    /* Optional: the factors of the trained users or items, which other rows may follow. */
    dense (*embeddings)(const void *state, thaw_side side);
    /* Optional: what `thaw clusters` shows. */
    const cluster_record *(*clusters)(const void *state, thaw_side side);
} model_kind;

/* Ends with NULL. The first is the default. */
extern const model_kind *const registry[];

/* A NULL name means the default. */
THAW_CHECKED thaw_status find_kind(thaw_context *context, const char *name,
                                   const model_kind **kind);

static inline option_set options_of(const model_kind *kind) {
    return (option_set){kind->name, kind->options, kind->presets};
}
