/* With H = X'(XX' + penalty)^-1 X = I - penalty (X'X + penalty)^-1, the weight from item j to item
 * k is H[j][k] / (1 - H[k][k]). H comes from whichever of the two inverses is smaller. */
#include "factor/ease.h"

#include "base/best.h"
#include "base/numbers.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

enum { BLOCK = 32 };

typedef struct solving {
    const kernels *kernel;
    float penalty;
    bool is_dual;   /* the inverse is among users */
    int32_t *items; /* those that take part, ascending; the matrices below number them anew */
    sparse by_item;
    sparse by_user;
    float *values; /* by_item's, in single precision */
    dense inverse;
    float *gain; /* 1 / (1 - H[k][k]) */
    ease_weights *fitted;
    scored *kept; /* EASE_KEPT for each item that takes part, unless all are kept */
} solving;

/* Copies the rows that have entries; if there are more than `most`, the fullest. */
static thaw_status keep_fullest(thaw_context *context, arena *memory, const sparse *matrix,
                                int32_t most, sparse *kept, int32_t **rows) {
    keyed *order = NULL;
    int32_t count = 0;
    ALLOCATE(context, memory, order, 2 * (int64_t)matrix->rows);
    for (int32_t row = 0; row < matrix->rows; row++) {
        order[count] = (keyed){(uint64_t)(INT32_MAX - row_of(matrix, row).count), row};
        count += row_of(matrix, row).count > 0;
    }
    sort_keyed(order, order + count, count);
    *kept = (sparse){.rows = MIN(count, most), .columns = matrix->columns};
    for (int32_t at = 0; at < kept->rows; at++) {
        order[at].key = (uint64_t)order[at].index;
    }
    sort_keyed(order, order + count, kept->rows);
    TRY(sparse_allocate(context, memory, kept, sparse_count(matrix), true));
    ALLOCATE(context, memory, *rows, kept->rows);
    for (int32_t at = 0; at < kept->rows; at++) {
        (*rows)[at] = (int32_t)order[at].index;
        sparse_row row = row_of(matrix, (*rows)[at]);
        for (int32_t next = 0; next < row.count; next++) {
            kept->index[kept->start[at] + next] = row.index[next];
            kept->value[kept->start[at] + next] = value_at(row, next);
        }
        kept->start[at + 1] = kept->start[at] + row.count;
    }
    return THAW_OK;
}

static thaw_status select_part(thaw_context *context, arena *memory, const sparse *matrix,
                               solving *job) {
    SCRATCH(scratch);
    sparse active = {0};
    sparse transposed = {0};
    int32_t *users = NULL;
    TRY(keep_fullest(context, &scratch, matrix, INT32_MAX, &active, &users));
    TRY(sparse_transpose(context, &scratch, &active, &transposed));
    int32_t most = active.rows <= EASE_MOST_SOLVED ? INT32_MAX : EASE_MOST_SOLVED;
    TRY(keep_fullest(context, memory, &transposed, most, &job->by_item, &job->items));
    job->is_dual = active.rows < job->by_item.rows;
    ALLOCATE(context, memory, job->values, sparse_count(&job->by_item));
    for (int64_t at = 0; at < sparse_count(&job->by_item); at++) {
        job->values[at] = (float)job->by_item.value[at];
    }
    return sparse_transpose(context, memory, &job->by_item, &job->by_user);
}

/* The lower triangle is enough for inverting. */
static thaw_status fill_gram(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const solving *job = shared;
    const sparse *rows = job->is_dual ? &job->by_user : &job->by_item;
    const sparse *columns = job->is_dual ? &job->by_item : &job->by_user;
    for (int32_t row = (int32_t)first; row < end; row++) {
        sparse_row own = row_of(rows, row);
        float *sums = dense_row(job->inverse, row);
        for (int32_t at = 0; at < own.count; at++) {
            add_sparse_row(row_below(row_of(columns, own.index[at]), row + 1),
                           (float)value_at(own, at), sums);
        }
        sums[row] += job->penalty;
    }
    return THAW_OK;
}

static weighted_rows users_of(const solving *job, int32_t item) {
    int64_t first = job->by_item.start[item];
    return (weighted_rows){row_of(&job->by_item, item).count, job->by_item.index + first,
                           job->values + first};
}

static thaw_status find_gains(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const solving *job = shared;
    for (int32_t item = (int32_t)first; item < end; item++) {
        double unexplained = job->is_dual ? 1 : job->penalty * dense_row(job->inverse, item)[item];
        weighted_rows users = users_of(job, item);
        for (int32_t a = 0; job->is_dual && a < users.count; a++) {
            const float *row = dense_row(job->inverse, users.index[a]);
            for (int32_t b = 0; b < users.count; b++) {
                unexplained -= users.weight[a] * users.weight[b] * row[users.index[b]];
            }
        }
        unexplained = MAX(unexplained, 1e-6);
        job->gain[item] = (float)(1 / unexplained);
        job->fitted->inverse_diagonal[job->items[item]] = (float)(unexplained / job->penalty);
    }
    return THAW_OK;
}

typedef struct block_space {
    dense rows;   /* BLOCK rows of H */
    dense solved; /* users x BLOCK: the inverse times the block's columns of X */
    float *sum;
} block_space;

