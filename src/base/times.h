/* Times from text. */
#pragma once

#include <stdbool.h>

/* True if the whole text is an ISO 8601 date, with or without a time of day and a zone. */
bool parse_date(const char *text, double *unix_seconds);
