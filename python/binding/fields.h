/* Keyword arguments into the library's option structs. None leaves a field as it is. */
#pragma once

#include "handles.h"

#include <stddef.h>

typedef enum field_type {
    FIELD_HANDLE,   /* a pointer, of the field's `handle` kind */
    FIELD_OBJECT,   /* PyObject *, borrowed */
    FIELD_FLAG,     /* bool */
    FIELD_SIDE,     /* thaw_side, from "users" or "items" */
    FIELD_SEED,     /* uint64_t */
    FIELD_COUNT,    /* int64_t, at least 1, since the library takes 0 for its default */
    FIELD_POSITIVE, /* double, above 0 for the same reason */
    FIELD_REAL,     /* double */
    FIELD_TEXT,     /* const char * */
    FIELD_PATH,     /* const char * */
    FIELD_ID,       /* const char * */
    FIELD_TEXTS,    /* thaw_strings, from a str or many */
    FIELD_IDS, /* thaw_strings, from a list, a memoryview of int64s, or a table and its column */
    FIELD_INTEGERS, /* thaw_integers, from an int or many */
    FIELD_BUFFER,   /* a `buffer` */
    FIELD_FRAME,    /* const thaw_frame * */
} field_type;

typedef struct field {
    const char *name; /* NULL ends a list */
    field_type type;
    size_t offset;
    bool is_required;
    handle_kind handle;
} field;

typedef struct buffer {
    void *bytes;
    int64_t size;
} buffer;

#define REQUIRED true

/* The fields of a thaw_data_options at that offset. */
/* clang-format off */
#define DATA_FIELDS(at)                                                                            \
    {"feedback", FIELD_TEXT, (at) + offsetof(thaw_data_options, feedback)},                        \
    {"weights", FIELD_TEXTS, (at) + offsetof(thaw_data_options, weights)},                         \
    {"types", FIELD_TEXTS, (at) + offsetof(thaw_data_options, types)},                             \
    {"seed", FIELD_SEED, (at) + offsetof(thaw_data_options, seed)}
/* clang-format on */

/* Fills `target`. Every call also takes `threads` and `progress`. False, with an exception set, for
 * a keyword that is unknown, missing or of the wrong type. */
bool unpack(call *self, PyObject *keywords, const field *fields, void *target);

/* Declares a function of the module. All take only keywords. */
#define FUNCTION(name)                                                                             \
    PyObject *name(PyObject *module __attribute__((unused)),                                       \
                   PyObject *positional __attribute__((unused)), PyObject *keywords)
