#include "io/read/doubt.h"

#include "base/times.h"
#include "data/log.h"
#include "io/read/headings.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

bool doubt_note(doubt *column, const double readings[2], const char *cell, int64_t line) {
    if (readings[0] == readings[1]) {
        return false;
    }
    bool has_both = !isnan(readings[0]) && !isnan(readings[1]);
    witness *first = has_both ? &column->undecided : &column->only[isnan(readings[0]) != 0];
    if (!first->line) {
        first->line = line;
        snprintf(first->text, sizeof first->text, "%s", cell);
    }
    return has_both;
}

static thaw_status settle(input *file, const doubt *column, const char *question, answer *reading) {
    const witness *only = column->only;
    if (*reading == NO_ANSWER && !only[0].line != !only[1].line) {
        *reading = only[0].line ? FIRST_ANSWER : SECOND_ANSWER;
    }
    if (*reading != NO_ANSWER || !column->undecided.line) {
        *reading = *reading == NO_ANSWER ? FIRST_ANSWER : *reading;
        return THAW_OK;
    }
    if (only[0].line) {
        return REFUSE(file, column->undecided.line,
                      "line %lld has '%s' and line %lld has '%s', so in '%s' %s",
                      (long long)only[0].line, only[0].text, (long long)only[1].line, only[1].text,
                      column->undecided.text, question);
    }
    return REFUSE(file, column->undecided.line, "in '%s' %s", column->undecided.text, question);
}

thaw_status settle_numbers(input *file, const table_top *top, const doubt *column,
                           answer *reading) {
    /* 3.125 is a fraction, except in the semicolon files of countries that group with points. */
    bool is_plain = top->separator != ';' && !column->only[SECOND_ANSWER].line &&
                    !strchr(column->undecided.text, ',');
    *reading = file->decimal == NO_ANSWER && is_plain ? FIRST_ANSWER : file->decimal;
    return settle(
        file, column,
        "the mark may part decimals or thousands; give --decimal point or --decimal comma",
        reading);
}

thaw_status settle_dates(input *file, const doubt *column, answer *reading) {
    /* Countries that write 01.02.2024 put the day first. */
    const char *text = column->undecided.text;
    bool is_dotted = text[strspn(text, "0123456789")] == '.' && !column->only[SECOND_ANSWER].line;
    *reading = file->dates == NO_ANSWER && is_dotted ? FIRST_ANSWER : file->dates;
    TRY(settle(file, column,
               "the day and the month cannot be told apart; give --dates dmy or --dates mdy",
               reading));
    const witness *example = column->undecided.line ? &column->undecided : &column->only[*reading];
    double readings[2];
    if (fnmatch("[0-9][0-9][/.][0-9][0-9][/.][0-9][0-9]", example->text, 0) == 0 &&
        date_readings(example->text, readings) && !isnan(readings[*reading])) {
        REMARK(file, "the year is taken to come last: '%s' at line %lld is %s", example->text,
               (long long)example->line, format_date(readings[*reading]).text);
    }
    return THAW_OK;
}

size_t pointed_length(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return strcmp(text + digits, ".0") == 0 || strcmp(text + digits, ",0") == 0 ? digits : 0;
}

static bool is_whole_number(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

id_form find_id_form(input *file, const table_top *top, int column) {
    const char *example = NULL;
    int whole = 0;
    int pointed = 0;
    for (int at = top->count - 1; !top->types && at >= 0; at--) {
        const char *id = top->rows[at].fields[column];
        if (pointed_length(id)) {
            pointed++;
            example = id;
        } else if (is_whole_number(id) && (*id != '0' || !id[1])) {
            whole++;
        } else if (!is_missing(id)) {
            return IDS_AS_TEXT;
        }
    }
    if (example && !whole) {
        REMARK(file, "the ids in column %d are all written like %s, and are read like %.*s",
               column + 1, example, (int)pointed_length(example), example);
        return IDS_WITH_POINT;
    }
    return whole && !pointed ? IDS_AS_KEYS : IDS_AS_TEXT;
}

thaw_status clean_id(input *file, id_form form, char *id, int64_t line) {
    if (form == IDS_WITH_POINT && is_whole_number(id)) {
        return REFUSE(file, line,
                      "the id '%.60s' lacks the '.0' that those above it have; write all alike",
                      id);
    }
    if (form == IDS_WITH_POINT && (pointed_length(id) || is_missing(id))) {
        id[pointed_length(id)] = '\0';
    } else if ((*id == '\\' && strcmp(id, "\\N") == 0) ||
               (*id == 'N' && form == IDS_AS_KEYS && strcmp(id, "NULL") == 0)) {
        *id = '\0';
    }
    return THAW_OK;
}

static bool is_rounded(const char *id) {
    return *id && (id[1] == '.' || id[1] == ',') && strstr(id, "E+");
}

static bool has_line_end(const char *id) {
    return strpbrk(id, "\r\n") != NULL;
}

static bool is_heading(const char *id) {
    return !strpbrk(id, "0123456789") && is_listed(id, "user userid item itemid");
}

void warn_of_odd_ids(input *file, const names *ids, int32_t first) {
    static const struct {
        bool (*is_odd)(const char *id);
        const char *before;
        const char *after;
    } oddities[] = {
        {is_missing, "", " is taken as an id like any other; if it means none, empty it"},
        {is_heading, "", " is taken as an id; if it is a heading, take its row out"},
        {is_rounded, "WARNING: a spreadsheet seems to have rounded the id ",
         ", and may have made different ids equal; export them as text"},
        {has_line_end, "WARNING: the id ",
         " has a line end in it; stray quotation marks may have joined rows"},
    };
    for (int kind = 0; kind < COUNT_OF(oddities); kind++) {
        int32_t at = first;
        while (at < names_count(ids) && !oddities[kind].is_odd(name_at(ids, at))) {
            at++;
        }
        if (at < names_count(ids)) {
            REMARK(file, "%s'%.60s'%s", oddities[kind].before, name_at(ids, at),
                   oddities[kind].after);
        }
    }
}
