/* Attributes as text, grouped by user or item. */
#pragma once

#include "data/log.h"
#include "data/sparse.h"

typedef struct attribute_rows {
    names columns;  /* in alphabetical order, then any first met in a query */
    sparse entries; /* a row's columns, without values */
    texts values;   /* one for each entry */
} attribute_rows;

/* One user's or item's attributes: those a query brought, over those that training saw. */
typedef struct attribute_row {
    const attribute_rows *tables[2]; /* newest first; either may be NULL */
    int32_t rows[2];
} attribute_row;

/* The value in that column, or "" where there is none. O(log columns). */
const char *attribute_value(attribute_row row, int32_t column);

/* Groups a log's attributes into `rows` rows; index_of renumbers the log's ids. The columns
 * continue the numbering of `trained`, which may be NULL. Names that differ only in case are one.
 */
THAW_CHECKED thaw_status attributes_group(thaw_context *context, arena *memory,
                                          const attribute_log *log, const int32_t *index_of,
                                          int32_t rows, const names *trained,
                                          attribute_rows *grouped);

/* The column of that name, whatever its case, or -1. */
int32_t find_column(const names *columns, const char *name);

/* The column that holds titles or names, or -1. */
int32_t find_title_column(const names *columns);
