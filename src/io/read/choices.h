/* What --columns says: "user=buyer,item=3,rating=none". */
#pragma once

#include "io/read/headings.h"

enum { NOT_CHOSEN = -1, NO_COLUMN = -2 };

/* Fills chosen[role] with a column, NOT_CHOSEN or NO_COLUMN. One set of choices describes all the
 * files of a command, so only the roles in the bit set `required` must be found in this one; the
 * others count only where they name one of its headings. */
THAW_CHECKED thaw_status find_choices(input *file, const table_top *top, unsigned required,
                                      int chosen[ROLES]);

/* Whether some choice names a cell of this row, which is then the header. */
bool has_chosen_heading(const input *file, const text_row *row);
