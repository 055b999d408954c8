#include "io/rows.h"

#include "base/numbers.h"
#include "data/texts.h"
#include "io/inert.h"

#include <archive.h>
#include <csv.h>
#include <errno.h>
#include <iconv.h>
#include <sys/stat.h>

enum { BLOCK = 1 << 18, SAMPLE_ROWS = 200, MOST_FIELDS = 1 << 16 };

typedef struct parsing {
    thaw_context *context;
    const row_reader *reader;
    arena memory;
    thaw_status status; /* libcsv's callbacks cannot fail, so they leave it here */
    int64_t line;       /* where the current row began, or the row that failed */
    int64_t lines_within;
    int last_end;
    texts fields; /* of the current row, after those of the sample while it is being gathered */
    int64_t first_field;
    const char **pointers;
    text_row sample[SAMPLE_ROWS];
    int sample_count;
    bool is_recognised;
} parsing;

static bool is_utf8(char *text, size_t length) {
    iconv_t checker = iconv_open("UTF-32", "UTF-8");
    size_t result = 0;
    do {
        char sink[256];
        char *out = sink;
        size_t room = sizeof sink;
        result = iconv(checker, &text, &length, &out, &room);
    } while (result == (size_t)-1 && errno == E2BIG);
    iconv_close(checker);
    return length == 0;
}

static thaw_status add_field(parsing *state, char *text, size_t length) {
    bool is_ascii = true;
    for (size_t at = 0; at < length; at++) {
        is_ascii &= (signed char)text[at] > 0;
        state->lines_within += text[at] == '\n';
    }
    if (!is_ascii && (strlen(text) != length || !is_utf8(text, length))) {
        return FAIL(state->context, THAW_BAD_INPUT,
                    "this is not UTF-8 text; save the file as such");
    }
    if (state->fields.count - state->first_field == MOST_FIELDS) {
        return FAIL(state->context, THAW_BAD_INPUT, "more than %d columns", MOST_FIELDS);
    }
    text += *text == '\'' && needs_apostrophe(text);
    return texts_add(state->context, &state->memory, &state->fields, text);
}

static thaw_status point_at_fields(parsing *state) {
    RESERVE(state->context, &state->memory, state->pointers, state->fields.count);
    for (int64_t at = 0; at < state->fields.count; at++) {
        state->pointers[at] = text_at(&state->fields, at);
    }
    return THAW_OK;
}

static thaw_status check_width(parsing *state, const text_row *row) {
    state->line = row->line;
    if (row->count != state->sample[0].count) {
        return FAIL(state->context, THAW_BAD_INPUT, "%d fields, but line %lld has %d", row->count,
                    (long long)state->sample[0].line, state->sample[0].count);
    }
    return THAW_OK;
}

static thaw_status take_sample(parsing *state) {
    const row_reader *reader = state->reader;
    TRY(point_at_fields(state));
    for (int row = 0; row < state->sample_count; row++) {
        state->sample[row].fields = state->pointers + (int64_t)row * state->sample[0].count;
    }
    bool has_header = false;
    state->line = state->sample[0].line;
    TRY(reader->recognise(state->context, reader->shared,
                          (row_sample){state->sample, state->sample_count}, &has_header));
    for (int row = has_header; row < state->sample_count; row++) {
        state->line = state->sample[row].line;
        TRY(reader->take(state->context, reader->shared, &state->sample[row]));
    }
    state->is_recognised = true;
    return THAW_OK;
}

static bool is_blank(const parsing *state) {
    int64_t count = state->fields.count - state->first_field;
    return count == 0 || state->fields.size - state->fields.start[state->first_field] == count;
}

static thaw_status end_row(parsing *state) {
    text_row row = {.line = state->line, .count = (int)(state->fields.count - state->first_field)};
    if (is_blank(state)) {
        state->fields.size -= row.count;
        state->fields.count -= row.count;
        return THAW_OK;
    }
    if (state->is_recognised) {
        TRY(check_width(state, &row));
        TRY(point_at_fields(state));
        row.fields = state->pointers;
        TRY(state->reader->take(state->context, state->reader->shared, &row));
    } else {
        state->sample[state->sample_count++] = row;
        TRY(check_width(state, &row));
        if (state->sample_count == SAMPLE_ROWS) {
            TRY(take_sample(state));
        }
    }
    if (state->is_recognised) {
        state->fields.count = 0;
        state->fields.size = 0;
    }
    state->first_field = state->fields.count;
    return THAW_OK;
}

static void on_field(void *text, size_t length, void *shared) {
    parsing *state = shared;
    state->last_end = 0;
    if (state->status == THAW_OK) {
        state->status = add_field(state, text, length);
    }
}

