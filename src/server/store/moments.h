/* Clocks, and times as the API writes them. */
#pragma once

#include "server/store/task.h"

/* Unix seconds. */
double time_now(void);

/* Seconds on a clock that is never set. */
double steady_now(void);

/* Reads the Timestamp of an object: a date, or Unix time. NaN where there is none. */
bool read_timestamp(task *work, const json_t *object, double *time);

/* As RFC 3339. NaN gives the start of year 1, which is how Gorse says "none". */
json_t *write_timestamp(double time);

/* Reads a duration such as 90s, 10m or 1h30m. */
bool parse_duration(const char *text, double *seconds);
