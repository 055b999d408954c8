/* What the files of the first stage share. */
#pragma once

#include "cluster/pca.h"
#include "model/csrnet/stage_one.h"
#include "model/factor/factors.h"

/* Where an embedding's last two numbers are, counted from the end of its factors. */
enum { BIAS_SLOT, EVIDENCE_SLOT, EXTRA_SLOTS };

typedef struct factor_space {
    factor_model model;
    dense rotation; /* a fold's: row r makes shared factor r; without rows for the whole fit */
} factor_space;

/* Every row of these matrices has unit length, or none. */
typedef struct side_clusters {
    cluster_record record;
    principal_axes projection;
    dense centroids; /* by cluster, in the projection */
    dense centres;   /* the same in the shared space */
    dense anchors;   /* ANCHORS rows in the shared space */
} side_clusters;

static inline float dot(const float *a, const float *b, int32_t count) {
    float sum = 0;
    for (int32_t at = 0; at < count; at++) {
        sum += a[at] * b[at];
    }
    return sum;
}

/* 1 / the vector's length, or 0 if it has none to speak of. */
static inline float reciprocal_length(const float *vector, int32_t count) {
    float squares = dot(vector, vector, count);
    return squares > 1e-30F ? 1 / sqrtf(squares) : 0;
}

/* Learns `factors` from the job's data, with the options of `fitted`. */
THAW_CHECKED thaw_status stage_one_factorise(const training *job, stage_one *fitted);

/* Sets `embeddings` from the factors. */
THAW_CHECKED thaw_status stage_one_embed_trained(const training *job, stage_one *fitted);

/* Fills one of `sides` from the embeddings. */
THAW_CHECKED thaw_status stage_one_cluster(const training *job, const stage_one *fitted,
                                           thaw_side side);
