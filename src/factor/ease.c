/* With H = X'(XX' + penalty)^-1 X = I - penalty (X'X + penalty)^-1, the weight from item j to item
 * k is H[j][k] / (1 - H[k][k]). H comes from whichever of the two inverses is smaller. */
#include "factor/ease.h"

#include "base/best.h"
#include "base/numbers.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/team.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BLOCK = STRONG_COLUMNS };

typedef struct solving {
    const kernels *kernel;
    float penalty;
    bool is_dual;   /* the inverse is among users */
    int32_t *items; /* those that take part, ascending; the matrices below number them anew */
    sparse by_item;
    sparse by_user;
    float *values[2]; /* by_user's and by_item's, in single precision */
    dense inverse;
    float *gain; /* 1 / (1 - H[k][k]) */
    ease_weights *fitted;
    int32_t *kept_counts; /* for each item that takes part; NULL if all weights are kept */
    /* For the dual form, `by_item` again with the most used first, and each row's item and gain. */
    sparse ranked;
    float *ranked_values;
    int32_t *ranked_items;
    float *ranked_gains;
} solving;

/* Which rows to copy: those that have entries, but if there are more than `most`, the fullest. */
typedef struct row_choice {
    int32_t most;
    bool is_fullest_first; /* otherwise they keep their order */
} row_choice;

