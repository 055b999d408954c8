/* Tables as CSV, as JSON and as aligned text. */
#include "base/arena.h"
#include "base/numbers.h"
#include "base/parallel.h"
#include "io/inert.h"
#include "io/replace.h"

#include <csv.h>
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK_ROWS = 4096, BLOCKS_AT_ONCE = 32 };
enum { MOST_DECIMALS = 15, COLUMN_GAP = 2, WIDEST_COLUMN = 48 };

/* A column's place in the aligned form. */
typedef struct layout {
    int64_t width; /* 0: empty throughout, and left out */
    int decimals;
} layout;

typedef struct writer {
    thaw_context *context;
    arena *memory;
    const thaw_table *table;
    thaw_format format;
    int columns;
    FILE *stream;
    bool terminal;
    char *inert;  /* a cell with its apostrophe */
    char *quoted; /* a cell with its quotes */
    layout *layouts;
} writer;

/* For a few bytes this is quicker than fputs. */
static void put_short(const char *text, FILE *stream) {
    for (; *text; text++) {
        putc_unlocked(*text, stream);
    }
}

/* ---- Numbers ---- */

/* The decimals that show `digits` significant digits, and never fewer than digits - 1. */
static int decimals_for(double size, int digits) {
    int decimals = digits - 1;
    while (size > 0 && size < 1 && decimals <= MOST_DECIMALS) {
        size *= 10;
        decimals++;
    }
    return decimals;
}

/* "%.*f" without the locale, and several times faster. An undefined number is empty. */
static number_text format_fixed(double number, int decimals, bool trim_zeros) {
    static const double scales[MOST_DECIMALS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    number_text result = {""};
    if (!isfinite(number)) {
        return result;
    }
    if (decimals > MOST_DECIMALS || fabs(number) * scales[decimals] >= 0x1p53) {
        return format_number(number);
    }
    int64_t digits = llrint(fabs(number) * scales[decimals]);
    char *at = result.text;
    if (number < 0 && digits > 0) {
        *at++ = '-';
    }
    for (; trim_zeros && decimals > 0 && digits % 10 == 0; decimals--) {
        digits /= 10;
    }
    char reversed[sizeof result.text];
    int count = 0;
    do {
        reversed[count++] = (char)('0' + digits % 10);
        digits /= 10;
    } while (digits > 0 || count <= decimals);
    while (count > 0) {
        if (count == decimals) {
            *at++ = '.';
        }
        *at++ = reversed[--count];
    }
    return result;
}

/* For programs: seven significant digits or six decimals, whichever is finer. */
static void put_number(const writer *out, int64_t row, int column, const char *undefined) {
    double number = thaw_table_number(out->table, row, column);
    bool whole = thaw_table_type(out->table, column) == THAW_INTEGER;
    number_text shown = format_fixed(number, whole ? 0 : decimals_for(fabs(number), 7), true);
    put_short(shown.text[0] ? shown.text : undefined, out->stream);
}

/* ---- CSV and JSON ---- */

/* Row -1 is the header. NULL for a number. */
static const char *text_of(const writer *out, int64_t row, int column) {
    return row < 0 ? thaw_table_name(out->table, column) : thaw_table_text(out->table, row, column);
}

static void put_text(const writer *out, const char *text) {
    if (out->terminal) {
        thaw_text_show(text, out->stream);
    } else {
        fputs_unlocked(text, out->stream);
    }
}

/* Some spreadsheets split at semicolons and tabs too; readers trim spaces and skip empty lines. */
static bool needs_quotes(const writer *out, const char *text, size_t size) {
    if (size == 0) {
        return out->columns == 1;
    }
    return strpbrk(text, ",\"\r\n;\t") || text[0] == ' ' || text[size - 1] == ' ';
}

/* As most ids are: nothing but ASCII's letters and digits. */
static bool is_word(const char *text) {
    while (is_digit(*text) || (unsigned)((*text | ' ') - 'a') < 26) {
        text++;
    }
    return !*text;
}

static thaw_status put_csv_text(writer *out, const char *text) {
    if (*text && is_word(text)) {
        put_short(text, out->stream);
        return THAW_OK;
    }
    size_t size = strlen(text);
    if (needs_apostrophe(text)) {
        RESERVE(out->context, out->memory, out->inert, (int64_t)size + 2);
        out->inert[0] = '\'';
        memcpy(out->inert + 1, text, ++size);
        text = out->inert;
    }
    if (needs_quotes(out, text, size)) {
        size_t room = 2 * size + 3;
        RESERVE(out->context, out->memory, out->quoted, (int64_t)room);
        out->quoted[csv_write(out->quoted, room, text, size)] = '\0';
        text = out->quoted;
    }
    put_text(out, text);
    return THAW_OK;
}

static thaw_status put_csv_row(writer *out, int64_t row) {
    for (int column = 0; column < out->columns; column++) {
        const char *text = text_of(out, row, column);
        if (text) {
            TRY(put_csv_text(out, text));
        } else {
            put_number(out, row, column, out->columns == 1 ? "\"\"" : "");
        }
        putc_unlocked(column + 1 < out->columns ? ',' : '\n', out->stream);
    }
    return THAW_OK;
}

static bool needs_json_escapes(const char *text) {
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\') {
        text++;
    }
    return *text != '\0';
}

