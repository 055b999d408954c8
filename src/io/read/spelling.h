/* How a column of attributes writes its numbers, dates or lists, and how a clean file would. */
#pragma once

#include "base/numbers.h"
#include "io/read/doubt.h"

#include <string.h>

typedef enum cell_form {
    AS_TEXT,
    AS_NUMBERS,
    AS_DATES,
    /* These are of a whole column. */
    AS_DAY_NUMBERS, /* a spreadsheet's */
    AS_DATE_DIGITS, /* 20240131 */
    AS_LISTS,       /* with commas or semicolons, and perhaps brackets and quotes */
} cell_form;

/* One column's evidence. Starts zeroed. */
typedef struct spelling {
    int64_t filled;
    int64_t counts[AS_LISTS]; /* how many cells could be of each form */
    int64_t pointed;          /* like 4.0 */
    int64_t bracketed;        /* but not as an embedding is */
    bool has_bars;
    bool has_commas;
    bool has_semicolons;
    doubt doubts[AS_DATES + 1];
    witness first_text;
    /* Once settled: */
    cell_form form;
    answer reading;
} spelling;

void spelling_note(spelling *column, const char *cell, int64_t line);

/* Decides, once every cell is noted, or refuses a file that leaves it in doubt. */
THAW_CHECKED thaw_status spelling_settle(input *file, const table_top *top, const char *heading,
                                         spelling *column);

static inline int64_t respelled_size(const char *cell) {
    return (int64_t)(strlen(cell) + sizeof(number_text));
}

/* The cell as a clean file would have it: the cell itself, or text in `space`, which has room for
 * respelled_size. */
const char *respell(const spelling *column, const char *cell, char *space);
