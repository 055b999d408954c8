/* JSON Lines, or an array of objects, as a table: a row for each object, a column for each key. */
#pragma once

#include "io/read/rows.h"

bool is_json(const text_window *window);

/* Holds all the file's values at once, since any object may bring a new key. */
THAW_CHECKED thaw_status read_json(input *file, text_window *window, const row_reader *reader);
