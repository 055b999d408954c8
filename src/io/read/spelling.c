#include "io/read/spelling.h"

#include "base/times.h"
#include "data/values.h"
#include "io/read/headings.h"

#include <math.h>

/* A smaller number under a heading such as "released" is a year or a count of days. */
enum { SPREADSHEET_1927 = 10000 };

static cell_form readings_of(const char *cell, double readings[2]) {
    return number_readings(cell, readings) ? AS_NUMBERS
           : date_readings(cell, readings) ? AS_DATES
                                           : AS_TEXT;
}

static bool is_absent(const char *cell) {
    return is_missing_number(cell) || is_zero_date(cell);
}

/* As Python, JSON and PostgreSQL write an array. */
static bool is_bracketed(const char *cell) {
    size_t length = strlen(cell);
    return (*cell == '[' && cell[length - 1] == ']' && !strchr(cell, '{')) ||
           (*cell == '{' && cell[length - 1] == '}' && !strchr(cell, ':'));
}

void spelling_note(spelling *column, const char *cell, int64_t line) {
    if (is_absent(cell)) {
        return;
    }
    double readings[2];
    double time = 0;
    cell_form form = readings_of(cell, readings);
    column->filled++;
    column->counts[form]++;
    column->counts[AS_DAY_NUMBERS] += form == AS_NUMBERS &&
                                      fmin(readings[0], readings[1]) >= SPREADSHEET_1927 &&
                                      fmin(readings[0], readings[1]) < SPREADSHEET_2100;
    column->counts[AS_DATE_DIGITS] += parse_date_digits(cell, &time);
    column->pointed += pointed_length(cell) > 0;
    column->bracketed += is_bracketed(cell) && parse_vector(cell, NULL, 0) == 0;
    column->has_bars |= strchr(cell, '|') != NULL;
    column->has_commas |= strchr(cell, ',') != NULL;
    column->has_semicolons |= strchr(cell, ';') != NULL;
    if (form != AS_TEXT) {
        doubt_note(&column->doubts[form], readings, cell, line);
    } else if (!column->first_text.line) {
        column->first_text.line = line;
        snprintf(column->first_text.text, sizeof column->first_text.text, "%s", cell);
    }
}

static bool names_a_date(const char *heading) {
    folded_name name = fold_name(heading);
    size_t length = strlen(name.text);
    return strncmp(name.text, "date", 4) == 0 ||
           (length > 4 && strcmp(name.text + length - 4, "date") == 0) ||
           is_listed(heading, "added created createdat updatedat released published publishedat "
                              "listed joined registered born birthday dob");
}

static cell_form choose_form(const spelling *column, const char *heading) {
    bool names_a_list = is_listed(heading, "tags genres categories keywords labels topics actors "
                                           "cast authors artists interests colors colours sizes");
    if (column->filled == 0) {
        return AS_TEXT;
    }
    if (!column->has_bars && (column->bracketed == column->filled ||
                              (names_a_list && (column->has_commas || column->has_semicolons)))) {
        return AS_LISTS;
    }
    for (cell_form form = AS_DAY_NUMBERS; form <= AS_DATE_DIGITS; form++) {
        if (column->counts[form] == column->filled && names_a_date(heading)) {
            return form;
        }
    }
    for (cell_form form = AS_NUMBERS; form <= AS_DATES; form++) {
        if ((double)column->counts[form] >= 0.9 * (double)column->filled) {
            return form;
        }
    }
    return AS_TEXT;
}

thaw_status spelling_settle(input *file, const table_top *top, const char *heading,
                            spelling *column) {
    column->form = choose_form(column, heading);
    if (column->form == AS_DAY_NUMBERS) {
        REMARK(file, "column '%.60s' is read as a spreadsheet's day numbers", heading);
    }
    if (column->form != AS_NUMBERS && column->form != AS_DATES) {
        return THAW_OK;
    }
    const doubt *evidence = &column->doubts[column->form];
    bool are_dates = column->form == AS_DATES;
    TRY(are_dates ? settle_dates(file, evidence, &column->reading)
                  : settle_numbers(file, top, evidence, &column->reading));
    if (column->counts[AS_TEXT] > 0 && !names_a_code(heading)) {
        REMARK(file, "column '%.60s' has %s, but %lld cells do not, the first '%s' at line %lld",
               heading, are_dates ? "dates" : "numbers", (long long)column->counts[AS_TEXT],
               column->first_text.text, (long long)column->first_text.line);
    }
    return THAW_OK;
}

/* Puts bars between the members. One may hold a comma if it is quoted, or if semicolons part them.
 */
static void write_list(const spelling *column, const char *cell, char *list) {
    bool has_brackets = is_bracketed(cell);
    const char *marks = column->has_semicolons && !has_brackets ? ";" : ",";
    const char *end = cell + strlen(cell) - has_brackets;
    char *out = list;
    for (const char *at = cell + has_brackets; (at += strspn(at, ",; ")) < end;) {
        bool is_quoted = has_brackets && (*at == '"' || *at == '\'');
        const char *closing = is_quoted ? strchr(at + 1, *at) : NULL;
        const char *first = at + (closing != NULL);
        const char *last = closing ? closing : MIN(at + strcspn(at, marks), end);
        if (out > list) {
            *out++ = '|';
        }
        out = mempcpy(out, first, (size_t)(last - first));
        at = last + (closing != NULL);
    }
    *out = '\0';
}

/* What is clean already stays as it is, since 007 may be a code. */
static bool is_clean(const spelling *column, const char *cell, double value) {
    double plain = 0;
    return column->pointed < column->counts[column->form] &&
           (column->form == AS_DATES ? is_digit(cell[0]) && cell[4] == '-'
                                     : parse_number(cell, &plain) && plain == value);
}

const char *respell(const spelling *column, const char *cell, char *space) {
    double readings[2];
    number_text written;
    if (column->form == AS_TEXT || is_absent(cell)) {
        return column->form == AS_TEXT ? cell : "";
    }
    if (column->form == AS_LISTS) {
        write_list(column, cell, space);
        return space;
    }
    cell_form form = readings_of(cell, readings);
    if (column->form == AS_DATE_DIGITS && parse_date_digits(cell, readings)) {
        written = format_date(readings[0]);
    } else if (column->form == AS_DAY_NUMBERS && form == AS_NUMBERS) {
        written = format_date(spreadsheet_time(fmin(readings[0], readings[1])));
    } else if (form != column->form) {
        return cell;
    } else {
        double value =
            readings[isnan(readings[column->reading]) ? !column->reading : column->reading];
        if (is_clean(column, cell, value)) {
            return cell;
        }
        written = form == AS_DATES ? format_date(value) : format_number(value);
    }
    return memcpy(space, written.text, sizeof written.text);
}
