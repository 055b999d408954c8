/* A data frame as a table: columns in the host's memory, or an Arrow stream. */
#pragma once

#include "io/read/rows.h"

/* Reads the frame in the file's options. Its rows are numbered from 1, in place of lines. */
THAW_CHECKED thaw_status read_frame(input *file, const row_reader *reader);
