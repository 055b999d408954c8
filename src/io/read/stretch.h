/* Reading one file with several processes. Each reads the file's head, from which its layout is
 * recognised, and then a stretch of its own. */
#pragma once

#include "io/read/doubt.h"

typedef struct stretch {
    int descriptor;
    int64_t head; /* bytes */
    int64_t first;
    int64_t end;
    bool ends_file;
    int64_t first_line; /* rows above it are the head's, and another process takes them */
    int64_t head_lines;
    int64_t lines; /* all that were read, once reading has ended */
    bool is_within_quotes;
} stretch;

/* bytes_read for the head and the stretch, as if nothing lay between them. */
THAW_CHECKED thaw_status stretch_read(byte_source *source, char *bytes, int64_t room,
                                      int64_t *count);

/* read_rows for this process's stretch, after which the skipped rows and the `count` doubts are
 * those of the whole file. Leaves *is_read false, in every process, if the file must be read from
 * its top: it is small, packed, not UTF-8, has line ends within quotes, or has a fault to report.
 * The reader must then forget what it took. */
THAW_CHECKED thaw_status read_stretch(input *file, const row_reader *reader, doubt *const *doubts,
                                      int count, bool *is_read);
