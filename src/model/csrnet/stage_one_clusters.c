/* One side's clusters: PCA (4, 5), unit length, HDBSCAN (6, 7), centroids, aspects and anchors. */
#include "base/sort.h"
#include "cluster/silhouette.h"
#include "model/csrnet/stage_one_parts.h"

#include <string.h>

enum { SILHOUETTE_SAMPLE = 4096 };

typedef struct clusterer {
    const training *job;
    arena *scratch;
    const stage_one *fitted;
    thaw_side side;
    side_clusters *made;
    /* By point: */
    dense directions; /* the factors, at unit length once they have been projected */
    dense projected;
    const int32_t *position;
} clusterer;

static const float *embedding_of(const clusterer *work, int32_t point) {
    return dense_row(work->fitted->embeddings[work->side], work->made->record.index[point]);
}

static float evidence_for(const clusterer *work, int32_t point) {
    return embedding_of(work, point)[work->fitted->rank + EVIDENCE_SLOT];
}

static void normalise_rows(dense matrix) {
    for (int32_t row = 0; row < matrix.rows; row++) {
        float scale = reciprocal_length(dense_row(matrix, row), matrix.columns);
        for (int32_t column = 0; column < matrix.columns; column++) {
            dense_row(matrix, row)[column] *= scale;
        }
    }
}

/* Those without a history have only the factors that their attributes predict, and would form
 * clusters of mere look-alikes. They are placed as newcomers are. */
static thaw_status gather_points(clusterer *work) {
    cluster_record *record = &work->made->record;
    dense embeddings = work->fitted->embeddings[work->side];
    int32_t rank = work->fitted->rank;
    ALLOCATE(work->job->context, work->job->memory, record->index, embeddings.rows);
    for (int32_t row = 0; row < embeddings.rows; row++) {
        if (dense_row(embeddings, row)[rank + EVIDENCE_SLOT] > 0) {
            record->index[record->points++] = row;
        }
    }
    TRY(dense_allocate(work->job->context, work->scratch, record->points, rank, &work->directions));
    for (int32_t point = 0; point < record->points; point++) {
        memcpy(dense_row(work->directions, point), embedding_of(work, point),
               (size_t)rank * sizeof(float));
    }
    return THAW_OK;
}

static thaw_status project(clusterer *work) {
    principal_axes *projection = &work->made->projection;
    TRY(pca_fit(work->job->context, work->job->memory, work->directions,
                work->fitted->options.components, projection));
    TRY(dense_allocate(work->job->context, work->scratch, work->directions.rows,
                       projection->axes.rows, &work->projected));
    for (int32_t point = 0; point < work->directions.rows; point++) {
        pca_project(projection, dense_row(work->directions, point),
                    dense_row(work->projected, point));
    }
    normalise_rows(work->projected);
    normalise_rows(work->directions);
    return THAW_OK;
}

/* The mean silhouette of all points, with noise counted as 0 so that it cannot flatter. */
static double merit_of(const clustering *found, double score) {
    int32_t members = 0;
    for (int32_t point = 0; point < found->tree.size[0]; point++) {
        members += found->labels[point] != NOISE;
    }
    return found->clusters ? score * members / found->tree.size[0] : -1;
}

/* Keeps what it finds if that is the best yet. */
static thaw_status try_clustering(clusterer *work, int32_t min_samples, arena *kept,
                                  double *best_merit) {
    SCRATCH(trial);
    thaw_context *context = work->job->context;
    thaw_hdbscan_options options = {work->fitted->options.min_cluster_size, min_samples};
    clustering found;
    double score = 0;
    TRY(hdbscan(context, &trial, work->projected, options, &found));
    if (found.clusters > 1) {
        TRY(silhouette(context,
                       (silhouette_request){work->projected, found.labels, found.clusters,
                                            SILHOUETTE_SAMPLE, work->job->data->seed},
                       &score));
    }
    double merit = merit_of(&found, score);
    if (merit > *best_merit) {
        cluster_record *record = &work->made->record;
        record->clusters = found.clusters;
        record->silhouette = score;
        record->label = found.labels;
        record->tree = found.tree;
        work->position = found.position;
        *best_merit = merit;
        arena_free(kept);
        arena_adopt(kept, &trial);
    }
    return THAW_OK;
}

/* Factors have no sharp clusters, and any one min_samples sometimes lumps nearly all together. */
static thaw_status find_clusters(clusterer *work) {
    static const int32_t candidates[] = {3, 6, 10, 15, 25};
    SCRATCH(kept);
    int32_t given = work->fitted->options.min_samples;
    double best_merit = -INFINITY;
    for (int at = 0; at < (given ? 1 : COUNT_OF(candidates)); at++) {
        TRY(try_clustering(work, given ? given : candidates[at], &kept, &best_merit));
    }
    arena_adopt(work->job->memory, &kept);
    return THAW_OK;
}

