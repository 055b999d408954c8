/* Times from text, and back. A time without a zone is in UTC. */
#pragma once

#include "base/numbers.h"

/* Reads a date, with or without a time of day and a zone: ISO 8601, 31/01/2024, 31.01.24,
 * 31-Jan-2024, "January 31, 2024 2:30 PM" and the like. readings[0] takes the day first and
 * readings[1] the month, in Unix seconds; one that is impossible is NaN. False if both are. */
bool date_readings(const char *text, double readings[2]);

/* True if the text is a date with only one meaning. */
bool parse_date(const char *text, double *unix_seconds);

/* True for 20240131, 20240131143000 and 20240131T143000Z. */
bool parse_date_digits(const char *text, double *unix_seconds);

/* True for a time of day alone, such as 14:30 or 2:30:15 PM. */
bool parse_clock(const char *text, double *seconds);

/* True for 0000-00-00, which MySQL writes for no date. */
bool is_zero_date(const char *text);

/* Spreadsheets number the days, and give the time of day as a fraction. */
enum { SPREADSHEET_1970 = 25569, SPREADSHEET_2100 = 73051 };

double spreadsheet_time(double day);

/* As ISO 8601, to the second. */
number_text format_date(double unix_seconds);
