/* Building the tables that the library answers with. */
#pragma once

#include "data/texts.h"

typedef struct heading {
    const char *name; /* a literal; NULL leaves the column out, and its cells are ignored */
    thaw_type type;
    bool is_steady; /* while the table is built, the same address means the same text */
    bool is_coded;  /* its texts are given by their codes from table_keep_text */
} heading;

/* Only the member that suits the column is read. */
typedef struct cell {
    const char *text; /* copied; NULL is "" */
    double number;
    int64_t code;
} cell;

/* Starts a table in `memory`, which the caller may free at any time to abandon it. */
THAW_CHECKED thaw_status table_begin(thaw_context *context, arena *memory, const heading *columns,
                                     int count, thaw_table **table);

/* Takes one cell for each column given to table_begin. */
THAW_CHECKED thaw_status table_add_row(thaw_context *context, thaw_table *table, const cell *cells);

/* Stores a text once, for any number of cells. Each text's code is one more than the last's. */
THAW_CHECKED thaw_status table_keep_text(thaw_context *context, thaw_table *table, const char *text,
                                         int64_t *code);

/* Adds the rows of the other processes' tables, in the order of their ranks, to the first's. */
THAW_CHECKED thaw_status table_collect(thaw_context *context, thaw_table *table);

/* Hands the table to the user, along with everything else in its arena. */
thaw_table *table_finish(thaw_table *table);