static thaw_status put_json_text(writer *out, const char *text) {
    if (!needs_json_escapes(text)) {
        putc_unlocked('"', out->stream);
        fputs_unlocked(text, out->stream);
        putc_unlocked('"', out->stream);
        return THAW_OK;
    }
    size_t room = 6 * strlen(text) + 3;
    RESERVE(out->context, out->memory, out->quoted, (int64_t)room);
    json_t *string = json_string(text);
    size_t size = json_dumpb(string, out->quoted, room, JSON_ENCODE_ANY);
    json_decref(string);
    if (size == 0) {
        return FAIL(out->context, THAW_BAD_INPUT, "JSON needs UTF-8, which \"%s\" is not", text);
    }
    out->quoted[size] = '\0';
    put_text(out, out->quoted);
    return THAW_OK;
}

/* An array of objects, one to a line. */
static thaw_status put_json_row(writer *out, int64_t row) {
    bool last = row + 1 == thaw_table_rows(out->table);
    if (row < 0) {
        fputs_unlocked(last ? "[]\n" : "[\n", out->stream);
        return THAW_OK;
    }
    for (int column = 0; column < out->columns; column++) {
        putc_unlocked(column == 0 ? '{' : ',', out->stream);
        TRY(put_json_text(out, thaw_table_name(out->table, column)));
        putc_unlocked(':', out->stream);
        const char *text = text_of(out, row, column);
        if (text) {
            TRY(put_json_text(out, text));
        } else {
            put_number(out, row, column, "null");
        }
    }
    fputs_unlocked(last ? "}\n]\n" : "},\n", out->stream);
    return THAW_OK;
}

/* ---- Aligned text ---- */

/* For people: four digits of the column's largest number, with the points in line. */
static layout measure_column(const thaw_table *table, int column) {
    int64_t rows = thaw_table_rows(table);
    thaw_type type = thaw_table_type(table, column);
    double largest = 0;
    for (int64_t row = 0; type == THAW_REAL && row < rows; row++) {
        largest = fmax(largest, fabs(thaw_table_number(table, row, column)));
    }
    layout made = {.decimals = type == THAW_REAL ? decimals_for(largest, 4) : 0};
    for (int64_t row = 0; row < rows; row++) {
        const char *text = thaw_table_text(table, row, column);
        number_text number =
            format_fixed(thaw_table_number(table, row, column), made.decimals, false);
        int64_t width = thaw_text_show(text ? text : number.text, NULL);
        /* A very long cell pushes the rest of its own row aside, rather than that of every row. */
        made.width = MAX(made.width, width > WIDEST_COLUMN ? 1 : width);
    }
    if (made.width > 0 || rows == 0 || type != THAW_TEXT) {
        made.width = MAX(made.width, (int64_t)strlen(thaw_table_name(table, column)));
    }
    return made;
}

static thaw_status put_aligned_row(writer *out, int64_t row) {
    int64_t spaces = 0; /* owed before the next cell, so that no line ends in blanks */
    for (int column = 0; column < out->columns; column++) {
        layout place = out->layouts[column];
        if (place.width == 0) {
            continue;
        }
        number_text number =
            format_fixed(thaw_table_number(out->table, row, column), place.decimals, false);
        const char *text = text_of(out, row, column);
        text = text ? text : number.text;
        int64_t width = thaw_text_show(text, NULL);
        int64_t padding = MAX(place.width - width, 0);
        bool left = thaw_table_type(out->table, column) == THAW_TEXT;
        for (spaces += left ? 0 : padding; *text && spaces > 0; spaces--) {
            putc_unlocked(' ', out->stream);
        }
        thaw_text_show(text, out->stream);
        spaces += (left ? padding : 0) + COLUMN_GAP;
    }
    putc_unlocked('\n', out->stream);
    return THAW_OK;
}

