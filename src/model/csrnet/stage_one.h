/* CSRNet's first stage: factors, clusters of users and of items, and the affinities that the
 * second stage reads. Equation numbers are the paper's.
 *
 * An embedding is `width` floats: `rank` factors in the space that users and items share, then the
 * bias, then log(1 + the length of the history behind it). */
#pragma once

#include "kernel/blas/dense.h"
#include "model/kind.h"

enum {
    ANCHORS = 32,
    MAP_CHANNELS = 3,
    MAP_FLOATS = MAP_CHANNELS * ANCHORS * ANCHORS,
    MOST_RANK = 128,
};

typedef struct stage_one_options {
    int32_t rank;
    int32_t sweeps;
    int32_t components;
    int32_t min_cluster_size;
    int32_t min_samples;
} stage_one_options;

/* Entries for an option table; `at` is the offset of the stage_one_options in the model's state. */
// clang-format off
#define STAGE_ONE_OPTIONS(at)                                                                      \
    {"rank", OPTION_INTEGER, (at) + offsetof(stage_one_options, rank), "16",                       \
     "How many factors describe a user or an item", {1, MOST_RANK}, {8, 48}},                      \
    {"sweeps", OPTION_INTEGER, (at) + offsetof(stage_one_options, sweeps), "160",                  \
     "How many passes the factorisation makes over the data", {1, 1e5}},                           \
    {"components", OPTION_INTEGER, (at) + offsetof(stage_one_options, components), "4",            \
     "How many principal components are clustered", {1, MOST_RANK}},                               \
    {"min_cluster_size", OPTION_INTEGER, (at) + offsetof(stage_one_options, min_cluster_size),     \
     "10", "The fewest users or items that make a cluster", {2, 1e9}},                             \
    {"min_samples", OPTION_INTEGER, (at) + offsetof(stage_one_options, min_samples), "0",          \
     "Which nearest neighbour measures density; 0 lets the silhouette choose", {0, 1000}}
// clang-format on

typedef struct stage_one {
    stage_one_options options; /* set before fitting or loading */
    int32_t rank;
    int32_t width;
    dense embeddings[2]; /* by thaw_side, of those that training saw */
    struct factor_space *factors;
    struct side_clusters *sides; /* by thaw_side */
} stage_one;

/* These serve model_kind's functions of the same names. Call `prepare` after loading. */
THAW_CHECKED thaw_status stage_one_fit(const training *job, stage_one *fitted);
THAW_CHECKED thaw_status stage_one_store(store file, const dataset *data, stage_one *fitted);
THAW_CHECKED thaw_status stage_one_prepare(const training *job, stage_one *fitted);
const cluster_record *stage_one_clusters(const stage_one *fitted, thaw_side side);

/* ---- Embedding a profile ---- */

typedef struct stage_one_extension {
    const stage_one *fitted;
    dense items;         /* an embedding for each item of the catalogue */
    const void *factors; /* the factorisation's own extension */
} stage_one_extension;

/* Folds in the catalogue's fresh items. */
THAW_CHECKED thaw_status stage_one_extend(thaw_context *context, arena *memory,
                                          const stage_one *fitted, const catalogue *items,
                                          stage_one_extension *extension);

/* One thread's working space. The extension must outlive it. */
typedef struct embedder embedder;

THAW_CHECKED thaw_status stage_one_begin(thaw_context *context, arena *memory,
                                         const stage_one_extension *extension, embedder **made);

/* Regresses an embedding from the profile's `features` and updates it by its history; either may
 * be empty. A trained user whose profile is as training saw it gets its trained embedding. */
void stage_one_embed(embedder *self, thaw_side side, const profile *who, float *embedding);

/* For model_kind: the cosine of the factors (16, 17, 21, 22). */
void stage_one_similar(embedder *self, thaw_side side, const profile *asker, sparse_row others,
                       ranking *scores);

/* ---- What follows from an embedding. These only read, and take any thread. ---- */

typedef struct placement {
    int32_t cluster;  /* the nearest centroid's (19, 20); -1 where the side has no cluster */
    float similarity; /* the cosine to that centroid; 0 without one */
} placement;

placement stage_one_place(const stage_one *fitted, thaw_side side, const float *embedding);

/* Fills MAP_FLOATS values in [-1, 1], as [channel][a][b]. With u and v the embedding's cosines to
 * the user anchors and the item anchors, the channels are u[a] v[b] (18), u[a] u[b], v[a] v[b]. */
void stage_one_map(const stage_one *fitted, const float *embedding, float *map);

/* The binary aspect descriptor (14, 15): each bit compares two cells of the smoothed map, which
 * the seed chooses. Only the embedding's factors are read. */
uint64_t stage_one_descriptor(const stage_one *fitted, uint64_t seed, const float *embedding);

typedef struct placed_embedding {
    const float *embedding;
    placement place;
} placed_embedding;

typedef struct pair_affinity {
    double score;   /* the factorisation's: a rating, or for implicit feedback a preference */
    float affinity; /* the product of each one's similarity to its own cluster (23-25) */
    float cosine;   /* of the user's factors and the item's */
    float clusters; /* the cosine of their clusters' centroids; 0 unless both have a cluster */
} pair_affinity;

/* O(rank). */
pair_affinity stage_one_pair(const stage_one *fitted, placed_embedding user, placed_embedding item);

/* The pair's `score` alone. */
double stage_one_score(const stage_one *fitted, const float *user, const float *item);

/* ---- Cross-fitting ---- */

/* The first stage as it would be had it never seen one fold of the feedback. The factors of users
 * and items alike are learned again from the rest, then rotated onto the whole fit's, whose
 * clusters and anchors they share. So `refitted` serves every function above, and may be asked
 * about the pairs in `held_out`. */
typedef struct stage_one_fold {
    sparse held_out; /* users x items, of feedback_value */
    dataset rest;    /* numbered as the whole data is */
    sparse by_item;  /* the transpose of rest.matrix */
    stage_one refitted;
    stage_one_extension extension; /* for stage_one_begin */
} stage_one_fold;

typedef struct fold_choice {
    int32_t fold;
    int32_t folds; /* at least 2; a seeded hash puts each pair in exactly one */
    /* Also keeps all the feedback of about one user and item in eight out of the rest, which makes
     * them true newcomers. No two folds choose the same. */
    bool has_newcomers;
} fold_choice;

/* Costs one factorisation. `made` must not move afterwards; its arrays live in job->memory. A fold
 * that would take every pair takes none. */
THAW_CHECKED thaw_status stage_one_cross_fit(const training *job, const stage_one *whole,
                                             fold_choice choice, stage_one_fold *made);

/* A trained user or item as the fold knows it. To simulate a newcomer, replace the history by a
 * part of it or by none, and give the profile to stage_one_embed. */
profile stage_one_fold_profile(const stage_one_fold *fold, thaw_side side, int32_t index);
