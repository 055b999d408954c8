#include "io/read/doubt.h"

#include "io/read/headings.h"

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
    return settle(file, column,
                  "the day and the month cannot be told apart; give --dates dmy or --dates mdy",
                  reading);
}

size_t pointed_length(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return strcmp(text + digits, ".0") == 0 || strcmp(text + digits, ",0") == 0 ? digits : 0;
}

bool has_pointed_ids(input *file, const table_top *top, int column) {
    const char *example = NULL;
    for (int at = top->count - 1; !top->types && at >= 0; at--) {
        const char *id = top->rows[at].fields[column];
        if (*id && !pointed_length(id)) {
            return false;
        }
        example = *id ? id : example;
    }
    if (example) {
        REMARK(file, "the ids in column %d are all written like %s, and are read like %.*s",
               column + 1, example, (int)pointed_length(example), example);
    }
    return example != NULL;
}

thaw_status unpoint_id(input *file, char *id, int64_t line) {
    if (pointed_length(id)) {
        id[pointed_length(id)] = '\0';
    } else if (*id && !id[strspn(id, "0123456789")]) {
        return REFUSE(file, line,
                      "the id '%.60s' lacks the '.0' that those above it have; write all alike",
                      id);
    }
    return THAW_OK;
}

void warn_of_odd_ids(input *file, const names *ids, int32_t first) {
    bool is_warned[2] = {false, false};
    for (int32_t at = first; at < names_count(ids); at++) {
        const char *id = name_at(ids, at);
        if (!is_warned[0] && is_missing(id)) {
            is_warned[0] = true;
            REMARK(file, "'%s' is taken as an id like any other; if it means none, empty it", id);
        }
        if (!is_warned[1] && *id && (id[1] == '.' || id[1] == ',') && strstr(id, "E+")) {
            is_warned[1] = true;
            REMARK(file,
                   "WARNING: a spreadsheet seems to have rounded the id '%.60s', and may have "
                   "made different ids equal; export them as text",
                   id);
        }
    }
}
