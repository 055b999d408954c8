/* The model file: named arrays in the safetensors layout, each with a checksum.
 *
 * One function describes a structure for both directions. When saving, each call records an array;
 * when loading, the same call points at the mapped array once it has been checked, or its check has
 * been deferred. */
#pragma once

#include "io/deferred.h"

enum { FORMAT_VERSION = 1 };

typedef enum element {
    ELEMENT_U8,
    ELEMENT_I16,
    ELEMENT_I32,
    ELEMENT_I64,
    ELEMENT_F32,
    ELEMENT_F64
} element;

typedef struct store {
    thaw_context *context;
    arena *memory; /* when loading, lives as long as what is loaded */
    bool is_loading;
    struct sections *sections;
    char prefix[64];
    /* Set by store_by_user: */
    const int64_t *user_start;
    int64_t user_width;
    const thaw_team *holders; /* when saving: each array is these processes' own, end to end */
} store;

typedef thaw_status (*store_function)(store file, void *content);

/* Of a team, every process calls this, and the first writes. */
THAW_CHECKED thaw_status store_save(thaw_context *context, const char *path,
                                    store_function describe, void *content);

typedef struct mapping {
    void *bytes;
    size_t size;
} mapping;

/* Memory that takes a file's first `room` bytes, and counts them all. */
typedef struct byte_sink {
    char *bytes;
    int64_t room;
    int64_t size;
} byte_sink;

THAW_CHECKED thaw_status store_save_bytes(thaw_context *context, byte_sink *sink,
                                          store_function describe, void *content);

/* A mapping that holds a copy of a file's bytes. */
THAW_CHECKED thaw_status mapping_copy(thaw_context *context, const void *bytes, int64_t size,
                                      mapping *mapped);

/* Loaded arrays are read-only, and point into `mapped`. Close it even after a failure. If it comes
 * filled, the path only names it in messages. */
THAW_CHECKED thaw_status store_load(thaw_context *context, arena *memory, const char *path,
                                    store_function describe, void *content, mapping *mapped);
void mapping_close(mapping *mapped);

/* Reads a safetensors file that another program wrote: with store_tensor, and no checksums. */
THAW_CHECKED thaw_status store_import(thaw_context *context, const char *path,
                                      store_function describe, void *content);

/* Points at a float32 tensor of exactly that shape, which lasts until store_import returns. */
THAW_CHECKED thaw_status store_tensor(store file, const char *name, const int64_t *shape,
                                      int dimensions, const float **values);

/* The same file, with "NAME." before the names. */
store store_part(store file, const char *name);

/* The same file, for arrays in which user u has the elements from start[u] x width on, or without
 * `start` from u x width. If checks are being deferred, theirs are. */
store store_by_user(store file, const int64_t *start, int64_t width);

/* When loading a large file: starts deferring, and sets the data's `unchecked`. */
THAW_CHECKED thaw_status store_defer(store file, dataset *data);

/* Makes the checks that were deferred, and defers no more. */
THAW_CHECKED thaw_status store_settle(store file, const dataset *data);

/* When loading: checks the entries of the matrix named in `file`, or defers that. */
THAW_CHECKED thaw_status store_check_rows(store file, row_rules rules);

#define ELEMENT_OF(pointer)                                                                        \
    _Generic((pointer), char *: ELEMENT_U8, uint8_t *: ELEMENT_U8, int16_t *: ELEMENT_I16, int32_t *: ELEMENT_I32,         \
             int64_t *: ELEMENT_I64, float *: ELEMENT_F32, double *: ELEMENT_F64)

/* An array of exactly `count` elements. Returns from the caller on failure. */
#define STORE(file, name, pointer, count)                                                          \
    TRY(store_array(file, name, ELEMENT_OF(pointer), &(pointer), count))

THAW_CHECKED thaw_status store_array(store file, const char *name, element type,
                                     void *address_of_pointer, int64_t count);

/* Whether an array that may be NULL is present: in the file if loading, else in memory. */
bool store_has(store file, const char *name, const void *pointer);

/* Single values. A real is finite, and a count lies in [0, most]. */
THAW_CHECKED thaw_status store_real(store file, const char *name, double *value);
THAW_CHECKED thaw_status store_size(store file, const char *name, int64_t *value, int64_t most);
THAW_CHECKED thaw_status store_count(store file, const char *name, int32_t *value, int32_t most);

/* Refuses the file unless the condition holds for the named section. */
THAW_CHECKED thaw_status store_require(store file, const char *name, bool condition);
