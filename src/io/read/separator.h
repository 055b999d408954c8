/* Finding what separates a file's fields. */
#pragma once

#include "base/numbers.h"
#include "io/read/rows.h"

/* Splits the first rows, widening the window until it holds enough. Their lines count from 1. */
THAW_CHECKED thaw_status take_sample(input *file, text_window *window, int separator,
                                     row_block *sample);

/* Takes the option's word, or the separator that makes the most regular table. Leaves the sample
 * split by it. */
THAW_CHECKED thaw_status find_separator(input *file, text_window *window, table_kind kind,
                                        row_block *sample, int *separator);

/* The commonest number of fields among the rows that have at least `least`, and how many rows have
 * it; `least` and 0 if none does. */
int usual_width(const row_block *sample, int least, int *rows);

/* As --separator spells it. */
number_text separator_name(int separator);
