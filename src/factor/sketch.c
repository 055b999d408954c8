#include "factor/sketch.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

/* More than single precision loses in a product of 2048 terms, as a share of the two lengths. */
static const float SLACK = 3e-4F;

typedef struct extent {
    float length;
    float largest;
} extent;

static extent extent_of(const float *vector, int32_t width) {
    float squares = 0;
    float largest = 0;
#pragma omp simd reduction(+ : squares) reduction(max : largest)
    for (int32_t at = 0; at < width; at++) {
        squares += vector[at] * vector[at];
        largest = MAX(largest, fabsf(vector[at]));
    }
    /* The largest stands in where the squares underflow. */
    return (extent){squares < 1e-30F ? largest * sqrtf((float)width) : sqrtf(squares), largest};
}

/* Rounds to multiples of `step`, at most `most` of them, and returns the length of what is lost. */
static float encode(const float *vector, int32_t width, float step, float most, int8_t *codes) {
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int32_t at = 0; at < width; at++) {
        float steps = vector[at] / step;
        steps = CLAMP(steps, -most, most);
        int32_t code = (int32_t)(steps + CODE_ZERO + 0.5F) - CODE_ZERO;
        codes[at] = (int8_t)code;
        squares += (steps - (float)code) * (steps - (float)code);
    }
    return step * sqrtf(squares);
}

static float step_for(float largest, float most) {
    return MAX(largest / most, 1e-15F);
}

typedef struct sketching {
    dense matrix;
    sketch *coded;
    extent *extents;
} sketching;

static thaw_status begin_tiles(void *shared, worker *self) {
    int8_t *codes = NULL;
    ALLOCATE(self->context, &self->memory, codes, ((const sketching *)shared)->matrix.stride);
    self->local = codes;
    return THAW_OK;
}

static void fill_tile(const sketching *job, int64_t tile, int8_t *codes) {
    const int32_t *rows = job->coded->order + tile * TILE_ROWS;
    int64_t count = MIN(TILE_ROWS, job->coded->rows - tile * TILE_ROWS);
    uint8_t *coded = job->coded->codes + tile * tile_bytes(job->coded);
    float *facts = job->coded->facts + tile * TILE_FACTS;
    int32_t width = job->matrix.stride;
    facts[TILE_LENGTH] = job->extents[rows[0]].length;
    for (int row = 0; row < count; row++) {
        float step = step_for(job->extents[rows[row]].largest, LARGEST_CODE);
        facts[TILE_STEP] = MAX(facts[TILE_STEP], step);
    }
    for (int row = 0; row < count; row++) {
        float error =
            encode(dense_row(job->matrix, rows[row]), width, facts[TILE_STEP], LARGEST_CODE, codes);
        facts[TILE_ERROR] = MAX(facts[TILE_ERROR], error);
        for (int32_t at = 0; at < width; at++) {
            coded[(at / QUAD * TILE_ROWS + row) * QUAD + at % QUAD] =
                (uint8_t)(codes[at] + CODE_ZERO);
        }
    }
}

static thaw_status fill_tiles(void *shared, worker *self, int64_t first, int64_t end) {
    for (int64_t tile = first; tile < end; tile++) {
        fill_tile(shared, tile, self->local);
    }
    return THAW_OK;
}

thaw_status sketch_build(thaw_context *context, arena *memory, dense matrix, sketch *built) {
    SCRATCH(scratch);
    sketching job = {matrix, built};
    keyed *order = NULL;
    *built = (sketch){.rows = matrix.rows, .columns = matrix.columns};
    ALLOCATE(context, &scratch, order, 2 * (int64_t)matrix.rows);
    ALLOCATE(context, &scratch, job.extents, matrix.rows);
    ALLOCATE(context, memory, built->order, matrix.rows);
    ALLOCATE(context, memory, built->codes, sketch_tiles(built) * tile_bytes(built));
    ALLOCATE(context, memory, built->facts, sketch_tiles(built) * TILE_FACTS);
    for (int32_t row = 0; row < matrix.rows; row++) {
        job.extents[row] = extent_of(dense_row(matrix, row), matrix.columns);
        order[row] = (keyed){key_of_number(-job.extents[row].length), row};
    }
    sort_keyed(order, order + matrix.rows, matrix.rows);
    for (int32_t place = 0; place < matrix.rows; place++) {
        built->order[place] = (int32_t)order[place].index;
    }
    return parallel_run(context, &(parallel_loop){.count = sketch_tiles(built),
                                                  .grain = 256,
                                                  .shared = &job,
                                                  .begin = begin_tiles,
                                                  .body = fill_tiles});
}

