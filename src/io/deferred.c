#include "io/deferred.h"

#include "base/numbers.h"
#include "base/parallel.h"

#include <math.h>

enum { BLOCK_USERS = 256, BLOCKS_TO_A_TASK = 64 };

static bool is_row_valid(const row_rules *rules, int32_t row) {
    const sparse *matrix = &rules->matrix;
    bool is_valid = true;
    int64_t before = -1;
    for (int64_t at = matrix->start[row]; at < matrix->start[row + 1]; at++) {
        int32_t kind = rules->kind ? rules->kind[at] : 0;
        int64_t order = (int64_t)matrix->index[at] * 256 + kind;
        is_valid &= (order > before) & (matrix->index[at] < matrix->columns) &
                    (!rules->kind || kind < rules->kinds) &
                    (!matrix->value || fabs(matrix->value[at]) < 1e30);
        before = order;
    }
    return is_valid;
}

static bool has_same_indices(sparse_row row, sparse_row events) {
    int32_t at = -1;
    for (int32_t next = 0; next < events.count; next++) {
        at += next == 0 || events.index[next] != events.index[next - 1];
        if (at == row.count || row.index[at] != events.index[next]) {
            return false;
        }
    }
    return at + 1 == row.count;
}

thaw_status check_rows(thaw_context *context, const row_rules *rules, int32_t first, int32_t end) {
    for (int32_t row = first; row < end; row++) {
        if (!is_row_valid(rules, row) ||
            (rules->events &&
             !has_same_indices(row_of(&rules->matrix, row), row_of(rules->events, row)))) {
            return refuse_section(context, rules->name);
        }
    }
    return THAW_OK;
}

thaw_status deferred_open(thaw_context *context, arena *memory, int32_t users, deferred *checks) {
    checks->users = users;
    ALLOCATE(context, memory, checks->is_block_checked, divide_up(users, BLOCK_USERS));
    return THAW_OK;
}

static int64_t offset_of(const deferred_array *array, int32_t user) {
    return (array->start ? array->start[user] : user) * array->entry_bytes;
}

/* The last block takes any rows beyond the users'. */
static thaw_status check_block(thaw_context *context, const deferred *checks, int64_t block) {
    int32_t first = (int32_t)block * BLOCK_USERS;
    int32_t end = MIN(first + BLOCK_USERS, checks->users);
    for (int32_t at = 0; at < checks->array_count; at++) {
        const deferred_array *array = &checks->arrays[at];
        int64_t last = end == checks->users ? count_pieces(&array->section)
                                            : divide_up(offset_of(array, end), PIECE_BYTES);
        for (int64_t piece = offset_of(array, first) / PIECE_BYTES; piece < last; piece++) {
            if (!array->is_piece_checked[piece]) {
                TRY(check_pieces(context, &array->section, piece, piece + 1));
                array->is_piece_checked[piece] = true;
            }
        }
    }
    for (int32_t at = 0; at < checks->rules_count; at++) {
        TRY(check_rows(context, &checks->rules[at], first, end));
    }
    checks->is_block_checked[block] = true;
    return THAW_OK;
}

typedef struct checking {
    const deferred *checks;
    int64_t first;
} checking;

static thaw_status check_blocks(void *shared, worker *self, int64_t first, int64_t end) {
    const checking *job = shared;
    for (int64_t block = job->first + first; block < job->first + end; block++) {
        if (!job->checks->is_block_checked[block]) {
            TRY(check_block(self->context, job->checks, block));
        }
    }
    return THAW_OK;
}

thaw_status check_users(thaw_context *context, const dataset *data, int32_t first, int32_t end) {
    checking job = {data->unchecked, MAX(first, 0) / BLOCK_USERS};
    if (!job.checks || end <= 0 || first >= job.checks->users) {
        return THAW_OK;
    }
    int64_t last = divide_up(MIN(end, job.checks->users), BLOCK_USERS);
    while (job.first < last && job.checks->is_block_checked[job.first]) {
        job.first++;
    }
    if (job.first == last) {
        return THAW_OK;
    }
    thaw_status status = parallel_run(context, &(parallel_loop){.count = last - job.first,
                                                                .grain = BLOCKS_TO_A_TASK,
                                                                .shared = &job,
                                                                .body = check_blocks});
    if (status != THAW_OK) {
        set_message(context, "cannot use %s: %s", job.checks->path, context->message);
    }
    return status;
}

thaw_status check_matrix(thaw_context *context, const dataset *data) {
    if (!data->unchecked) {
        return THAW_OK;
    }
    SCRATCH(scratch);
    const deferred *all = data->unchecked;
    deferred some = {.path = all->path};
    TRY(deferred_open(context, &scratch, all->users, &some));
    ALLOCATE(context, &scratch, some.arrays, all->array_count);
    for (int32_t at = 0; at < all->array_count; at++) {
        const void *bytes = all->arrays[at].section.bytes;
        if (bytes == data->matrix.index || bytes == data->matrix.value) {
            some.arrays[some.array_count++] = all->arrays[at];
        }
    }
    for (int32_t at = 0; at < all->rules_count; at++) {
        if (all->rules[at].matrix.index == data->matrix.index) {
            some.rules = &all->rules[at];
            some.rules_count = 1;
        }
    }
    return check_every_user(context, &(dataset){.unchecked = &some});
}
