#include "base/times.h"

#include "thaw.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* strptime would follow the host's locale, and with timegm it takes ten times as long. */

enum { DAY = 86400 };

static const char *const months[] = {"january",   "february", "march",    "april",
                                     "may",       "june",     "july",     "august",
                                     "september", "october",  "november", "december"};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};

/* A number in a date, or the name of a month. */
typedef struct part {
    int value;
    int digits; /* 0 for a name */
} part;

static bool take_digits(const char **text, int most, part *taken) {
    for (*taken = (part){0}; is_digit(**text) && taken->digits < most; taken->digits++) {
        taken->value = taken->value * 10 + *(*text)++ - '0';
    }
    return taken->digits > 0;
}

static bool take_mark(const char **text, char mark) {
    bool is_there = **text == mark;
    *text += is_there;
    return is_there;
}

static bool take_word(const char **text, const char *word) {
    bool is_there = (**text | ' ') == (*word | ' ') && strncasecmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* The number, from 1, of the name that the next three letters or more begin; otherwise 0. */
static int take_name(const char **text, const char *const *choices, int count) {
    size_t length = 0;
    while (((*text)[length] | ' ') >= 'a' && ((*text)[length] | ' ') <= 'z') {
        length++;
    }
    for (int at = 0; length >= 3 && at < count; at++) {
        if (strncasecmp(*text, choices[at], length) == 0) {
            *text += length;
            return at + 1;
        }
    }
    return 0;
}

static bool take_part(const char **text, part *taken) {
    if (!take_digits(text, 4, taken)) {
        taken->value = take_name(text, months, COUNT_OF(months));
        return taken->value > 0;
    }
    return **text < 'a' || take_word(text, "st") || take_word(text, "nd") ||
           take_word(text, "rd") || take_word(text, "th") || **text == 't';
}

/* NaN if there is no such day. */
static double midnight(part year, int month, int day) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int whole = year.digits == 4 ? year.value : year.value + (year.value < 69 ? 2000 : 1900);
    bool is_leap = whole % 4 == 0 && (whole % 100 != 0 || whole % 400 == 0);
    if ((year.digits != 2 && year.digits != 4) || whole < 1 || month < 1 || month > 12 || day < 1 ||
        day > lengths[month - 1] + (month == 2 && is_leap)) {
        return NAN;
    }
    /* Years counted from March end with their leap day. */
    whole -= month < 3;
    int in_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    int days = whole * 365 + whole / 4 - whole / 100 + whole / 400 + in_year - 719468;
    return (double)days * DAY;
}

static bool take_day(const char **text, double readings[2]) {
    part parts[3];
    char marks[2];
    for (int at = 0; at < 3; at++) {
        if (!take_part(text, &parts[at])) {
            return false;
        }
        if (at < 2) {
            marks[at] = **text;
            if (!marks[at] || !strchr("-/. ,", marks[at])) {
                return false;
            }
            *text += is_digit((*text)[1]) ? 1 : MIN(strspn(*text, "-/. ,"), 2);
        }
    }
    bool is_named = !parts[0].digits || !parts[1].digits;
    /* Three small numbers are more often a version or a size. */
    bool is_short = parts[0].digits != 4 && parts[2].digits != 4 && marks[0] != '/' &&
                    (parts[0].digits != 2 || parts[1].digits != 2 || marks[0] != '.');
    if (!parts[2].digits || (!parts[0].digits && !parts[1].digits) ||
        (!is_named && (marks[0] != marks[1] || strchr(" ,", marks[0]) || is_short))) {
        return false;
    }
    if (parts[0].digits == 4) {
        readings[0] = readings[1] = midnight(parts[0], parts[1].value, parts[2].value);
        return true;
    }
    readings[0] = midnight(parts[2], parts[1].value, parts[0].value);
    readings[1] = midnight(parts[2], parts[0].value, parts[1].value);
    if (is_named) {
        readings[0] = readings[1] = readings[!parts[0].digits];
    }
    return true;
}

/* `mark` parts the hours from the minutes. */
static bool take_clock(const char **text, char mark, double *seconds) {
    part hour;
    part minute;
    part second = {0};
    if (!take_digits(text, 2, &hour) || !take_mark(text, mark) || !take_digits(text, 2, &minute) ||
        (take_mark(text, mark) && !take_digits(text, 2, &second))) {
        return false;
    }
    double fraction = 0;
    if (second.digits && (**text == '.' || **text == ',')) {
        double place = 0.1;
        for (++*text; is_digit(**text); ++*text) {
            fraction += place * (**text - '0');
            place /= 10;
        }
    }
    while (take_word(text, " ") || take_word(text, "\u202F")) {
    }
    bool is_late = take_word(text, "pm");
    if (is_late || take_word(text, "am")) {
        hour.value = hour.value > 12 ? 99 : hour.value % 12 + 12 * is_late;
    }
    *seconds = hour.value * 3600 + minute.value * 60 + second.value + fraction;
    return hour.value <= 24 && minute.value < 60 && second.value <= 60;
}

