/* A window of whole lines that moves through a file, as valid UTF-8 without NULs. */
#pragma once

#include "io/read/bytes.h"

#include <iconv.h>

typedef struct text_window {
    char *text;
    int64_t size; /* ends with a line end, unless it is 0 */
    int64_t line; /* of text[0] */
    bool is_last;
    /* The rest is private. */
    byte_source source;
    int64_t held; /* `size`, and part of a line after it */
    char *raw;
    int64_t raw_size;
    const char *encoding; /* NULL while all has been ASCII */
    bool converts;
    iconv_t converter;
} text_window;

/* Close the window even after a failure. */
THAW_CHECKED thaw_status text_open(input *file, text_window *window);

/* Drops the first `used` bytes, which hold `lines` lines, and reads on. */
THAW_CHECKED thaw_status text_advance(text_window *window, int64_t used, int64_t lines);

/* Returns `status`, or what bytes_close makes of it. */
THAW_CHECKED thaw_status text_close(text_window *window, thaw_status status);

/* Line ends are LF, CRLF or CR. */
int64_t count_lines(const char *text, int64_t size);

static inline bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

static inline const char *end_of_line(const char *text) {
    while (!is_line_end(*text)) {
        text++;
    }
    return text;
}
