/* A checkpoint: the file in which a run saves itself after each round, and from which it resumes.
 * Every process of a team reads it, and the first writes it. */
#pragma once

#include "io/store.h"

typedef struct work_file {
    const char *path;    /* empty: each function here does nothing */
    int64_t fingerprint; /* of all that shapes the run; not negative */
    const char *round;   /* what one is called: "epoch" */
    int32_t most_rounds;
    /* NULL before the run has begun: */
    int32_t *rounds; /* those that are done */
    store_function describe;
    void *content;
} work_file;

/* Checks that the file is this run's, or makes it, so that a mistake shows before any work. */
THAW_CHECKED thaw_status work_file_claim(thaw_context *context, work_file run);
THAW_CHECKED thaw_status work_file_resume(thaw_context *context, work_file run);
THAW_CHECKED thaw_status work_file_save(thaw_context *context, work_file run);

/* store_array that copies when loading, since the run goes on to write to the array. */
THAW_CHECKED thaw_status store_copy(store file, const char *name, void *array, int64_t bytes);

/* For fingerprints. A NULL array changes nothing. */
uint64_t hash_array(uint64_t hash, const void *values, int64_t count, size_t size);

/* Of the seed, the feedback and the attributes, however many processes hold them. */
uint64_t hash_dataset(const dataset *data);