typedef struct open_query {
    sketch_query given;
    coded_vector coded;
    float step;
    float length;
    float error;
} open_query;

static open_query encode_query(sketch_query given, int32_t width) {
    extent size = extent_of(given.vector, width);
    open_query query = {.given = given,
                        .coded = {given.room, width / QUAD},
                        .step = step_for(size.largest, LARGEST_QUERY_CODE),
                        .length = size.length * (1 + SLACK)};
    query.error = encode(given.vector, width, query.step, LARGEST_QUERY_CODE, given.room) +
                  SLACK * size.length;
    for (int32_t at = 0; at < width; at++) {
        query.coded.sum += given.room[at];
    }
    return query;
}

static void offer_rows(const sketch_search *search, sketch_query query, int64_t first,
                       uint32_t passed) {
    int32_t rows[TILE_ROWS];
    float scores[TILE_ROWS];
    int32_t count = 0;
    for (; passed && first + __builtin_ctz(passed) < search->coded->rows; passed &= passed - 1) {
        rows[count] = search->coded->order[first + __builtin_ctz(passed)];
        count += search->admits(query.asker, rows[count]);
    }
    search->kernel->score_rows(search->matrix, rows, count, query.vector, scores);
    for (int32_t at = 0; at < count; at++) {
        scores[at] *= search->reciprocal_length ? search->reciprocal_length[rows[at]] : 1;
        if (isfinite(scores[at])) {
            best_offer(query.kept, (scored){scores[at], rows[at]});
        }
    }
}

/* The product that a row of the tile needs if, over its length, it is to reach the bar. No row is
 * shorter than the next tile's first. */
static float bar_by_angle(const sketch *coded, int64_t tile, float bar) {
    if (bar <= 0) {
        return -INFINITY;
    }
    bool is_last = tile + 1 == sketch_tiles(coded);
    return is_last ? 0 : bar * (1 - SLACK) * coded->facts[(tile + 1) * TILE_FACTS + TILE_LENGTH];
}

/* False once no row from this tile on can enter the list. With rounded vectors u' and v',
 * u.v - u'.v' = (u - u').v + u'.(v - v'), and Cauchy-Schwarz bounds both terms. */
static bool search_tile(const sketch_search *search, const open_query *query, int64_t tile) {
    const float *facts = search->coded->facts + tile * TILE_FACTS;
    float bar = bar_of(query->given.kept);
    if (search->reciprocal_length) {
        bar = bar_by_angle(search->coded, tile, bar);
    } else if (query->length * facts[TILE_LENGTH] < bar) {
        return false;
    }
    float lost =
        query->error * facts[TILE_LENGTH] + (query->length + query->error) * facts[TILE_ERROR];
    uint32_t passed =
        search->kernel->screen_tile(search->coded->codes + tile * tile_bytes(search->coded),
                                    &query->coded, query->step * facts[TILE_STEP], bar - lost);
    if (passed) {
        offer_rows(search, query->given, tile * TILE_ROWS, passed);
    }
    return true;
}

void sketch_find(const sketch_search *search, const sketch_query *queries, int32_t count) {
    open_query open[MOST_SKETCH_QUERIES];
    for (int32_t at = 0; at < count; at++) {
        open[at] = encode_query(queries[at], dense_stride(search->coded->columns));
    }
    for (int64_t tile = 0; count > 0 && tile < sketch_tiles(search->coded); tile++) {
        for (int32_t at = count - 1; at >= 0; at--) {
            if (!search_tile(search, &open[at], tile)) {
                open[at] = open[--count];
            }
        }
    }
}
