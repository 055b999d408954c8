/* The usual headings, and what cells look like. */
#pragma once

#include "io/read/rows.h"

/* The first two are also thaw_side's values. */
typedef enum role {
    ROLE_USER,
    ROLE_ITEM,
    ROLE_RATING,
    ROLE_COUNT,
    ROLE_TIME,
    ROLE_EVENT,
    ROLE_ID, /* of an attribute file or an id list */
    ROLES,
} role;

enum { MOST_TITLE_ROWS = 30, NOT_USUAL = 1000 };

/* As --columns spells it. */
const char *role_name(role named);

/* How well a heading suits a role: from 0, the best, to NOT_USUAL. */
int heading_rank(const char *heading, role wanted);

/* Whether a heading is a usual name for a column of ids. */
bool names_an_id(const char *heading);

/* Whether a heading ends as those of ids do: shop_id, shopId, "Shop No". */
bool ends_as_id(const char *heading);

/* Whether it is what pandas or R call their row numbers. */
bool names_an_index(const char *heading);

/* Whether it is "Total" or the like. */
bool names_a_total(const char *cell);

/* Whether it is a usual name for something that describes, such as price or genre. */
bool names_an_attribute(const char *heading);

/* Whether the row is a header by its words alone. */
bool has_usual_headings(const text_row *row, table_kind kind);

/* Whether a cell says that it has no value: empty, NA, NULL and the like. */
bool is_missing(const char *cell);

/* The same for a cell that should be a number or a time, where a dash or "none" says so too. */
bool is_missing_number(const char *cell);

/* True, yes and up are 1; false, no and down are 0. */
bool parse_verdict(const char *cell, double *value);

/* What the sampled cells of one column look like. */
typedef struct column_look {
    int filled; /* not missing */
    int numbers;
    int fractions;
    int dates;
    int clocks; /* times of day */
    int verdicts;
    int events; /* usual names of events */
    int with_digits;
    int with_spaces;
    int distinct;
    double low;
    double high;
    bool counts_rows; /* 0, 1, 2 ... or 1, 2, 3 ... */
} column_look;

/* O(count^2), for at most SAMPLE_ROWS rows. */
column_look look_at(const text_row *rows, int count, int column);
