/* Times from text, and back. A time without a zone is in UTC. */
#pragma once

#include "base/numbers.h"

/* Reads a date, with or without a time of day and a zone: ISO 8601, 31/01/2024, 31.01.24,
 * 31-Jan-2024, "January 31, 2024 2:30 PM" and the like. readings[0] takes the day first and
 * readings[1] the month, in Unix seconds; one that is impossible is NaN. False if both are. */
bool date_readings(const char *text, double readings[2]);

/* True if the text is a date with only one meaning. */
bool parse_date(const char *text, double *unix_seconds);

/* True for 20240131 and 20240131143000. */
bool parse_date_digits(const char *text, double *unix_seconds);

/* As ISO 8601, to the second. */
number_text format_date(double unix_seconds);
