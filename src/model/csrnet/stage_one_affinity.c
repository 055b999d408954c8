/* What follows from an embedding: its cluster, its map and descriptor, and a pair's affinity. */
#include "base/random.h"
#include "model/csrnet/stage_one_parts.h"

enum { DESCRIPTOR_BITS = 64, DESCRIPTOR_STREAM = 0x42524945 };

placement stage_one_place(const stage_one *fitted, thaw_side side, const float *embedding) {
    const side_clusters *own = &fitted->sides[side];
    int32_t components = own->centroids.columns;
    float projected[MOST_RANK];
    pca_project(&own->projection, embedding, projected);
    placement nearest = {NOISE, 0};
    for (int32_t cluster = 0; cluster < own->centroids.rows; cluster++) {
        float similarity = dot(projected, dense_row(own->centroids, cluster), components);
        if (cluster == 0 || similarity > nearest.similarity) {
            nearest = (placement){cluster, similarity};
        }
    }
    nearest.similarity *= reciprocal_length(projected, components);
    return nearest;
}

static void outer_product(const float *rows, const float *columns, float *channel) {
    for (int row = 0; row < ANCHORS; row++) {
        for (int column = 0; column < ANCHORS; column++) {
            *channel++ = rows[row] * columns[column];
        }
    }
}

void stage_one_map(const stage_one *fitted, const float *embedding, float *map) {
    static const thaw_side axes[MAP_CHANNELS][2] = {
        {THAW_USERS, THAW_ITEMS}, {THAW_USERS, THAW_USERS}, {THAW_ITEMS, THAW_ITEMS}};
    float scale = reciprocal_length(embedding, fitted->rank);
    float cosines[2][ANCHORS];
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        for (int anchor = 0; anchor < ANCHORS; anchor++) {
            const float *direction = dense_row(fitted->sides[side].anchors, anchor);
            float cosine = scale * dot(embedding, direction, fitted->rank);
            cosines[side][anchor] = CLAMP(cosine, -1, 1);
        }
    }
    for (int64_t channel = 0; channel < MAP_CHANNELS; channel++) {
        outer_product(cosines[axes[channel][0]], cosines[axes[channel][1]],
                      map + channel * ANCHORS * ANCHORS);
    }
}

/* The sum around a random cell, which is off the border so that all of its neighbours exist. */
static float smooth_somewhere(const float *channel, random_stream *stream) {
    int64_t top = random_below(stream, ANCHORS - 2);
    int64_t left = random_below(stream, ANCHORS - 2);
    float sum = 0;
    for (int64_t row = top; row < top + 3; row++) {
        for (int64_t column = left; column < left + 3; column++) {
            sum += channel[row * ANCHORS + column];
        }
    }
    return sum;
}

uint64_t stage_one_descriptor(const stage_one *fitted, uint64_t seed, const float *embedding) {
    random_stream stream = random_open(seed, DESCRIPTOR_STREAM);
    float map[MAP_FLOATS];
    uint64_t bits = 0;
    stage_one_map(fitted, embedding, map);
    for (int64_t bit = 0; bit < DESCRIPTOR_BITS; bit++) {
        const float *channel = map + bit % MAP_CHANNELS * ANCHORS * ANCHORS;
        float first = smooth_somewhere(channel, &stream);
        bits |= (uint64_t)(first < smooth_somewhere(channel, &stream)) << bit;
    }
    return bits;
}

double stage_one_score(const stage_one *fitted, const float *user, const float *item) {
    const factor_model *model = &fitted->factors->model;
    int32_t bias = fitted->rank + BIAS_SLOT;
    float sum = dot(user, item, fitted->rank) + user[bias] + item[bias];
    return model->is_implicit ? sum : model->mean + model->scale * sum;
}

pair_affinity stage_one_pair(const stage_one *fitted, placed_embedding user,
                             placed_embedding item) {
    int32_t rank = fitted->rank;
    pair_affinity pair = {
        .score = stage_one_score(fitted, user.embedding, item.embedding),
        .affinity = user.place.similarity * item.place.similarity,
        .cosine = dot(user.embedding, item.embedding, rank) *
                  reciprocal_length(user.embedding, rank) * reciprocal_length(item.embedding, rank),
    };
    if (user.place.cluster != NOISE && item.place.cluster != NOISE) {
        pair.clusters = dot(dense_row(fitted->sides[THAW_USERS].centres, user.place.cluster),
                            dense_row(fitted->sides[THAW_ITEMS].centres, item.place.cluster), rank);
    }
    return pair;
}
