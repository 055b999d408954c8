/* Reading any file as a table: delimited text, Matrix Market or JSON, compressed or not. */
#pragma once

#include "data/texts.h"
#include "io/read/split.h"

/* What a file is expected to hold, which tells how to take one that says little of itself. */
typedef enum table_kind { TABLE_OF_EVENTS, TABLE_OF_ATTRIBUTES, TABLE_OF_IDS } table_kind;

/* The top of a table, from which its layout is recognised. */
typedef struct table_top {
    int width;
    const text_row *header; /* NULL if there is none */
    const text_row *rows;   /* the first that have data; there may be none */
    int count;
    int separator;          /* 0 for JSON */
    const thaw_type *types; /* of a frame's columns; NULL for a file */
    const bool *is_list;    /* for JSON: whether a column has an array of several values */
} table_top;

typedef struct row_reader {
    table_kind kind;
    const names *known; /* optional: ids that the file probably has */
    void *shared;
    /* Called once, unless the file is empty. The header lasts as long as the input. */
    thaw_status (*recognise)(input *file, void *shared, const table_top *top);
    /* Called with the data in order. Every row has at least `width` fields, and none filled beyond
     * those. The rows last for the call. */
    thaw_status (*take)(input *file, void *shared, const text_row *rows, int64_t count);
} row_reader;

THAW_CHECKED thaw_status read_rows(input *file, const row_reader *reader);

/* The heading of a column, or "". */
static inline const char *heading_of(const table_top *top, int column) {
    return top->header && column < top->header->count ? top->header->fields[column] : "";
}

static inline int64_t line_of(const table_top *top) {
    return top->header ? top->header->line : top->count ? top->rows[0].line : 0;
}

enum { SAMPLE_ROWS = 200 };
