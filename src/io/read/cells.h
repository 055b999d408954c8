/* Typed values written as the text that a file would hold, so that one set of rules reads both. */
#pragma once

#include "base/arena.h"

/* Some cells of one column. Starts zeroed but for the context, and is used by one thread. */
typedef struct cell_writer {
    thaw_context *context;
    arena memory;
    bool writes_dates; /* otherwise a time is written as Unix seconds, which is quicker to read */
    char *bytes;
    int64_t size;
    int64_t room;
} cell_writer;

/* Each adds to the cell in hand. NaN adds nothing. */
THAW_CHECKED thaw_status write_text(cell_writer *cells, const char *text, int64_t size);
THAW_CHECKED thaw_status write_integer(cell_writer *cells, int64_t value);
THAW_CHECKED thaw_status write_double(cell_writer *cells, double value);
THAW_CHECKED thaw_status write_float(cell_writer *cells, float value);
THAW_CHECKED thaw_status write_time(cell_writer *cells, double unix_seconds);

/* Adds digits / 10^decimals, for at most 27 decimals. */
THAW_CHECKED thaw_status write_decimal(cell_writer *cells, bool is_negative, uint64_t digits,
                                       int decimals);

/* Ends the cell in hand. */
THAW_CHECKED thaw_status end_cell(cell_writer *cells);
