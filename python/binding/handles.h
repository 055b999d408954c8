/* The library's handles as capsules, which free them. */
#pragma once

#include "call.h"

typedef enum handle_kind {
    HANDLE_DATA,
    HANDLE_MODEL,
    HANDLE_VIEW,
    HANDLE_TABLE,
    HANDLE_EVALUATION,
    HANDLE_TUNING,
    HANDLE_TRIALS, /* a table that its tuning owns */
} handle_kind;

/* Takes over the handle, and keeps `owner`, which may be NULL, alive with it. If an exception is
 * set, it frees the handle and returns NULL, so it may follow a RUN that failed. */
PyObject *handle_wrap(handle_kind kind, void *handle, PyObject *owner);

/* NULL, with an exception set, if the object is anything else. */
void *handle_unwrap(handle_kind kind, PyObject *capsule);

/* For a handle that the library is about to free: the capsule no longer holds it. */
void handle_disown(PyObject *capsule);
