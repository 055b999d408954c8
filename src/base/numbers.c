#include "base/numbers.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* glibc and musl return a static object for the C locale, so there is nothing to free. */
static locale_t c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Up to 15 digits and a power of ten are both exact in a double, so their quotient is correctly
 * rounded. Nearly all ratings and timestamps are so short, and strtod takes five times longer. */
static bool parse_short_decimal(const char *text, double *number) {
    const char *at = text + (*text == '-');
    int64_t digits = 0;
    int count = 0;
    double divisor = 1;
    bool fraction = false;
    for (; *at && count < 15; at++) {
        if (*at >= '0' && *at <= '9') {
            digits = digits * 10 + (*at - '0');
            divisor *= fraction ? 10 : 1;
            count++;
        } else if (*at == '.' && !fraction) {
            fraction = true;
        } else {
            return false;
        }
    }
    *number = (double)(*text == '-' ? -digits : digits) / divisor;
    return count > 0 && !*at;
}

bool parse_number(const char *text, double *number) {
    if (parse_short_decimal(text, number)) {
        return true;
    }
    if (text[strspn(text, "0123456789+-.eE")]) {
        return false;
    }
    char *end = NULL;
    *number = strtod_l(text, &end, c_locale());
    return end != text && !*end && isfinite(*number);
}

number_text format_number(double number) {
    number_text result;
    locale_t host = uselocale(c_locale());
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, number);
        if (strtod(result.text, NULL) == number) {
            break;
        }
    }
    uselocale(host);
    return result;
}