static thaw_status keep_fullest(thaw_context *context, arena *memory, const sparse *matrix,
                                row_choice choice, sparse *kept, int32_t **rows) {
    keyed *order = NULL;
    int32_t count = 0;
    ALLOCATE(context, memory, order, 2 * (int64_t)matrix->rows);
    for (int32_t row = 0; row < matrix->rows; row++) {
        order[count] = (keyed){(uint64_t)(INT32_MAX - row_of(matrix, row).count), row};
        count += row_of(matrix, row).count > 0;
    }
    sort_keyed(order, order + count, count);
    *kept = (sparse){.rows = MIN(count, choice.most), .columns = matrix->columns};
    for (int32_t at = 0; !choice.is_fullest_first && at < kept->rows; at++) {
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

static thaw_status narrow_values(thaw_context *context, arena *memory, const sparse *matrix,
                                 float **values) {
    ALLOCATE(context, memory, *values, sparse_count(matrix));
    for (int64_t at = 0; at < sparse_count(matrix); at++) {
        (*values)[at] = (float)matrix->value[at];
    }
    return THAW_OK;
}

static thaw_status select_part(thaw_context *context, arena *memory, const sparse *matrix,
                               ease_thrift thrift, solving *job) {
    SCRATCH(scratch);
    sparse active = {0};
    sparse transposed = {0};
    int32_t *users = NULL;
    TRY(keep_fullest(context, &scratch, matrix, (row_choice){INT32_MAX}, &active, &users));
    TRY(sparse_transpose(context, &scratch, &active, &transposed));
    int32_t most = ease_item_limit(active.rows, thrift);
    TRY(keep_fullest(context, memory, &transposed, (row_choice){most}, &job->by_item, &job->items));
    job->is_dual = active.rows < job->by_item.rows;
    TRY(sparse_transpose(context, memory, &job->by_item, &job->by_user));
    TRY(narrow_values(context, memory, &job->by_user, &job->values[THAW_USERS]));
    return narrow_values(context, memory, &job->by_item, &job->values[THAW_ITEMS]);
}

static weighted_rows entries_of(const solving *job, int side, int32_t row) {
    const sparse *matrix = side == THAW_USERS ? &job->by_user : &job->by_item;
    return (weighted_rows){row_of(matrix, row).count, row_of(matrix, row).index,
                           job->values[side] + matrix->start[row]};
}

static weighted_rows users_of(const solving *job, int32_t item) {
    return entries_of(job, THAW_ITEMS, item);
}

/* The lower triangle is enough for inverting. */
static thaw_status fill_gram(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const solving *job = shared;
    int side = job->is_dual ? THAW_USERS : THAW_ITEMS;
    for (int32_t row = (int32_t)first; row < end; row++) {
        weighted_rows own = entries_of(job, side, row);
        float *restrict sums = dense_row(job->inverse, row);
        float diagonal = job->penalty;
        for (int32_t next = 0; next < own.count; next++) {
            weighted_rows other = entries_of(job, 1 - side, own.index[next]);
            /* `other` has an entry for this row, which ends the loop. */
            for (int64_t at = 0; other.index[at] < row; at++) {
                sums[other.index[at]] += own.weight[next] * other.weight[at];
            }
            diagonal += own.weight[next] * own.weight[next];
        }
        sums[row] = diagonal;
    }
    return THAW_OK;
}

/* A row's entries are each paired with about as many others as there are rows before it. */
static thaw_status find_gram(thaw_context *context, solving *job) {
    SCRATCH(scratch);
    const sparse *rows = job->is_dual ? &job->by_user : &job->by_item;
    int64_t *costs = NULL;
    division owners = {0};
    ALLOCATE(context, &scratch, costs, (int64_t)rows->rows + 1);
    for (int32_t row = 0; row < rows->rows; row++) {
        costs[row + 1] = costs[row] + (int64_t)row * row_of(rows, row).count;
    }
    TRY(divide_work(context, &scratch, context->team, (row_costs){rows->rows, costs}, &owners));
    TRY(parallel_run_own(context, &owners,
                         &(parallel_loop){.stage = "Solving EASE",
                                          .count = rows->rows,
                                          .grain = BLOCK,
                                          .shared = job,
                                          .body = fill_gram}));
    team_gather(&owners, job->inverse.at, job->inverse.stride * (int64_t)sizeof(float));
    return THAW_OK;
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
    dense half_way; /* BLOCK x users: the block's rows of X' times the inverse */
    dense solved;   /* its transpose */
    dense weights;  /* from each of the block's items, or in the primal form from one */
    scored room[BLOCK][EASE_KEPT];
} block_space;

static thaw_status begin_blocks(void *shared, worker *self) {
    const solving *job = shared;
    block_space *space = NULL;
    ALLOCATE(self->context, &self->memory, space, 1);
    self->local = space;
    TRY(dense_allocate(self->context, &self->memory, BLOCK, job->inverse.rows, &space->half_way));
    TRY(dense_allocate(self->context, &self->memory, job->inverse.rows, BLOCK, &space->solved));
    return dense_allocate(self->context, &self->memory, job->kept_counts ? 1 : BLOCK,
                          job->by_item.rows, &space->weights);
}

/* A magnitude that at least EASE_KEPT of the weights reach, and few more. The weights are dealt
 * into groups, and the groups' largest are counted by the leading bits of their magnitudes. */
static float find_threshold(const float *weights, int32_t count) {
    enum { GROUPS = 4 * EASE_KEPT, DROPPED_BITS = 20, LEVELS = 1 << (31 - DROPPED_BITS) };
    float largest[GROUPS] = {0};
    int32_t counts[LEVELS] = {0};
    for (int32_t first = 0; first < count; first += GROUPS) {
        for (int32_t at = 0; at < MIN(GROUPS, count - first); at++) {
            float magnitude = fabsf(weights[first + at]);
            largest[at] = MAX(magnitude, largest[at]);
        }
    }
    for (int at = 0; at < GROUPS; at++) {
        int32_t bits = 0;
        memcpy(&bits, &largest[at], sizeof bits);
        counts[bits >> DROPPED_BITS]++;
    }
    int32_t level = LEVELS;
    for (int32_t reached = 0; reached < EASE_KEPT; reached += counts[level]) {
        level--;
    }
    int32_t bits = MAX(level << DROPPED_BITS, 1);
    float threshold = 0;
    memcpy(&threshold, &bits, sizeof threshold);
    return threshold;
}

/* A weight as a candidate for the strongest, with its sign as the note. */
static scored by_magnitude(float weight, int32_t to) {
    return (scored){fabsf(weight), to, weight < 0 ? -1 : 1};
}

/* Each item has EASE_KEPT places in `strongest` until close_gaps. */
static void keep_strongest(const solving *job, int32_t from, best strongest) {
    keyed order[2 * EASE_KEPT];
    for (int32_t at = 0; at < strongest.count; at++) {
        order[at] = (keyed){(uint64_t)strongest.entries[at].index, at};
    }
    sort_keyed(order, order + EASE_KEPT, strongest.count);
    for (int32_t at = 0; at < strongest.count; at++) {
        scored kept = strongest.entries[order[at].index];
        int64_t place = (int64_t)from * EASE_KEPT + at;
        job->fitted->strongest.index[place] = job->items[kept.index];
        job->fitted->strongest.value[place] = (double)kept.note * kept.score;
    }
    job->kept_counts[from] = strongest.count;
}

static void keep_all(const solving *job, int32_t from, float *weights) {
    weights[from] = 0;
    pack_row(job->fitted->all, job->items[from], weights, job->items, job->by_item.rows);
}

static thaw_status fill_primal(void *shared, worker *self, int64_t first, int64_t end) {
    const solving *job = shared;
    block_space *space = self->local;
    float *restrict weights = space->weights.at;
    for (int32_t from = (int32_t)first; from < end; from++) {
        const float *row = dense_row(job->inverse, from);
        for (int32_t to = 0; to < job->by_item.rows; to++) {
            weights[to] = -job->penalty * row[to] * job->gain[to];
        }
        if (!job->kept_counts) {
            keep_all(job, from, weights);
            continue;
        }
        weights[from] = 0;
        best strongest = {.entries = space->room[0], .capacity = EASE_KEPT};
        float threshold = find_threshold(weights, job->by_item.rows);
        for (int32_t to = 0; to < job->by_item.rows; to++) {
            if (fabsf(weights[to]) >= threshold) {
                best_offer(&strongest, by_magnitude(weights[to], to));
            }
        }
        keep_strongest(job, from, strongest);
    }
    return THAW_OK;
}

/* The most used items tend to have the strongest weights, so meeting them first raises the bars. */
static thaw_status rank_items(thaw_context *context, arena *memory, solving *job) {
    TRY(keep_fullest(context, memory, &job->by_item, (row_choice){INT32_MAX, true}, &job->ranked,
                     &job->ranked_items));
    ALLOCATE(context, memory, job->ranked_gains, job->ranked.rows);
    for (int32_t at = 0; at < job->ranked.rows; at++) {
        job->ranked_gains[at] = job->gain[job->ranked_items[at]];
    }
    return narrow_values(context, memory, &job->ranked, &job->ranked_values);
}

/* A search in which a column is one of the block's items, and a row holds the weights to an item.
 */
static strong_search search_block(const solving *job, const block_space *space, int32_t first,
                                  int32_t count) {
    strong_search search = {job->ranked.start, job->ranked.index, job->ranked_values, space->solved,
                            job->ranked_gains};
    for (int32_t next = 0; next < BLOCK; next++) {
        float *sum = dense_row(space->half_way, next);
        memset(sum, 0, (size_t)space->half_way.stride * sizeof *sum);
        if (next < count) {
            job->kernel->add_rows(job->inverse, users_of(job, first + next), sum);
        }
        search.bars[next] = next >= count ? INFINITY : job->kept_counts ? FLT_TRUE_MIN : 0;
    }
    dense_transpose(space->half_way, space->solved);
    return search;
}

static thaw_status fill_dual(void *shared, worker *self, int64_t first, int64_t end) {
    const solving *job = shared;
    block_space *space = self->local;
    int32_t items = job->by_item.rows;
    strong_search search = search_block(job, space, (int32_t)first, (int32_t)(end - first));
    best strongest[BLOCK];
    for (int next = 0; next < BLOCK; next++) {
        strongest[next] = (best){.entries = space->room[next], .capacity = EASE_KEPT};
    }
    for (int32_t at = 0; (at = job->kernel->find_strong(&search, at, items)) < items; at++) {
        int32_t to = job->ranked_items[at];
        for (uint32_t bits = search.passed; bits; bits &= bits - 1) {
            int next = __builtin_ctz(bits);
            if (!job->kept_counts) {
                dense_row(space->weights, next)[to] = search.products[next];
            } else if (to != first + next) {
                best_offer(&strongest[next], by_magnitude(search.products[next], to));
                search.bars[next] = MAX(bar_of(&strongest[next]), FLT_TRUE_MIN);
            }
        }
    }
    for (int32_t from = (int32_t)first; from < end; from++) {
        if (job->kept_counts) {
            keep_strongest(job, from, strongest[from - first]);
        } else {
            keep_all(job, from, dense_row(space->weights, from - first));
        }
    }
    return THAW_OK;
}

static void close_gaps(const solving *job) {
    const sparse *kept = &job->fitted->strongest;
    int64_t from = 0;
    for (int32_t item = 0; job->kept_counts && item < kept->rows; item++) {
        int64_t start = kept->start[item];
        size_t count = 0;
        if (from < job->by_item.rows && job->items[from] == item) {
            count = (size_t)job->kept_counts[from];
            memmove(kept->index + start, kept->index + from * EASE_KEPT, count * sizeof(int32_t));
            memmove(kept->value + start, kept->value + from * EASE_KEPT, count * sizeof(double));
            from++;
        }
        kept->start[item + 1] = start + (int64_t)count;
    }
}

thaw_status ease_fit(thaw_context *context, arena *memory, const sparse *matrix, double penalty,
                     ease_thrift thrift, ease_weights *fitted) {
    SCRATCH(scratch);
    int32_t items = matrix->columns;
    *fitted = (ease_weights){.strongest = {items, items}};
    solving job = {.penalty = (float)penalty, .fitted = fitted};
    TRY(kernels_choose(context, &job.kernel));
    TRY(select_part(context, &scratch, matrix, thrift, &job));
    int32_t size = job.is_dual ? job.by_user.rows : job.by_item.rows;
    TRY(dense_allocate(context, &scratch, size, size, &job.inverse));
    ALLOCATE(context, &scratch, job.gain, job.by_item.rows);
    ALLOCATE(context, memory, fitted->inverse_diagonal, items);
    if (items <= EASE_MOST_DENSE) {
        TRY(packed_allocate(context, memory, items, items, thrift.is_coarse, &fitted->all));
    } else {
        ALLOCATE(context, &scratch, job.kept_counts, job.by_item.rows);
    }
    int64_t places = job.kept_counts ? (int64_t)job.by_item.rows * EASE_KEPT : 0;
    TRY(sparse_allocate(context, memory, &fitted->strongest, places, true));
    TRY(find_gram(context, &job));
    TRY(dense_invert(context, job.inverse));
    parallel_loop loop = {.stage = "Solving EASE",
                          .count = job.by_item.rows,
                          .grain = BLOCK,
                          .shared = &job,
                          .body = find_gains};
    TRY(parallel_run(context, &loop));
    TRY(job.is_dual ? rank_items(context, &scratch, &job) : THAW_OK);
    loop.begin = begin_blocks;
    loop.body = job.is_dual ? fill_dual : fill_primal;
    TRY(parallel_run(context, &loop));
    close_gaps(&job);
    return THAW_OK;
}

void ease_score(const kernels *kernel, const ease_weights *weights, weighted_rows history,
                float *scores) {
    if (is_packed(weights->all)) {
        kernel->add_packed_rows(weights->all, history, NULL, (float *const[2]){scores});
    } else {
        add_sparse_rows(&weights->strongest, history.index, history.weight, history.count, scores);
    }
}

void ease_score_twice(const kernels *kernel, const ease_weights *weights, weighted_rows history,
                      const float *other_weights, float *const scores[2]) {
    if (is_packed(weights->all)) {
        kernel->add_packed_rows(weights->all, history, other_weights, scores);
        return;
    }
    ease_score(kernel, weights, history, scores[0]);
    history.weight = other_weights;
    ease_score(kernel, weights, history, scores[1]);
}
