/* One piece of the server's work, such as a request or a retraining, and how it failed. Functions
 * that take a task return false once it has failed. */
#pragma once

#include "thaw.h"

#include <jansson.h>
#include <stdlib.h>

/* Failures are named by the HTTP status that reports them. */
typedef enum failure {
    NO_FAILURE,
    BAD_REQUEST = 400,
    UNAUTHORISED = 401,
    FORBIDDEN = 403,
    NOT_FOUND = 404,
    WRONG_METHOD = 405,
    CONFLICT = 409,
    TOO_LARGE = 413,
    WRONG_MEDIA = 415,
    UNUSABLE = 422,
    TOO_BUSY = 429,
    BROKEN = 500,
    NOT_IMPLEMENTED = 501,
    STOPPING = 503,
    DISK_FULL = 507,
} failure;

typedef struct task {
    thaw_context context; /* its message tells the cause of the failure */
    failure failure;
    struct database *database;
    const struct generation *trained; /* the model that the log is laid over */
    int64_t position;                 /* in the log, of what the task writes */
    bool changes_catalogue;
} task;

/* Returns from the caller unless the step succeeds. */
#define NEED(step)                                                                                 \
    do {                                                                                           \
        if (!(step)) {                                                                             \
            return false;                                                                          \
        }                                                                                          \
    } while (0)

/* Only a task's first failure is kept. */
__attribute__((format(printf, 3, 4))) void note_failure(task *work, failure kind,
                                                        const char *format, ...);

#define FAIL(work, kind, ...) (note_failure(work, kind, __VA_ARGS__), false)

/* Takes over the outcome of a call to the library. */
bool succeeds(task *work, thaw_status status);

/* Fails the task if an allocation gave NULL. */
static inline bool allocated(task *work, const void *pointer) {
    return pointer || FAIL(work, BROKEN, "out of memory");
}

/* Zeroed memory for the caller to free; NULL fails the task. */
void *allocate(task *work, size_t size);

/* Whether an errno says that there is no room to write. */
bool means_no_room(int error);

/* Both take over `value`, which may be the NULL of a failed allocation. */
bool append(task *work, json_t *array, json_t *value);
bool put(task *work, json_t *object, const char *key, json_t *value);

/* The string under that key, or "". */
const char *text_in(const json_t *object, const char *key);

/* Declares a handle that is freed when its scope ends. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration
#define OWNED(type) __attribute__((cleanup(release_##type))) type *

static inline void release_char(char **text) {
    free(*text);
}

static inline void release_json_t(json_t **value) {
    json_decref(*value);
}

static inline void release_thaw_table(thaw_table **table) {
    thaw_table_free(*table);
}

static inline void release_thaw_data(thaw_data **data) {
    thaw_data_free(*data);
}

static inline void release_thaw_view(thaw_view **view) {
    thaw_view_free(*view);
}

static inline void release_thaw_model(thaw_model **model) {
    thaw_model_free(*model);
}
