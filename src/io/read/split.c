#include "io/read/split.h"

#include "base/numbers.h"
#include "io/inert.h"

#include <csv.h>
#include <string.h>

typedef struct splitting {
    const text_window *window;
    int separator;
    row_block *block;
    bool stops[256]; /* the bytes that may end a plain field */
    struct csv_parser parser;
    char *out;
    int64_t field_count; /* in the block */
    int64_t field_room;
    text_row row;
    thaw_status status; /* libcsv's callbacks cannot fail, so they leave it here */
    int64_t row_lines;
    bool is_row_ended;
} splitting;

static size_t space_length(const char *text, const char *end) {
    static const char *const spaces[] = {" ",      "\t",     "\u00A0", "\u202F",
                                         "\u200B", "\u3000", "\uFEFF"};
    for (int at = 0; at < COUNT_OF(spaces); at++) {
        size_t length = strlen(spaces[at]);
        if ((!end || (size_t)(end - text) >= length) &&
            strncmp(end ? end - length : text, spaces[at], length) == 0) {
            return length;
        }
    }
    return 0;
}

char *trim(char *text) {
    for (size_t length = 1; length > 0; text += length) {
        length = space_length(text, NULL);
    }
    char *end = text + strlen(text);
    for (size_t length = 1; length > 0; end -= length) {
        length = space_length(text, end);
    }
    *end = '\0';
    return text;
}

static thaw_status refuse_size(splitting *state, int64_t length) {
    thaw_context *context = &state->block->context;
    if (length > LONGEST_FIELD) {
        return FAIL(context, THAW_BAD_INPUT, "a field is longer than %d MB", LONGEST_FIELD >> 20);
    }
    return FAIL(context, THAW_BAD_INPUT, "there are more than %d columns", MOST_FIELDS);
}

/* Takes off what keeps a spreadsheet from running a cell, or from dropping the zeros of ="007". */
static char *unguarded(char *field) {
    char *quote = strncmp(field, "=\"", 2) == 0 ? strchr(field + 2, '"') : NULL;
    if (quote && !quote[1]) {
        *quote = '\0';
        return field + 2;
    }
    return field + (*field == '\'' && needs_apostrophe(field));
}

/* Ends the field that was written from `field` up to `end`. */
static inline thaw_status add_field(splitting *state, char *field, char *end, bool may_trim) {
    row_block *block = state->block;
    if (end - field > LONGEST_FIELD || state->row.count == MOST_FIELDS) {
        return refuse_size(state, end - field);
    }
    if (state->field_count == state->field_room) {
        state->field_room = 2 * state->field_room + 64;
        RESERVE(&block->context, &block->memory, block->fields, state->field_room);
    }
    *end = '\0';
    state->out = end + 1;
    if (may_trim && end > field && ((signed char)*field <= ' ' || (signed char)end[-1] <= ' ')) {
        field = trim(field);
    }
    field = *field == '\'' || *field == '=' ? unguarded(field) : field;
    block->fields[state->field_count++] = field;
    state->row.count++;
    state->row.filled += *field != '\0';
    return THAW_OK;
}

/* Leaves *cursor at the line's end, or at the first quotation mark if `stops` has that. */
static thaw_status split_plain(splitting *state, const char **cursor) {
    const char *at = *cursor;
    for (;; at++) {
        char *end = state->out;
        for (bool is_text = true; is_text;) {
            while (!state->stops[(unsigned char)*at]) {
                *end++ = *at++;
            }
            is_text = *at == ':' && state->separator == DOUBLE_COLON && at[1] != ':';
            if (is_text) {
                *end++ = *at++;
            }
        }
        if (*at != '"' && (end > state->out || state->separator != SPACES)) {
            TRY(add_field(state, state->out, end, true));
        }
        if (*at == '"' || is_line_end(*at)) {
            *cursor = at;
            return THAW_OK;
        }
        at += state->separator == DOUBLE_COLON;
    }
}

static void on_field(void *text, size_t length, void *shared) {
    splitting *state = shared;
    if (state->status != THAW_OK || (!text && state->separator == SPACES)) {
        return;
    }
    const char *from = text ? text : "";
    char *end = state->out;
    for (size_t at = 0; at < length; at++) {
        if ((unsigned char)from[at] == DOUBLE_COLON) {
            end = mempcpy(end, "::", 2);
        } else {
            *end++ = from[at];
        }
    }
    /* libcsv has taken off the ASCII spaces that are not within quotes. */
    bool may_trim = length > 0 && ((signed char)*from < 0 || (signed char)end[-1] < 0);
    state->status = add_field(state, state->out, end, may_trim);
}

static void on_row(int end, void *shared) {
    (void)end;
    ((splitting *)shared)->is_row_ended = true;
}

static bool feed(splitting *state, const char *text, int64_t length) {
    return csv_parse(&state->parser, text, (size_t)length, on_field, on_row, state) ==
           (size_t)length;
}