static void on_row(int end, void *shared) {
    parsing *state = shared;
    if (state->status == THAW_OK) {
        state->status = end_row(state);
    }
    if (state->status == THAW_OK) {
        state->line += state->lines_within + !(end == '\n' && state->last_end == '\r');
    }
    state->lines_within = 0;
    state->last_end = end;
}

/* The candidate that stands most often outside quotes in the first line that has any. */
static unsigned char find_separator(const char *text, size_t size) {
    static const char candidates[] = ",\t;";
    int counts[sizeof candidates] = {0};
    int most = 0;
    bool is_quoted = false;
    size_t at = 0;
    while (at < size && (text[at] == '\n' || text[at] == '\r')) {
        at++;
    }
    for (; at < size && (is_quoted || (text[at] != '\n' && text[at] != '\r')); at++) {
        const char *found = is_quoted || !text[at] ? NULL : strchr(candidates, text[at]);
        is_quoted ^= text[at] == '"';
        if (found && ++counts[found - candidates] > counts[most]) {
            most = (int)(found - candidates);
        }
    }
    return (unsigned char)candidates[most];
}

static thaw_status parse(parsing *state, struct archive *source, struct csv_parser *parser,
                         int64_t file_size) {
    thaw_context *context = state->context;
    char *block = NULL;
    ALLOCATE(context, &state->memory, block, BLOCK);
    for (bool is_first = true;; is_first = false) {
        TRY(report_progress(context, "Reading", archive_filter_bytes(source, -1), file_size));
        la_ssize_t size = archive_read_data(source, block, BLOCK);
        if (size < 0) {
            const char *cause = archive_error_string(source);
            return FAIL(context, THAW_BAD_INPUT, "%s", cause ? cause : "the file is damaged");
        }
        if (size == 0) {
            break;
        }
        size_t skipped = is_first && size >= 3 && memcmp(block, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        size_t length = (size_t)size - skipped;
        if (is_first) {
            csv_set_delim(parser, find_separator(block + skipped, length));
        }
        size_t parsed = csv_parse(parser, block + skipped, length, on_field, on_row, state);
        TRY(state->status);
        if (parsed != length) {
            return csv_error(parser) == CSV_EPARSE
                       ? FAIL(context, THAW_BAD_INPUT,
                              "a quotation mark is out of place; quote the field and double the "
                              "marks within it")
                       : FAIL(context, THAW_NO_MEMORY, "out of memory");
        }
    }
    if (csv_fini(parser, on_field, on_row, state) != 0) {
        return FAIL(context, THAW_BAD_INPUT, "a quotation mark is never closed");
    }
    TRY(state->status);
    return state->is_recognised || state->sample_count == 0 ? THAW_OK : take_sample(state);
}

static thaw_status read_archive(thaw_context *context, const char *path, struct archive *source,
                                const row_reader *reader) {
    bool is_input = strcmp(path, "-") == 0;
    const char *name = is_input ? "standard input" : path;
    struct stat file = {0};
    if (!is_input && (stat(path, &file) != 0 || S_ISDIR(file.st_mode))) {
        return FAIL(context, THAW_FILE_ERROR, "%s: %s", path,
                    strerror(S_ISDIR(file.st_mode) ? EISDIR : errno));
    }
    struct archive_entry *entry = NULL;
    archive_read_support_filter_gzip(source);
    archive_read_support_format_raw(source);
    archive_read_support_format_empty(source);
    int opened = archive_read_open_filename(source, is_input ? NULL : path, BLOCK);
    opened = opened == ARCHIVE_OK ? archive_read_next_header(source, &entry) : opened;
    if (opened == ARCHIVE_EOF) {
        return THAW_OK;
    }
    if (opened != ARCHIVE_OK) {
        const char *cause = archive_error_string(source);
        return FAIL(context, THAW_FILE_ERROR, "%s: %s", name, cause ? cause : "cannot be read");
    }
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL);
    parsing state = {.context = context, .reader = reader, .line = 1};
    thaw_status status = parse(&state, source, &parser, file.st_size);
    csv_free(&parser);
    arena_free(&state.memory);
    if (status != THAW_OK && status != THAW_CANCELLED) {
        set_message(context, "%s, line %lld: %s", name, (long long)state.line, context->message);
    }
    return status;
}

thaw_status read_rows(thaw_context *context, const char *path, const row_reader *reader) {
    struct archive *source = archive_read_new();
    if (!source) {
        return FAIL(context, THAW_NO_MEMORY, "out of memory");
    }
    thaw_status status = read_archive(context, path, source, reader);
    archive_read_free(source);
    return status;
}
