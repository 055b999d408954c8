/* Reading a delimited text file, plain or compressed, row by row. */
#pragma once

#include "base/arena.h"

typedef struct text_row {
    int64_t line;
    int count;
    const char **fields; /* UTF-8, without quotes or surrounding spaces */
} text_row;

/* The first rows of a file, from which its layout is recognised. There is at least one. */
typedef struct row_sample {
    const text_row *rows;
    int count;
} row_sample;

typedef struct row_reader {
    void *shared;
    /* Called once, unless the file has no rows. Says whether the first row is a header. */
    thaw_status (*recognise)(thaw_context *context, void *shared, row_sample sample,
                             bool *has_header);
    /* Called for each other row; all have as many fields as the first. */
    thaw_status (*take)(thaw_context *context, void *shared, const text_row *row);
} row_reader;

/* The path "-" is standard input. A failure's message is given the file and the line. */
THAW_CHECKED thaw_status read_rows(thaw_context *context, const char *path,
                                   const row_reader *reader);
