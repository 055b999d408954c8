/* Recognising which column is what. */
#pragma once

#include "io/rows.h"

typedef enum role {
    ROLE_USER,
    ROLE_ITEM,
    ROLE_RATING,
    ROLE_COUNT,
    ROLE_TIME,
    ROLE_EVENT,
    ROLES,
} role;

typedef struct layout {
    bool has_header;
    int column[ROLES]; /* -1 for a role that no column has */
} layout;

/* Finds the roles by `chosen` ("user=buyer,item=3", or NULL), by the usual headings, and at last by
 * position. A file of pairs needs only its user and item. */
THAW_CHECKED thaw_status find_layout(thaw_context *context, row_sample sample, const char *chosen,
                                     bool pairs_only, layout *found);

/* Whether a heading is a usual name for a column of ids. */
bool names_an_id(const char *heading);

/* Whether a cell says that it has no value. */
bool is_missing(const char *cell);