static thaw_status average_members(const clusterer *work, dense points, dense *means) {
    const cluster_record *record = &work->made->record;
    TRY(dense_allocate(work->job->context, work->job->memory, record->clusters, points.columns,
                       means));
    for (int32_t point = 0; point < points.rows; point++) {
        for (int32_t at = 0; record->label[point] != NOISE && at < points.columns; at++) {
            dense_row(*means, record->label[point])[at] += dense_row(points, point)[at];
        }
    }
    normalise_rows(*means);
    return THAW_OK;
}

/* A typical member is near its centre and has a long history, so that one may have heard of it. */
static thaw_status place_points(const clusterer *work) {
    const training *job = work->job;
    cluster_record *record = &work->made->record;
    ALLOCATE(job->context, job->memory, record->nearest, record->points);
    ALLOCATE(job->context, job->memory, record->typicality, record->points);
    ALLOCATE(job->context, job->memory, record->plane, 2 * (int64_t)record->points);
    for (int32_t point = 0; point < record->points; point++) {
        int32_t label = record->label[point];
        memcpy(record->plane + 2 * (int64_t)point, dense_row(work->projected, point),
               (size_t)MIN(2, work->projected.columns) * sizeof(float));
        if (label == NOISE) {
            record->nearest[point] =
                stage_one_place(work->fitted, work->side, embedding_of(work, point)).cluster;
            continue;
        }
        record->nearest[point] = label;
        record->typicality[point] = evidence_for(work, point) *
                                    dot(dense_row(work->directions, point),
                                        dense_row(work->made->centres, label), work->fitted->rank);
    }
    return THAW_OK;
}

/* A cluster's members are neighbours in the dendrogram, so any of them gives its place. */
static int32_t member_of(const cluster_record *record, int32_t cluster) {
    int32_t point = 0;
    while (record->label[point] != cluster) {
        point++;
    }
    return point;
}

/* The point furthest from every anchor so far, favouring those whose factors are well known. */
static int32_t furthest_point(const clusterer *work, const float *gaps) {
    int32_t furthest = 0;
    float most = 0;
    for (int32_t point = 0; point < work->directions.rows; point++) {
        float merit = gaps[point] * evidence_for(work, point);
        furthest = merit > most ? point : furthest;
        most = MAX(most, merit);
    }
    return furthest;
}

static thaw_status choose_anchors(const clusterer *work) {
    side_clusters *made = work->made;
    int32_t rank = work->fitted->rank;
    float *gaps = NULL; /* 1 - each point's cosine to its nearest anchor */
    ALLOCATE(work->job->context, work->scratch, gaps, work->directions.rows);
    for (int32_t point = 0; point < work->directions.rows; point++) {
        gaps[point] = 2;
    }
    dense chosen[ANCHORS];
    keyed order[2 * ANCHORS];
    for (int32_t anchor = 0; anchor < ANCHORS; anchor++) {
        bool is_centre = anchor < made->record.clusters;
        int32_t source = is_centre ? member_of(&made->record, anchor) : furthest_point(work, gaps);
        chosen[anchor] = is_centre ? dense_rows(made->centres, anchor, 1)
                                   : dense_rows(work->directions, source, 1);
        order[anchor] = (keyed){(uint64_t)work->position[source], anchor};
        for (int32_t point = 0; point < work->directions.rows; point++) {
            float gap = 1 - dot(dense_row(work->directions, point), chosen[anchor].at, rank);
            gaps[point] = MIN(gaps[point], gap);
        }
    }
    sort_keyed(order, order + ANCHORS, ANCHORS);
    TRY(dense_allocate(work->job->context, work->job->memory, ANCHORS, rank, &made->anchors));
    for (int32_t anchor = 0; anchor < ANCHORS; anchor++) {
        dense_copy(chosen[order[anchor].index], dense_rows(made->anchors, anchor, 1));
    }
    return THAW_OK;
}

thaw_status stage_one_cluster(const training *job, const stage_one *fitted, thaw_side side) {
    SCRATCH(scratch);
    side_clusters *made = &fitted->sides[side];
    clusterer work = {job, &scratch, fitted, side, made};
    TRY(gather_points(&work));
    TRY(project(&work));
    TRY(find_clusters(&work));
    TRY(average_members(&work, work.projected, &made->centroids));
    TRY(average_members(&work, work.directions, &made->centres));
    TRY(place_points(&work));
    TRY(choose_anchors(&work));
    return find_key_aspects(job->context, job->memory, job->data, side, &made->record);
}
