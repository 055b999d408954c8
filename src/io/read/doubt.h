/* Cells that can be read in two ways, such as 1,234 and 01/02/2024. The other cells of their column
 * decide, however far down those are; failing that, an option must. */
#pragma once

#include "io/read/rows.h"

typedef struct witness {
    int64_t line; /* 0: there is none */
    char text[48];
} witness;

/* One column's evidence. Starts zeroed. */
typedef struct doubt {
    witness only[2];   /* the first cell that has only that reading */
    witness undecided; /* the first that has both, and they differ */
} doubt;

/* Notes a cell's readings, as number_readings or date_readings gives them. True if they differ. */
bool doubt_note(doubt *column, const double readings[2], const char *cell, int64_t line);

/* Says which reading holds for the undecided cells, or refuses the file. */
THAW_CHECKED thaw_status settle_numbers(input *file, const table_top *top, const doubt *column,
                                        answer *reading);
THAW_CHECKED thaw_status settle_dates(input *file, const doubt *column, answer *reading);

/* How a column writes its ids, by the sample. */
typedef enum id_form {
    IDS_AS_TEXT,
    IDS_AS_KEYS,    /* all whole numbers, so a database's NULL among them is no id */
    IDS_WITH_POINT, /* all like 4.0, as spreadsheets and pandas write 4 once its column has a gap */
} id_form;

id_form find_id_form(input *file, const table_top *top, int column);

/* Makes an id what a clean file would have, in place: empty if it stands for none. */
THAW_CHECKED thaw_status clean_id(input *file, id_form form, char *id, int64_t line);

/* The length of a whole number's text without its ".0", or 0 for any other text. */
size_t pointed_length(const char *text);

/* Warns of ids, from `first` on, that are likely to stand for several people or things, or none. */
void warn_of_odd_ids(input *file, const names *ids, int32_t first);
