#include "io/read/header.h"

#include "base/times.h"
#include "data/log.h"
#include "io/read/choices.h"
#include "io/read/separator.h"

#include <fnmatch.h>
#include <string.h>

enum { MOST_FULL_TITLES = 4 };

static bool is_rule(const text_row *row) {
    bool has_dashes = false;
    for (int column = 0; column < row->count; column++) {
        const char *cell = row->fields[column];
        if (cell[strspn(cell, "-+|: ")]) {
            return false;
        }
        has_dashes |= strstr(cell, "---") != NULL;
    }
    return has_dashes;
}

/* What psql, mysql, sqlcmd and SQL*Plus print below a result, and what ends a dump or a DOS file.
 */
static bool is_footer(const text_row *row) {
    static const char *const forms[] = {
        "([0-9]* row*)", "[0-9]* row* in set (*)", "[0-9]* row* selected.", "\\\\.", "\x1A",
        "```*"};
    bool is_one = false;
    for (int at = 0; row->count == 1 && at < COUNT_OF(forms); at++) {
        is_one |= fnmatch(forms[at], row->fields[0], 0) == 0;
    }
    return is_one;
}

bool is_comment(const text_row *row, int width) {
    return (*row->fields[0] == '#' && row->count < width) || is_rule(row) || is_footer(row);
}

static const char *first_filled(const text_row *row) {
    int column = 0;
    while (!*row->fields[column]) {
        column++;
    }
    return row->fields[column];
}

bool is_total(const text_row *row) {
    return names_a_total(first_filled(row));
}

static bool is_scalar(const char *cell) {
    double readings[2];
    return number_readings(cell, readings) || date_readings(cell, readings);
}

/* Whether two cells are the same up to a digit that both have, as u1 and u27 are. */
static bool are_alike(const char *cell, const char *other) {
    size_t length = strcspn(cell, "0123456789");
    return cell[length] && strncmp(cell, other, length) == 0 && is_digit(other[length]);
}

/* How many columns of a row speak for its being a header, and how many for data. */
typedef struct votes {
    int header;
    int data;
    int recurring; /* cells that come again further down */
} votes;

static void vote(const text_row *rows, int count, int column, votes *cast) {
    const char *cell = rows->fields[column];
    if (is_missing_number(cell)) {
        return;
    }
    bool recurs = false;
    bool is_alike = false;
    for (const text_row *row = rows + 1; row < rows + count; row++) {
        recurs |= column < row->count && strcmp(cell, row->fields[column]) == 0;
        is_alike |= column < row->count && are_alike(cell, row->fields[column]);
    }
    column_look below = look_at(rows + 1, count - 1, column);
    bool has_digit = strpbrk(cell, "0123456789") != NULL;
    int unlike = has_digit ? below.numbers + below.dates : below.with_digits;
    cast->recurring += recurs;
    if (recurs || is_alike || is_scalar(cell)) {
        cast->data++;
    } else if ((below.filled > 0 && unlike >= 0.9 * below.filled) || names_an_attribute(cell) ||
               (below.filled >= 20 && below.distinct * 8 <= below.filled && column > 0)) {
        cast->header++;
    }
}

/* pandas heads unnamed columns 0, 1, 2. */
static bool has_numbered_headings(const text_row *rows, int count) {
    int first = !*rows->fields[0];
    bool is_over_text = first;
    for (int column = first; column < rows->count; column++) {
        if (strcmp(rows->fields[column], format_number(column - first).text) != 0) {
            return false;
        }
        is_over_text |= count > 1 && look_at(rows + 1, count - 1, column).numbers == 0;
    }
    return is_over_text && rows->count > 1;
}

static bool is_surely_header(const input *file, table_kind kind, const text_row *rows, int count) {
    const char *first = rows->fields[0];
    bool heads_pairs = rows->count > 1 && is_listed(first, "a") && is_listed(rows->fields[1], "b");
    bool heads_wide = file->options.unrated && rows->count > 2 && (!*first || names_an_id(first));
    return has_usual_headings(rows, kind) || has_chosen_heading(file, rows) || heads_pairs ||
           heads_wide || has_numbered_headings(rows, count) ||
           (rows->count == 1 && names_an_id(first)) ||
           (ends_as_id(first) && !strpbrk(first, "0123456789"));
}

/* FIRST_ANSWER for a header, and NO_ANSWER where the rows leave it open. */
static answer judge(const input *file, const row_reader *reader, const text_row *rows, int count) {
    if (reader->known && names_find(reader->known, rows->fields[0]) >= 0 &&
        !has_usual_headings(rows, reader->kind)) {
        return SECOND_ANSWER;
    }
    if (is_surely_header(file, reader->kind, rows, count)) {
        return FIRST_ANSWER;
    }
    votes cast = {0};
    for (int column = 0; column < MIN(rows->count, SAMPLE_ROWS); column++) {
        vote(rows, count, column, &cast);
    }
    bool is_long = reader->kind == TABLE_OF_EVENTS && !file->options.unrated;
    if (cast.header == 0) {
        return cast.data > 0 || reader->kind != TABLE_OF_ATTRIBUTES || rows->count == 1
                   ? SECOND_ANSWER
                   : NO_ANSWER;
    }
    if (cast.data == 0) { /* one odd id at the top of a list looks just like a heading */
        return rows->count > 1 ? FIRST_ANSWER : NO_ANSWER;
    }
    bool is_outvoted = cast.data > cast.header && (is_long || cast.recurring > 0);
    return is_outvoted || (is_long && count < 4) ? SECOND_ANSWER : NO_ANSWER;
}

