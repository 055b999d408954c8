/* The library's answers as R values, which are copies. */
#pragma once

#include "handles.h"

/* A text column, borrowed until the entry point returns. */
thaw_strings texts_in(const thaw_table *table, int column);

SEXP strings_of(thaw_strings texts);

/* Text is marked as UTF-8, and an undefined number is NA. */
SEXP vector_of(const thaw_table *table, int column);

SEXP frame_of(const thaw_table *table);
