/* One file on its way in: what every step of reading shares. */
#pragma once

#include "base/arena.h"

/* Well above real use, and low enough that a broken file is refused quickly. */
enum {
    LONGEST_FIELD = 1 << 20,
    LONGEST_ROW = 1 << 24,
    MOST_FIELDS = 1 << 16,
    MOST_JSON_KEYS = 1 << 12,
    DEEPEST_JSON = 32,
    FREE_EXPANSION = 1 << 25, /* a compressed file may grow past this many bytes ... */
    MOST_EXPANSION = 200,     /* ... only by this factor */
};

/* For what an option can settle; the order is that of the option's values. */
typedef enum answer { FIRST_ANSWER, SECOND_ANSWER, NO_ANSWER } answer;

typedef enum skip_reason {
    SKIP_TITLE,
    SKIP_COMMENT,
    SKIP_HEADER,
    SKIP_TOTAL,
    SKIP_NO_ID,
    SKIP_NO_VALUE,
    SKIP_REASONS,
} skip_reason;

typedef struct input {
    thaw_context *context;
    arena memory; /* lasts until the file is read */
    const char *path;
    const char *name; /* for messages */
    thaw_read_options options;
    answer header;           /* yes, no */
    answer decimal;          /* point, comma */
    answer dates;            /* day first, month first */
    int64_t line;            /* where a failure is reported; 0 for the whole file */
    struct stretch *stretch; /* NULL unless only a stretch is read; see io/read/stretch.h */
    struct {
        int64_t count;
        int64_t first_line;
    } skipped[SKIP_REASONS];
} input;

/* Refuses the file because of that line: `return REFUSE(file, line, ...)`. */
#define REFUSE(file, at, ...)                                                                      \
    ((file)->line = (at), FAIL((file)->context, THAW_BAD_INPUT, __VA_ARGS__))

/* A notice that begins with the file's name. */
#define REMARK(file, format, ...) notify((file)->context, "%s: " format, (file)->name, __VA_ARGS__)

/* Counts a row that is left out. */
void skip_row(input *file, skip_reason reason, int64_t line);

typedef thaw_status (*input_reader)(input *file, void *shared);

/* Checks the options, which may be NULL, and runs `read`. Then reports the rows that were skipped,
 * or adds the file and the line to a failure's message. */
THAW_CHECKED thaw_status read_input(thaw_context *context, const char *path,
                                    const thaw_read_options *options, input_reader read,
                                    void *shared);
