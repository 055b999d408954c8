/* Finding where a table begins, and whether its first row is a header. */
#pragma once

#include "io/read/rows.h"

/* Fills `top`, whose separator is set, from a sample of at least one row. Rows above *data_line
 * are the header and whatever stands over it. Reorders the sample. */
THAW_CHECKED thaw_status find_header(input *file, const row_reader *reader, row_block *sample,
                                     table_top *top, int64_t *data_line);

/* A remark, a rule of dashes, a code block's fence or a database shell's count of rows. */
bool is_comment(const text_row *row, int width);

/* Whether the row's first word is "Total" or the like. */
bool is_total(const text_row *row);