/* A line of text above the table: a remark, or words in one cell that resemble no id. */
static bool is_title(const text_row *row, const text_row *last, int width) {
    const char *text = first_filled(row);
    if (is_comment(row, width) || strncmp(text, "sep=", 4) == 0) {
        return true;
    }
    return width > 1 && row->filled == 1 && !is_scalar(text) && !are_alike(text, last->fields[0]) &&
           (row->count < width || strchr(text, ' '));
}

/* Headings that no row of data would have by chance. */
static bool is_unmistakable(const text_row *row, table_kind kind) {
    int ids = 0;
    for (int column = 0; column < MIN(row->count, SAMPLE_ROWS); column++) {
        const char *cell = row->fields[column];
        bool is_sure =
            kind == TABLE_OF_EVENTS || ends_as_id(cell) || is_listed(cell, "user item id sku");
        ids += is_sure && names_an_id(cell);
    }
    return ids > (kind == TABLE_OF_EVENTS);
}

/* Anything that is less of a row may stand over a row of usual headings, and a few full rows may if
 * the headings leave no doubt. */
static int count_titles(const row_reader *reader, const row_block *sample, int width) {
    const text_row *rows = sample->rows;
    bool begins_with_data = reader->known && names_find(reader->known, rows->fields[0]) >= 0;
    for (int at = 0; at < MIN(sample->count, MOST_TITLE_ROWS); at++) {
        bool is_header = has_usual_headings(&rows[at], reader->kind) &&
                         (rows[at].filled > 1 || width == 1) && rows[at].count >= width - 1;
        bool is_sure = width > 1 && at <= MOST_FULL_TITLES && at + 1 < sample->count &&
                       !begins_with_data && is_unmistakable(&rows[at], reader->kind);
        for (int above = 0; is_header && !is_sure && above < at; above++) {
            is_header = width == 1
                            ? strpbrk(rows[above].fields[0], " #`") != NULL
                            : rows[above].filled < rows[at].filled || rows[above].count != width;
        }
        if (is_header) {
            return at;
        }
    }
    int titles = 0;
    while (titles < sample->count - 1 && is_title(&rows[titles], &rows[sample->count - 1], width)) {
        titles++;
    }
    return titles;
}

/* R's write.table gives no heading to its row numbers. */
static thaw_status head_row_numbers(input *file, text_row *header, int count, int width) {
    if (header->count != width - 1 || !look_at(header + 1, count - 1, 0).counts_rows ||
        look_at(header + 1, count - 1, width - 1).filled == 0 ||
        heading_rank(header->fields[0], ROLE_ID) < NOT_USUAL || file->options.separator) {
        return THAW_OK;
    }
    char **fields = NULL;
    ALLOCATE(file->context, &file->memory, fields, width);
    fields[0] = "";
    memcpy(fields + 1, header->fields, (size_t)header->count * sizeof *fields);
    header->fields = fields;
    header->count++;
    return THAW_OK;
}

/* A separator at the end of every row makes no column. */
static int trimmed_width(const text_row *rows, int count, int width) {
    int filled = 1;
    for (const text_row *row = rows; row < rows + count; row++) {
        for (int column = filled; column < MIN(width, row->count); column++) {
            filled = *row->fields[column] ? column + 1 : filled;
        }
    }
    return filled;
}

thaw_status find_header(input *file, const row_reader *reader, row_block *sample, table_top *top,
                        int64_t *data_line) {
    int count = 0;
    int width = usual_width(sample, reader->kind == TABLE_OF_EVENTS ? 2 : 1, &count);
    int titles = count_titles(reader, sample, count ? width : 1);
    for (int at = 0; at < titles; at++) {
        skip_row(file, SKIP_TITLE, sample->rows[at].line);
    }
    text_row *rows = sample->rows + titles;
    if (rows->filled == width + 1 && rows->count == width + 1 &&
        strcmp(rows->fields[0], "#") == 0) { /* # user item rating */
        *rows = (text_row){rows->line, rows->fields + 1, width, rows->filled - 1};
    }
    count = 1;
    for (int at = 1; at < sample->count - titles; at++) {
        if (!is_comment(&rows[at], width) && !is_total(&rows[at])) {
            rows[count++] = rows[at];
        }
    }
    answer header = file->header == NO_ANSWER ? judge(file, reader, rows, count) : file->header;
    if (header == NO_ANSWER) {
        return REFUSE(file, rows->line,
                      "the row that begins '%.60s' may be headings or data; give --header yes or "
                      "--header no",
                      rows->fields[0]);
    }
    bool has_header = header == FIRST_ANSWER;
    bool is_written_by_r = has_header && top->separator != ',';
    TRY(is_written_by_r ? head_row_numbers(file, rows, count, width) : THAW_OK);
    bool is_whole = has_header || sample->count < SAMPLE_ROWS;
    top->width = is_whole ? trimmed_width(rows, count, rows->count) : rows->count;
    top->header = has_header ? rows : NULL;
    top->rows = rows + has_header;
    for (int at = has_header; at < count; at++) {
        if (rows[at].count >= top->width) {
            rows[has_header + top->count++] = rows[at];
        }
    }
    *data_line = rows->line + has_header;
    return THAW_OK;
}
