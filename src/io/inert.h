/* Keeping CSV cells from running as spreadsheet formulas. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Whether a cell is written with an apostrophe in front, which the reader takes off again. Text
 * that only looks like the start of a formula, such as -x1 or @ann, can call nothing and is left
 * alone. Apostrophes already in front are looked past, so that such text also comes back whole. */
static inline bool needs_apostrophe(const char *text) {
    text += strspn(text, "' \t\r\n");
    return *text == '=' || (*text && strchr("+-@", *text) && strpbrk(text + 1, "(|!+*/^&="));
}