/* libcsv's separators are single bytes. */
static bool feed_line(splitting *state, const char *text, const char *end) {
    const char *colons = NULL;
    while (state->separator == DOUBLE_COLON &&
           (colons = memmem(text, (size_t)(end - text), "::", 2))) {
        if (!feed(state, text, colons - text) || !feed(state, "\xFF", 1)) {
            return false;
        }
        text = colons + 2;
    }
    return feed(state, text, end - text);
}

static void restart_row(splitting *state, char *out) {
    state->field_count -= state->row.count;
    state->row.count = 0;
    state->row.filled = 0;
    state->out = out;
    state->row_lines = 1;
    state->is_row_ended = false;
}

/* Gives libcsv line after line until the row ends. Returns its last line end, or else NULL. */
static const char *parse_quoted(splitting *state, const char *text, const char *limit,
                                int options) {
    csv_set_opts(&state->parser, CSV_EMPTY_IS_NULL);
    csv_fini(&state->parser, NULL, NULL, NULL);
    csv_set_opts(&state->parser, (unsigned char)(options | CSV_EMPTY_IS_NULL));
    while (text < limit && state->status == THAW_OK) {
        const char *end = end_of_line(text);
        if (!feed_line(state, text, end + 1) || state->is_row_ended) {
            return state->is_row_ended ? end : NULL;
        }
        state->row_lines += *end == '\r' || end[-1] != '\r';
        text = end + 1;
    }
    return NULL;
}

/* Where the row breaks CSV's rules, its quotation marks are text, as in 12" vinyl. Such a row must
 * end with its line, so that one stray mark never swallows the rows below. Leaves *cursor NULL if
 * the row goes on beyond the window. */
static thaw_status split_quoted(splitting *state, char *out, const char **cursor) {
    const char *text = *cursor;
    restart_row(state, out);
    *cursor = parse_quoted(state, text, state->window->text + state->window->size, CSV_STRICT);
    int error = csv_error(&state->parser);
    if (error == CSV_ENOMEM) {
        return FAIL(&state->block->context, THAW_NO_MEMORY, "out of memory");
    }
    if (*cursor || state->status != THAW_OK || (!error && !state->window->is_last)) {
        return state->status;
    }
    const char *end = end_of_line(text);
    restart_row(state, out);
    *cursor = parse_quoted(state, text, end, 0);
    if (*cursor || state->status != THAW_OK) {
        return state->status;
    }
    bool is_open = false;
    for (const char *at = text; at < end; at++) {
        is_open ^= *at == '"';
    }
    if (is_open) {
        return FAIL(
            &state->block->context, THAW_BAD_INPUT,
            "a quotation mark is never closed; quote the field, and double the marks in it");
    }
    restart_row(state, out);
    *cursor = text;
    state->stops['"'] = false;
    thaw_status status = split_plain(state, cursor);
    state->stops['"'] = true;
    return status;
}

static thaw_status split_all(splitting *state) {
    row_block *block = state->block;
    const char *text = state->window->text;
    int64_t row_room = 1;
    RESERVE(&block->context, &block->memory, block->rows, row_room);
    RESERVE(&block->context, &block->memory, block->bytes, state->window->size - block->first + 1);
    state->out = block->bytes;
    while (block->stop < block->end && (!block->most_rows || block->count < block->most_rows)) {
        const char *first = text + block->stop;
        const char *end = first;
        char *out = state->out;
        state->row_lines = 1;
        state->row = (text_row){.line = block->lines};
        TRY(split_plain(state, &end));
        if (*end == '"') {
            end = first;
            TRY(split_quoted(state, out, &end));
            if (!end) {
                break;
            }
        }
        if (block->count == row_room) {
            row_room = 2 * row_room + 64;
            RESERVE(&block->context, &block->memory, block->rows, row_room);
        }
        block->lines += state->row_lines;
        if (state->row.filled > 0) {
            block->rows[block->count++] = state->row;
        } else {
            restart_row(state, out);
        }
        block->stop = end + 1 - text;
        block->stop += *end == '\r' && block->stop < state->window->size && end[1] == '\n';
    }
    return THAW_OK;
}

void split_rows(const text_window *window, int separator, row_block *block) {
    splitting state = {.window = window, .separator = separator, .block = block};
    state.stops['\n'] = state.stops['\r'] = state.stops['"'] = true;
    state.stops[separator == DOUBLE_COLON ? ':' : separator] = true;
    state.stops['\t'] |= separator == SPACES;
    csv_init(&state.parser, 0);
    csv_set_delim(&state.parser, (unsigned char)separator);
    csv_set_blk_size(&state.parser, 1 << 14);
    block->count = 0;
    block->lines = 0;
    block->stop = block->first;
    block->status = split_all(&state);
    csv_free(&state.parser);
    char **fields = block->fields;
    for (int64_t at = 0; at < block->count; at++) {
        block->rows[at].fields = fields;
        fields += block->rows[at].count;
    }
}
