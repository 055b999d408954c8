/* A file's bytes, decompressed by libarchive. */
#pragma once

#include "io/read/input.h"

typedef struct byte_source {
    input *file;
    struct archive *archive;
    const char *member; /* the one asked for in a zip, or NULL */
    char taken[128];    /* the name of the one being read */
    int64_t size;       /* on disk; 0 if unknown */
    int64_t delivered;
    bool is_ended;
} byte_source;

/* The path "data.zip/NAME" is a member of a zip. Close the source even after a failure. */
THAW_CHECKED thaw_status bytes_open(input *file, byte_source *source);

/* Gives fewer than `room` bytes only at the end, however small the blocks that a pipe delivers. */
THAW_CHECKED thaw_status bytes_read(byte_source *source, char *bytes, int64_t room, int64_t *count);

/* Returns `status`, unless the file proves to be a workbook or a zip of several files. */
THAW_CHECKED thaw_status bytes_close(byte_source *source, thaw_status status);
