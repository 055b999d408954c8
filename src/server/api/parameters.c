#include "server/api/parameters.h"

#include "server/store/moments.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

const parameter parameters[PARAMETERS] = {
    [PATH_USER] = {"user-id", "A user"},
    [PATH_ITEM] = {"item-id", "An item"},
    [PATH_TYPE] = {"feedback-type", "A kind of event, or rating"},
    [PATH_CATEGORY] = {"category", "A category of items"},
    [PATH_TABLE] = {"table", "feedback, users or items"},
    [QUERY_LENGTH] = {"n", "How many to list (default: 10)", PARAMETER_INTEGER, 1, LONGEST_LIST},
    [QUERY_OFFSET] = {"offset", "How many to skip", PARAMETER_INTEGER, 0, FURTHEST_OFFSET},
    [QUERY_CURSOR] = {"cursor", "The Cursor of the page before"},
    [QUERY_SEARCH] = {"q", "Words to find in an item's id, title or Comment"},
    [QUERY_CATEGORY] = {"category", "A category that all must have", PARAMETER_TEXTS},
    [QUERY_WHERE] = {"where", "A condition that all must meet, such as price<50", PARAMETER_TEXTS},
    [QUERY_EXCLUDE_EVENTS] = {"exclude-events",
                              "A type of feedback that keeps an item off the list, or none "
                              "(default: every type)",
                              PARAMETER_TEXTS},
    [QUERY_DIVERSITY] = {"diversity", "From 0, relevance alone, to 1, variety alone",
                         PARAMETER_NUMBER, 0, 1},
    [QUERY_USER] = {"user-id", "A user whose items are left out"},
    [QUERY_WRITE_BACK_TYPE] = {"write-back-type", "Stores this feedback for each listed item"},
    [QUERY_WRITE_BACK_DELAY] = {"write-back-delay", "How long until it counts, such as 10m",
                                PARAMETER_DURATION},
    [QUERY_WAIT] = {"wait", "Answer only once it is done", PARAMETER_FLAG},
};

parameter_id find_parameter(const char *name, size_t length, unsigned among) {
    parameter_id id = 0;
    while (id < PARAMETERS && !(among & TAKES(id) && strlen(parameters[id].name) == length &&
                                strncasecmp(parameters[id].name, name, length) == 0)) {
        id++;
    }
    return id;
}

static bool read_number(task *work, const parameter *spec, const char *value, double *number) {
    char *end = NULL;
    switch (spec->kind) {
    case PARAMETER_INTEGER:
    case PARAMETER_NUMBER:
        *number = strtod(value, &end);
        return (!*end && *number >= spec->least && *number <= spec->most &&
                (spec->kind == PARAMETER_NUMBER || *number == floor(*number))) ||
               FAIL(work, BAD_REQUEST, "%s must be a %snumber from %d to %d, not '%s'", spec->name,
                    spec->kind == PARAMETER_NUMBER ? "" : "whole ", spec->least, spec->most, value);
    case PARAMETER_DURATION:
        return (parse_duration(value, number) && *number <= MOST_DAYS_AHEAD * 86400.0) ||
               FAIL(work, BAD_REQUEST, "%s must be like 90s, 10m or 1h30m, up to %d days; not '%s'",
                    spec->name, MOST_DAYS_AHEAD, value);
    case PARAMETER_FLAG:
        *number = strcmp(value, "true") == 0;
        return *number != 0 || strcmp(value, "false") == 0 ||
               FAIL(work, BAD_REQUEST, "%s must be true or false, not '%s'", spec->name, value);
    default:
        return true;
    }
}

bool set_parameter(request *asked, parameter_id id, const char *value, size_t size) {
    const parameter *spec = &parameters[id];
    struct parameter_values *values = &asked->values[id];
    int most = spec->kind == PARAMETER_TEXTS ? MOST_REPEATS : 1;
    if (size == 0) {
        values->number = spec->kind == PARAMETER_FLAG;
        return true;
    }
    if (strlen(value) != size || u8_check((const uint8_t *)value, size)) {
        return FAIL(&asked->work, BAD_REQUEST, "%s must be UTF-8 without NUL", spec->name);
    }
    if (size > LONGEST_ID && id != QUERY_CURSOR) {
        return FAIL(&asked->work, BAD_REQUEST, "%s is over %d bytes long", spec->name, LONGEST_ID);
    }
    if (values->count == most) {
        return FAIL(&asked->work, BAD_REQUEST, "%s is given too often: %d is the limit", spec->name,
                    most);
    }
    values->at[values->count++] = value;
    return read_number(&asked->work, spec, value, &values->number);
}
