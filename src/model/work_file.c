#include "model/work_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_array(uint64_t hash, const void *values, int64_t count, size_t size) {
    return values ? XXH3_64bits_withSeed(values, (size_t)count * size, hash) : hash;
}

static uint64_t hash_row(uint64_t hash, sparse_row row) {
    hash = hash_array(hash, row.index, row.count, sizeof *row.index);
    return hash_array(hash, row.value, row.count, sizeof *row.value);
}

/* A sum over the users, in halves that cannot overflow. */
static uint64_t hash_feedback(const dataset *data) {
    int64_t halves[2] = {0};
    span own = own_block(&data->owners, data->matrix.rows);
    for (int32_t user = (int32_t)own.first; user < own.end; user++) {
        event_row events = events_of(&data->events, user);
        uint64_t hash = hash_row((uint64_t)user, row_of(&data->matrix, user));
        hash = hash_array(hash, events.time, events.entries.count, sizeof *events.time);
        halves[0] += (int64_t)(hash >> 32);
        halves[1] += (int64_t)(hash & UINT32_MAX);
    }
    TEAM_ADD(data->owners.team, &halves[0], 2);
    return hash_array(data->seed + has_ratings(data), halves, 2, sizeof *halves);
}

uint64_t hash_dataset(const dataset *data) {
    uint64_t hash = hash_feedback(data);
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        const attribute_rows *attributes = &data->attributes[side];
        const sparse *entries = &attributes->entries;
        hash = hash_array(hash, entries->start, entries->rows + 1, sizeof *entries->start);
        hash = hash_array(hash, entries->index, sparse_count(entries), sizeof *entries->index);
        hash = hash_array(hash, attributes->values.bytes, attributes->values.size, 1);
        /* The columns' types show here. Computed values may round otherwise on another CPU. */
        hash = hash_array(hash, data->features[side].index, sparse_count(&data->features[side]),
                          sizeof(int32_t));
    }
    return hash;
}

thaw_status store_copy(store file, const char *name, void *array, int64_t bytes) {
    char *stored = array;
    STORE(file, name, stored, bytes);
    if (file.is_loading) {
        memcpy(array, stored, (size_t)bytes);
    }
    return THAW_OK;
}

/* A checkpoint with no round in it yet serves any run. */
static thaw_status store_run(store file, void *content) {
    const work_file *run = content;
    int64_t found = run->fingerprint;
    if (!store_has(file, "checkpoint", run)) {
        return FAIL(file.context, THAW_BAD_INPUT, "it is not a checkpoint");
    }
    TRY(store_size(file, "checkpoint", &found, INT64_MAX));
    if (!store_has(file, "rounds", run->rounds)) {
        return THAW_OK;
    }
    if (found != run->fingerprint) {
        return FAIL(file.context, THAW_BAD_INPUT, "it comes from other data, options or seed");
    }
    if (!run->rounds) {
        return THAW_OK;
    }
    TRY(store_count(file, "rounds", run->rounds, run->most_rounds));
    return run->describe(file, run->content);
}

static thaw_status with_advice(thaw_context *context, thaw_status status) {
    if (status != THAW_OK) {
        set_message(context, "%s. To start afresh, name another checkpoint or remove this one",
                    context->message);
    }
    return status;
}

/* Importing, unlike loading, may leave sections unread. */
thaw_status work_file_claim(thaw_context *context, work_file run) {
    if (!*run.path) {
        return THAW_OK;
    }
    bool is_missing = access(run.path, F_OK) != 0 && errno == ENOENT;
    TRY(is_missing ? store_save(context, run.path, store_run, &run)
                   : with_advice(context, store_import(context, run.path, store_run, &run)));
    team_total(context->team, 0); /* no process goes on until the first has made the file */
    return THAW_OK;
}

thaw_status work_file_save(thaw_context *context, work_file run) {
    return *run.path ? store_save(context, run.path, store_run, &run) : THAW_OK;
}

thaw_status work_file_resume(thaw_context *context, work_file run) {
    SCRATCH(scratch);
    if (!*run.path) {
        return THAW_OK;
    }
    __attribute__((cleanup(mapping_close))) mapping mapped = {0};
    TRY(with_advice(context, store_load(context, &scratch, run.path, store_run, &run, &mapped)));
    double least = *run.rounds;
    double most = least;
    team_widen(context->team, &least, &most);
    if (least != most) {
        return FAIL(context, THAW_BAD_INPUT, "%s is not the same file for every process", run.path);
    }
    if (*run.rounds > 0) {
        notify(context, "resuming after %s %d, from %s", run.round, *run.rounds, run.path);
    }
    return THAW_OK;
}