/* Subtracts the zone's offset. The names are those of RFC 2822, and Central Europe's. */
static bool take_zone(const char **text, double *seconds) {
    static const struct {
        const char *name;
        int hours;
    } zones[] = {{"z", 0},    {"utc", 0},  {"gmt", 0},  {"cet", 1},  {"cest", 2},
                 {"est", -5}, {"edt", -4}, {"cst", -6}, {"cdt", -5}, {"mst", -7},
                 {"mdt", -6}, {"pst", -8}, {"pdt", -7}};
    take_mark(text, ' ');
    int zone = 0;
    while (zone < COUNT_OF(zones) && !take_word(text, zones[zone].name)) {
        zone++;
    }
    *seconds -= zone < COUNT_OF(zones) ? zones[zone].hours * 3600 : 0;
    int sign = take_mark(text, '+') ? 1 : -take_mark(text, '-');
    part hours = {0};
    part minutes = {0};
    if (sign && take_digits(text, 2, &hours)) {
        take_mark(text, ':');
        take_digits(text, 2, &minutes);
    }
    *seconds -= sign * (hours.value * 3600 + minutes.value * 60);
    if (sign && take_word(text, " (")) { /* JavaScript goes on to name the zone */
        *text += strlen(*text);
    }
    return !sign || hours.digits;
}

/* Oracle writes 02.30.00. */
static bool take_time(const char **text, double *seconds) {
    char mark = is_digit((*text)[0]) && is_digit((*text)[1]) && (*text)[2] == '.' ? '.' : ':';
    return take_clock(text, mark, seconds) && (!**text || take_zone(text, seconds));
}

/* What follows the weekday in "Wed Jan 31 14:30:00 UTC 2024", as date(1) and Java write it. */
static bool read_year_last(const char *text, double readings[2]) {
    part day;
    part year;
    double seconds = 0;
    int month = take_name(&text, months, COUNT_OF(months));
    text += strspn(text, " ");
    if (!month || !take_digits(&text, 2, &day) || !take_mark(&text, ' ') ||
        !take_time(&text, &seconds)) {
        return false;
    }
    take_mark(&text, ' ');
    take_digits(&text, 4, &year);
    readings[0] = readings[1] = midnight(year, month, day.value) + seconds;
    return !*text && !isnan(readings[0]);
}

bool date_readings(const char *text, double readings[2]) {
    double seconds = 0;
    if (take_name(&text, weekdays, COUNT_OF(weekdays))) {
        text += strspn(text, ", ");
        if (read_year_last(text, readings)) {
            return true;
        }
    }
    if (!take_day(&text, readings)) {
        return false;
    }
    const char *clock = text + strspn(text, "Tt ,");
    take_word(&clock, "at ");
    if (*text && (clock == text || !take_time(&clock, &seconds) || *clock)) {
        return false;
    }
    readings[0] += seconds;
    readings[1] += seconds;
    return !isnan(readings[0]) || !isnan(readings[1]);
}

bool parse_clock(const char *text, double *seconds) {
    return take_clock(&text, ':', seconds) && !*text;
}

bool is_zero_date(const char *text) {
    return strncmp(text, "0000-00-00", strlen("0000-00-00")) == 0;
}

double spreadsheet_time(double day) {
    return round((day - SPREADSHEET_1970) * DAY);
}

bool parse_date(const char *text, double *unix_seconds) {
    double readings[2];
    if (!date_readings(text, readings)) {
        return false;
    }
    *unix_seconds = fmax(readings[0], readings[1]);
    return *unix_seconds == fmin(readings[0], readings[1]);
}

bool parse_date_digits(const char *text, double *unix_seconds) {
    part parts[6];
    int digits = 0;
    for (int at = 0; at < COUNT_OF(parts); at++) {
        text += at == 3 && *text == 'T';
        take_digits(&text, at ? 2 : 4, &parts[at]);
        digits += parts[at].digits;
    }
    take_mark(&text, 'Z');
    if (*text || (digits != 8 && digits != 14)) {
        return false;
    }
    *unix_seconds = midnight(parts[0], parts[1].value, parts[2].value) + parts[3].value * 3600 +
                    parts[4].value * 60 + parts[5].value;
    return !isnan(*unix_seconds) && parts[0].value >= 1900 && parts[0].value < 2100;
}

bool thaw_parse_time(const char *text, double *unix_seconds) {
    return parse_date(text, unix_seconds);
}

number_text format_date(double unix_seconds) {
    number_text written;
    time_t whole = (time_t)floor(unix_seconds);
    struct tm fields = {0};
    gmtime_r(&whole, &fields);
    strftime(written.text, sizeof written.text, whole % DAY ? "%04Y-%m-%dT%H:%M:%S" : "%04Y-%m-%d",
             &fields);
    return written;
}
