#include "server/store/moments.h"

#include <math.h>
#include <string.h>
#include <time.h>

static const char no_time[] = "0001-01-01T00:00:00Z";
static const double YEAR_1 = -62135596800;
static const double YEAR_10000 = 253402300800;

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double time_now(void) {
    return read_clock(CLOCK_REALTIME);
}

double steady_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

/* Go adds the zone's name, and sometimes more, after an offset such as +0800. */
static bool parse_date(const char *text, double *time) {
    char shorter[64];
    const char *offset = strstr(text, " +") ? strstr(text, " +") : strstr(text, " -");
    const char *end = offset ? strchrnul(offset + 1, ' ') : text;
    snprintf(shorter, sizeof shorter, "%.*s", (int)(end - text), text);
    return thaw_parse_time(text, time) || thaw_parse_time(shorter, time);
}

bool read_timestamp(task *work, const json_t *object, double *time) {
    const json_t *number = json_object_get(object, "Timestamp");
    const char *text = text_in(object, "Timestamp");
    size_t digits = strspn(text, "0123456789");
    *time = NAN;
    if (json_is_number(number) || (digits >= 9 && digits < 20 && !text[digits])) {
        *time = *text ? strtod(text, NULL) : json_number_value(number);
        while (fabs(*time) > 1e11) { /* milliseconds or finer */
            *time /= 1000;
        }
    } else if (*text && strcmp(text, no_time) != 0 && !parse_date(text, time)) {
        return FAIL(work, BAD_REQUEST, "the Timestamp '%s' is not like 2024-01-31T14:30:00Z", text);
    }
    return !(*time < YEAR_1 || *time >= YEAR_10000) ||
           FAIL(work, BAD_REQUEST, "a Timestamp must be in the years 1 to 9999");
}

json_t *write_timestamp(double time) {
    if (!(time >= YEAR_1 && time < YEAR_10000)) {
        return json_string(no_time);
    }
    double thousandths = round(time * 1000);
    time_t seconds = (time_t)floor(thousandths / 1000);
    int rest = (int)(thousandths - 1000 * (double)seconds);
    struct tm parts;
    gmtime_r(&seconds, &parts);
    /* With a precision of 0, a zero is written as nothing. */
    return json_sprintf("%04d-%02d-%02dT%02d:%02d:%02d%s%.*dZ", parts.tm_year + 1900,
                        parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                        rest ? "." : "", rest ? 3 : 0, rest);
}

bool parse_duration(const char *text, double *seconds) {
    static const struct unit {
        const char *name;
        double seconds;
    } units[] = {{"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {NULL}};
    *seconds = 0;
    if (strcmp(text, "0") == 0) {
        return true;
    }
    do {
        char *end = NULL;
        double count = strtod(text, &end);
        const struct unit *unit = units;
        while (unit->name && strncmp(end, unit->name, strlen(unit->name)) != 0) {
            unit++;
        }
        NEED(unit->name && end > text && count >= 0 && count < 1e9);
        *seconds += count * unit->seconds;
        text = end + strlen(unit->name);
    } while (*text);
    return true;
}
