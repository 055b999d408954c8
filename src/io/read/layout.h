/* Recognising which column of a table of events is what. */
#pragma once

#include "io/read/choices.h"

typedef struct layout {
    int column[ROLES]; /* negative for a role that no column has */
    /* In a wide table each row is a user, and each column from `first_item` on is an item. Users
     * without a column are numbered by row. */
    bool is_wide;
    int first_item;
    int end_item; /* after the last: a column of totals is no item */
    int clock;    /* the times of day that go with a column of dates; negative for none */
} layout;

/* Finds the roles by --columns, by the usual headings, and at last by position. A file of pairs
 * needs only its user and item. */
THAW_CHECKED thaw_status find_layout(input *file, const table_top *top, bool pairs_only,
                                     layout *found);

/* Whether a cell of a wide table holds no rating. */
bool is_unrated(const input *file, const char *cell);