/* ---- Whole tables ---- */

static thaw_status put_range(writer *out, int64_t first, int64_t end) {
    static thaw_status (*const put_row[])(writer *, int64_t) = {
        [THAW_CSV] = put_csv_row, [THAW_JSON] = put_json_row, [THAW_ALIGNED] = put_aligned_row};
    for (int64_t row = first; row < end && !ferror_unlocked(out->stream); row++) {
        TRY(put_row[out->format](out, row));
    }
    return THAW_OK;
}

/* Rows that threads write to memory, a block each. */
typedef struct drafts {
    const writer *out;
    int64_t first;
    char *bytes[BLOCKS_AT_ONCE];
    size_t sizes[BLOCKS_AT_ONCE];
} drafts;

static thaw_status draft_block(void *shared, worker *self, int64_t first, int64_t end) {
    drafts *job = shared;
    writer own = *job->out;
    own.context = self->context;
    own.memory = &self->memory;
    own.inert = own.quoted = NULL;
    own.stream = open_memstream(&job->bytes[first / BLOCK_ROWS], &job->sizes[first / BLOCK_ROWS]);
    if (!own.stream) {
        return FAIL(self->context, THAW_NO_MEMORY, "out of memory");
    }
    thaw_status status = put_range(&own, job->first + first, job->first + end);
    bool is_whole = !ferror(own.stream);
    is_whole &= fclose(own.stream) == 0;
    return is_whole ? status : FAIL(self->context, THAW_NO_MEMORY, "out of memory");
}

static thaw_status put_drafted(const writer *out, int64_t first, int64_t end) {
    drafts job = {out, first};
    thaw_status status = parallel_run(out->context, &(parallel_loop){.count = end - first,
                                                                     .grain = BLOCK_ROWS,
                                                                     .shared = &job,
                                                                     .body = draft_block});
    for (int block = 0; block < BLOCKS_AT_ONCE; block++) {
        if (status == THAW_OK && job.bytes[block] && !ferror_unlocked(out->stream)) {
            fwrite_unlocked(job.bytes[block], 1, job.sizes[block], out->stream);
        }
        free(job.bytes[block]);
    }
    return status;
}

static thaw_status put_rows(writer *out) {
    if ((unsigned)out->format > THAW_ALIGNED) {
        return FAIL(out->context, THAW_BAD_ARGUMENT, "unknown table format %d", (int)out->format);
    }
    ALLOCATE(out->context, out->memory, out->layouts, out->columns);
    for (int column = 0; out->format == THAW_ALIGNED && column < out->columns; column++) {
        out->layouts[column] = measure_column(out->table, column);
    }
    int64_t rows = thaw_table_rows(out->table);
    bool is_shared = rows > BLOCK_ROWS && thread_count(out->context) > 1;
    int64_t step = is_shared ? BLOCKS_AT_ONCE * BLOCK_ROWS : BLOCK_ROWS;
    TRY(put_range(out, -1, 0));
    for (int64_t first = 0; first < rows && !ferror_unlocked(out->stream); first += step) {
        int64_t end = MIN(first + step, rows);
        TRY(report_progress(out->context, "Writing", first, rows));
        TRY(is_shared ? put_drafted(out, first, end) : put_range(out, first, end));
    }
    if (ferror_unlocked(out->stream) || fflush(out->stream) != 0) {
        return FAIL(out->context, THAW_FILE_ERROR, "cannot write the table: %s", strerror(errno));
    }
    return THAW_OK;
}

thaw_status thaw_table_write(thaw_context *context, const thaw_table *table, thaw_format format,
                             FILE *stream) {
    SCRATCH(memory);
    writer out = {
        context, &memory, table, format, thaw_table_columns(table), stream, isatty(fileno(stream))};
    flockfile(stream);
    thaw_status status = put_rows(&out);
    funlockfile(stream);
    return status;
}

typedef struct formatted_table {
    const thaw_table *table;
    thaw_format format;
} formatted_table;

static thaw_status write_formatted(thaw_context *context, const void *content, FILE *stream) {
    const formatted_table *formatted = content;
    return thaw_table_write(context, formatted->table, formatted->format, stream);
}

thaw_status thaw_table_save(thaw_context *context, const thaw_table *table, thaw_format format,
                            const char *path) {
    return replace_file(context, path, write_formatted, &(formatted_table){table, format});
}
