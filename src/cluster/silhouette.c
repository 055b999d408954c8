#include "cluster/silhouette.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/sort.h"
#include "kernel/kernels.h"

#include <math.h>

typedef struct silhouette_job {
    const kernels *kernel;
    silhouette_request request;
    dense members;  /* the points, cluster after cluster, without padding */
    int32_t *start; /* where each cluster's members begin, and the last one's end */
    int32_t *scored;
    int32_t scored_count;
    double *sums; /* of the silhouettes in each tile of scored points */
} silhouette_job;

static thaw_status gather_members(thaw_context *context, arena *memory, silhouette_job *job) {
    silhouette_request request = job->request;
    int32_t columns = request.points.columns;
    keyed *order = NULL;
    int32_t count = 0;
    ALLOCATE(context, memory, order, 2 * (int64_t)request.points.rows);
    ALLOCATE(context, memory, job->start, request.clusters + 1);
    for (int32_t row = 0; row < request.points.rows; row++) {
        if (request.labels[row] >= 0) {
            order[count++] = (keyed){(uint64_t)request.labels[row], row};
            job->start[request.labels[row] + 1]++;
        }
    }
    for (int32_t cluster = 0; cluster < request.clusters; cluster++) {
        job->start[cluster + 1] += job->start[cluster];
    }
    sort_keyed(order, order + count, count);
    job->members = (dense){count, columns, columns};
    ALLOCATE(context, memory, job->members.at, (int64_t)count * columns);
    ALLOCATE(context, memory, job->scored, count);
    random_stream stream = random_open(request.seed, 0);
    for (int32_t at = 0; at < count; at++) {
        int32_t row = (int32_t)order[at].index;
        dense_copy(dense_rows(request.points, row, 1), dense_rows(job->members, at, 1));
        if (random_below(&stream, count - at) < request.most_scored - job->scored_count) {
            job->scored[job->scored_count++] = row;
        }
    }
    return THAW_OK;
}

static double score_tile(const silhouette_job *job, const leaf *tile, const int32_t *rows,
                         int count) {
    double own[LEAF_POINTS];
    double next[LEAF_POINTS];
    for (int point = 0; point < LEAF_POINTS; point++) {
        own[point] = NAN;
        next[point] = INFINITY;
    }
    for (int32_t cluster = 0; cluster < job->request.clusters; cluster++) {
        int32_t size = job->start[cluster + 1] - job->start[cluster];
        double sums[LEAF_POINTS] = {0};
        job->kernel->add_distances(tile, dense_row(job->members, job->start[cluster]), size, sums);
        for (int point = 0; point < count && size > 0; point++) {
            if (job->request.labels[rows[point]] != cluster) {
                next[point] = MIN(next[point], sums[point] / size);
            } else if (size > 1) {
                own[point] = sums[point] / (size - 1);
            }
        }
    }
    double sum = 0;
    for (int point = 0; point < count; point++) {
        /* A point that is alone in its cluster scores 0. */
        if (!isnan(own[point]) && own[point] != next[point]) {
            sum += (next[point] - own[point]) / MAX(own[point], next[point]);
        }
    }
    return sum;
}

static thaw_status score_tiles(void *shared, worker *self, int64_t first, int64_t end) {
    SCRATCH(scratch);
    const silhouette_job *job = shared;
    dense points = job->request.points;
    float *coordinates = NULL;
    ALLOCATE(self->context, &scratch, coordinates, (int64_t)points.columns * LEAF_POINTS);
    for (int64_t tile = first; tile < end; tile++) {
        const int32_t *rows = job->scored + tile * LEAF_POINTS;
        int count = (int)MIN(LEAF_POINTS, job->scored_count - tile * LEAF_POINTS);
        for (int point = 0; point < count; point++) {
            for (int64_t column = 0; column < points.columns; column++) {
                coordinates[column * LEAF_POINTS + point] = dense_row(points, rows[point])[column];
            }
        }
        job->sums[tile] = score_tile(job, &(leaf){coordinates, points.columns}, rows, count);
    }
    return THAW_OK;
}

thaw_status silhouette(thaw_context *context, silhouette_request request, double *mean) {
    SCRATCH(scratch);
    silhouette_job job = {.request = request};
    *mean = NAN;
    TRY(kernels_choose(context, &job.kernel));
    TRY(gather_members(context, &scratch, &job));
    int32_t filled = 0;
    for (int32_t cluster = 0; cluster < request.clusters; cluster++) {
        filled += job.start[cluster + 1] > job.start[cluster];
    }
    if (filled < 2) {
        return THAW_OK;
    }
    int64_t tiles = divide_up(job.scored_count, LEAF_POINTS);
    ALLOCATE(context, &scratch, job.sums, tiles);
    TRY(parallel_run(context, &(parallel_loop){.stage = "measuring the silhouette",
                                               .count = tiles,
                                               .shared = &job,
                                               .body = score_tiles}));
    *mean = 0;
    for (int64_t tile = 0; tile < tiles; tile++) {
        *mean += job.sums[tile] / job.scored_count;
    }
    return THAW_OK;
}