static thaw_status begin_blocks(void *shared, worker *self) {
    const solving *job = shared;
    block_space *space = NULL;
    ALLOCATE(self->context, &self->memory, space, 1);
    ALLOCATE(self->context, &self->memory, space->sum, MAX(job->inverse.stride, BLOCK));
    self->local = space;
    TRY(dense_allocate(self->context, &self->memory, job->inverse.rows, BLOCK, &space->solved));
    return dense_allocate(self->context, &self->memory, BLOCK, job->by_item.rows, &space->rows);
}

static void fill_dual_rows(const solving *job, const block_space *space, int32_t first,
                           int32_t count) {
    for (int32_t next = 0; next < count; next++) {
        memset(space->sum, 0, (size_t)job->inverse.stride * sizeof *space->sum);
        job->kernel->add_rows(job->inverse, users_of(job, first + next), space->sum);
        for (int32_t user = 0; user < job->inverse.rows; user++) {
            dense_row(space->solved, user)[next] = space->sum[user];
        }
    }
    for (int32_t item = 0; item < job->by_item.rows; item++) {
        memset(space->sum, 0, BLOCK * sizeof *space->sum);
        job->kernel->add_rows(space->solved, users_of(job, item), space->sum);
        for (int32_t next = 0; next < count; next++) {
            dense_row(space->rows, next)[item] = space->sum[next];
        }
    }
}

static void keep_row(const solving *job, int32_t from, const float *row, float scale) {
    best strongest = {.entries = job->kept ? job->kept + (int64_t)from * EASE_KEPT : NULL,
                      .capacity = EASE_KEPT};
    for (int32_t to = 0; to < job->by_item.rows; to++) {
        float weight = to == from ? 0 : scale * row[to] * job->gain[to];
        if (job->kept) {
            best_offer(&strongest, (scored){fabsf(weight), to, weight < 0});
        } else {
            dense_row(job->fitted->all, job->items[from])[job->items[to]] = weight;
        }
    }
}

static thaw_status fill_weights(void *shared, worker *self, int64_t first, int64_t end) {
    const solving *job = shared;
    const block_space *space = self->local;
    if (job->is_dual) {
        fill_dual_rows(job, space, (int32_t)first, (int32_t)(end - first));
    }
    for (int32_t item = (int32_t)first; item < end; item++) {
        keep_row(job, item,
                 job->is_dual ? dense_row(space->rows, item - first)
                              : dense_row(job->inverse, item),
                 job->is_dual ? 1 : -job->penalty);
    }
    return THAW_OK;
}

static thaw_status gather_strongest(thaw_context *context, arena *memory, const solving *job) {
    SCRATCH(scratch);
    triplets weights = {0};
    for (int64_t at = 0; job->kept && at < (int64_t)job->by_item.rows * EASE_KEPT; at++) {
        scored kept = job->kept[at];
        if (kept.score > 0) {
            TRY(triplets_add(context, &scratch, &weights,
                             (struct triplet){job->items[at / EASE_KEPT], job->items[kept.index],
                                              kept.note ? -kept.score : kept.score}));
        }
    }
    return sparse_from_triplets(context, memory, &weights, &job->fitted->strongest);
}

thaw_status ease_fit(thaw_context *context, arena *memory, const sparse *matrix, double penalty,
                     ease_weights *fitted) {
    SCRATCH(scratch);
    int32_t items = matrix->columns;
    *fitted = (ease_weights){.strongest = {items, items}};
    solving job = {.penalty = (float)penalty, .fitted = fitted};
    TRY(kernels_choose(context, &job.kernel));
    TRY(select_part(context, &scratch, matrix, &job));
    int32_t size = job.is_dual ? job.by_user.rows : job.by_item.rows;
    TRY(dense_allocate(context, &scratch, size, size, &job.inverse));
    ALLOCATE(context, &scratch, job.gain, job.by_item.rows);
    ALLOCATE(context, memory, fitted->inverse_diagonal, items);
    if (items <= EASE_MOST_DENSE) {
        TRY(dense_allocate(context, memory, items, items, &fitted->all));
    } else {
        ALLOCATE(context, &scratch, job.kept, (int64_t)job.by_item.rows * EASE_KEPT);
    }
    parallel_loop loop = {
        .stage = "Solving EASE", .count = size, .grain = BLOCK, .shared = &job, .body = fill_gram};
    TRY(parallel_run(context, &loop));
    TRY(dense_invert(context, job.inverse));
    loop.count = job.by_item.rows;
    loop.body = find_gains;
    TRY(parallel_run(context, &loop));
    loop.begin = begin_blocks;
    loop.body = fill_weights;
    TRY(parallel_run(context, &loop));
    return gather_strongest(context, memory, &job);
}

void ease_score(const kernels *kernel, const ease_weights *weights, weighted_rows history,
                float *scores) {
    if (weights->all.at) {
        kernel->add_rows(weights->all, history, scores);
        return;
    }
    for (int32_t at = 0; at < history.count; at++) {
        add_sparse_row(row_of(&weights->strongest, history.index[at]), history.weight[at], scores);
    }
}
