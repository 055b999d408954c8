/* The `csrnet` model: what its files share.
 *
 *     budget.c     whether training fits in memory
 *     backbone.c   where ResNet-50's weights come from
 *     signals.c    the first stage's part in the network's inputs and outputs
 *     describe.c   users and items through the backbone
 *     episodes.c   cross-fitted training data, with simulated newcomers
 *     lessons.c    batches of it, in the order of timetable.c
 *     train.c      epochs and early stopping, with checkpoint.c
 *     trust.c      how far validation trusts the network
 *     answer.c     queries
 */
#pragma once

#include "base/sort.h"
#include "model/csrnet/network.h"
#include "model/csrnet/stage_one.h"

_Static_assert((int)MAP_FLOATS == (int)IMAGE_FLOATS, "an affinity map is the backbone's image");

typedef struct csrnet_options {
    option_text backbone;
    bool fine_tunes;
    int32_t history;
    int32_t folds;
    int32_t negatives;
    int32_t batch;
    int32_t epoch_size;
    double rate;
    /* What follows may change between a checkpoint and its resumption. */
    int32_t epochs;
    int32_t patience;
    bool blends;
    int32_t shortlist;
    option_text checkpoint;
} csrnet_options;

enum { MOST_RATING_LEVELS = 11, PRIOR_POINTS = 257, MOST_EPOCHS = 1000, MOST_FOLDS = 20 };

/* How the first stage's numbers become the network's. */
typedef struct calibration {
    int32_t levels; /* evenly spaced over the scale; 0 for implicit feedback */
    float *centres; /* of the embeddings' columns, users' then items' */
    float *scales;
    double score_centre;
    double score_scale;
    double reach_shift;
    double usual_log_count; /* stands for that of an item with no history */
    float *priors;          /* a row of outputs for each of PRIOR_POINTS ratings */
} calibration;

/* Who in a pair has no history. */
enum { CASE_NEW_USER = 1, CASE_NEW_ITEM = 2, CASES = 4 };

typedef struct csrnet {
    csrnet_options options;
    stage_one first;
    calibration scaling;
    network second;
    resnet backbone;
    dense vectors[2]; /* by thaw_side: of each one that training saw, then of a blank */
    dense blanks;     /* the blank user's embedding, then the blank item's */
    float *trust;     /* LOSSES for each of CASES: how much of the network's correction is used */
    learning_curves curves;
    int64_t fingerprint; /* of the run, while it keeps a checkpoint */
} csrnet;

extern const option csrnet_option_table[];
extern const preset csrnet_presets[];

/* Fits the first stage, and fills the second's parameters with their starting values. */
THAW_CHECKED thaw_status csrnet_open(const training *job, csrnet *model);

/* Refuses data or options that the machine or its GPU cannot hold. Needs only the options.
 * O(users). */
THAW_CHECKED thaw_status budget_check(const training *job, const csrnet *model);

/* If there is to be a checkpoint, checks that the file is this run's, or makes it. Needs only the
 * options and the backbone. */
THAW_CHECKED thaw_status checkpoint_claim(const training *job, csrnet *model);

/* ---- backbone.c ---- */

/* Reads the ResNet-50 in a safetensors file into a declared network. */
THAW_CHECKED thaw_status backbone_import(thaw_context *context, arena *memory, const char *path,
                                         resnet *backbone);

bool backbone_is(const csrnet *model, const char *name);

/* Declares the backbone that the options name, if any, and gives it to the network. */
void backbone_declare(csrnet *model);
THAW_CHECKED thaw_status backbone_fill(const training *job, csrnet *model);
THAW_CHECKED thaw_status backbone_store(store file, const dataset *data, csrnet *model);

/* ---- describe.c ---- */

enum { MAPS_ON_GPU = 1024 /* at once, outside the lessons */ };

typedef struct described_rows {
    thaw_side side;
    dense embeddings;
    /* For the trained items only: how many rated each, and the index of the first row. */
    const int32_t *raters;
    int32_t first;
} described_rows;

/* The vectors of some embeddings, which are on the host and last until the tape is reset. */
dense describe_embeddings(tape *on, const csrnet *model, described_rows rows);

/* The same for any number, on every thread. */
THAW_CHECKED thaw_status describe_all(thaw_context *context, const csrnet *model,
                                      described_rows rows, dense vectors);

/* These two use the tape's GPU, to which the weights have been sent, or else every thread. */

/* Sets the model's `blanks` and `vectors`. */
THAW_CHECKED thaw_status describe_trained(const training *job, csrnet *model, tape *on);

/* The backbone's output alone. */
THAW_CHECKED thaw_status describe_features(tape *on, arena *memory, const csrnet *model,
                                           dense embeddings, sparse *features);

/* ---- train.c ---- */

/* Trains the second stage of a model that csrnet_open has made, and describes with it. */
THAW_CHECKED thaw_status csrnet_train(const training *job, csrnet *model);

/* ---- answer.c: model_kind's functions ---- */

THAW_CHECKED thaw_status csrnet_extend(thaw_context *context, arena *memory, const void *state,
                                       const catalogue *items, const void **extension);
THAW_CHECKED thaw_status csrnet_begin(thaw_context *context, arena *memory, const void *extension,
                                      void **scorer);
void csrnet_rank(void *scorer, const profile *user, ranking *scores);
void csrnet_predict(void *scorer, const profile *user, prediction *ratings, int64_t count);
void csrnet_similar(void *scorer, thaw_side side, const profile *asker, sparse_row others,
                    ranking *scores);
