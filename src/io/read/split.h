/* Cutting lines into fields. A row with a quotation mark in it goes to libcsv. Sending it every row
 * makes reading and training the plainest model take a sixth longer. */
#pragma once

#include "io/read/text.h"

/* Separators that are not one byte. The first two stand for bytes that UTF-8 never has. */
enum { DOUBLE_COLON = 0xFF, NO_SEPARATOR = 0xFE, SPACES = ' ' };

typedef struct text_row {
    int64_t line;
    char **fields; /* without quotes or surrounding spaces */
    int count;
    int filled; /* how many are not empty */
} text_row;

/* The rows that begin in [first, end) of a window. One thread fills a block at a time. */
typedef struct row_block {
    int64_t first;
    int64_t end;
    int64_t most_rows; /* 0: all */
    /* The outcome. Blank rows are left out, and lines count from 0. */
    text_row *rows;
    int64_t count;
    int64_t stop; /* where the next row begins; before `end` if that row needs more text */
    int64_t lines;
    thaw_status status; /* of the row at `stop` */
    thaw_context context;
    /* Kept from one use to the next, and freed by the caller. */
    arena memory;
    char *bytes;
    char **fields;
} row_block;

void split_rows(const text_window *window, int separator, row_block *block);

/* Takes spaces off both ends, in place: ASCII's, no-break ones and invisible ones. */
char *trim(char *text);
