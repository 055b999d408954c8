/* The cells of Apache Arrow's arrays, through its C data interface. */
#pragma once

#include "io/read/cells.h"

/* These three layouts are fixed by the interface. */
struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

/* Whether the values are whole numbers, other numbers, or anything else. */
thaw_type arrow_type(const struct ArrowSchema *schema);

/* Whether that row holds a value. */
bool arrow_has_value(const struct ArrowArray *array, int64_t row);

/* Adds one value to the cell in hand. The members of a list or a struct get bars between them. */
THAW_CHECKED thaw_status arrow_write(cell_writer *cells, const struct ArrowSchema *schema,
                                     const struct ArrowArray *array, int64_t row);
