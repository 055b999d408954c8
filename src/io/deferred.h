/* Checks that wait until a user is asked about.
 *
 * Most of a large model is in arrays with a row for each user, and an answer needs one row of
 * each. Whatever reads a loaded user's events, features or factors must first call check_users. */
#pragma once

#include "data/dataset.h"
#include "io/checksum.h"

#include <stdatomic.h>

typedef struct deferred_array {
    summed_bytes section;
    const int64_t *start; /* where each user's entries begin; NULL if each has one */
    int64_t entry_bytes;
    atomic_bool *is_piece_checked;
} deferred_array;

/* A matrix whose offsets are sound, and what its entries must meet. */
typedef struct row_rules {
    section_name name;
    sparse matrix;
    const uint8_t *kind; /* if present, orders the entries that share an index */
    int32_t kinds;
    const sparse *events; /* if present, each row has exactly the indices of its row there */
} row_rules;

typedef struct deferred {
    const char *path;
    int32_t users;
    atomic_bool *is_block_checked;
    int32_t array_count;
    deferred_array *arrays;
    int32_t rules_count;
    row_rules *rules;
} deferred;

/* Checks rows [first, end) now. */
THAW_CHECKED thaw_status check_rows(thaw_context *context, const row_rules *rules, int32_t first,
                                    int32_t end);

/* Sets `users`, before anything is checked. */
THAW_CHECKED thaw_status deferred_open(thaw_context *context, arena *memory, int32_t users,
                                       deferred *checks);

/* Any thread may call these at any time; each check is made about once. Indices that are no trained
 * user's are passed over. */
THAW_CHECKED thaw_status check_users(thaw_context *context, const dataset *data, int32_t first,
                                     int32_t end);

static inline thaw_status check_user(thaw_context *context, const dataset *data, int32_t user) {
    return check_users(context, data, user, user + 1);
}

/* Checks every user's row of the matrix, and nothing else that waits. Each call checks again. */
THAW_CHECKED thaw_status check_matrix(thaw_context *context, const dataset *data);

static inline thaw_status check_every_user(thaw_context *context, const dataset *data) {
    return check_users(context, data, 0, INT32_MAX);
}
