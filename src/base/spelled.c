/* Numbers as people and spreadsheets write them. */
#include "base/numbers.h"

#include <math.h>
#include <string.h>
#include <uninorm.h>

enum { LONGEST_NUMBER = 63 };

/* The length of whichever of the words begins the text, or 0. */
static size_t leading(const char *text, const char *const *words) {
    for (; *words; words++) {
        if (*text == **words && strncmp(text, *words, strlen(*words)) == 0) {
            return strlen(*words);
        }
    }
    return 0;
}

static const char *skip_units(const char *text) {
    static const char *const units[] = {"$",   "\u20AC", "\u00A3", "\u00A5", "\u20B9", "USD", "EUR",
                                        "GBP", "CHF",    "%",      " ",      "\u00A0", NULL};
    while (leading(text, units)) {
        text += leading(text, units);
    }
    return text;
}

static bool has_group(const char *text) {
    return is_digit(text[0]) && is_digit(text[1]) && is_digit(text[2]) && !is_digit(text[3]);
}

/* NaN unless the text is a number with that decimal mark, and any thousands parted by another. */
static double read_with(const char *text, char decimal) {
    static const char *const minuses[] = {"-", "\u2212", "\u2013", NULL};
    const char *const marks[] = {decimal == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", NULL};
    char plain[LONGEST_NUMBER + 2];
    size_t sign = leading(text, minuses);
    text = skip_units(text + sign);
    size_t later_sign = sign ? 0 : leading(text, minuses);
    text += later_sign + (*text == '+');
    size_t length = strspn(text, "0123456789");
    char *end = mempcpy(plain, text, length);
    bool may_group = length >= 1 && length <= 3 && *text != '0';
    for (text += length;
         may_group && (length = leading(text, marks)) && has_group(text + length);) {
        end = mempcpy(end, text + length, 3);
        text += length + 3;
    }
    if (*text == decimal) {
        *end++ = '.';
        text++;
    }
    length = is_digit(*text) || *text == 'e' || (*text == 'E' && text[1] != 'U')
                 ? strspn(text, "0123456789eE+-")
                 : 0;
    length -= length > 0 && text[length - 1] == 'E';
    *(char *)mempcpy(end, text, length) = '\0';
    double number = 0;
    if (*skip_units(text + length) || !parse_number(plain, &number)) {
        return NAN;
    }
    return sign || later_sign ? -number : number;
}

static bool read_ascii_digits(const char *text, double readings[2]) {
    if (parse_number(text, &readings[0])) {
        const char *point = text;
        while (*point && *point != '.') {
            point++;
        }
        bool may_group = *point && has_group(point + 1) && strlen(text) <= LONGEST_NUMBER;
        readings[1] = may_group ? read_with(text, ',') : *point ? NAN : readings[0];
        return true;
    }
    /* Words and times of day are turned away cheaply. */
    size_t length = strnlen(text, LONGEST_NUMBER + 1);
    if (length > LONGEST_NUMBER || strchr(text, ':') || !strpbrk(text, "0123456789")) {
        return false;
    }
    readings[0] = read_with(text, '.');
    readings[1] = read_with(text, ',');
    return !isnan(readings[0]) || !isnan(readings[1]);
}

bool number_readings(const char *text, double readings[2]) {
    if (read_ascii_digits(text, readings)) {
        return true;
    }
    /* East Asian keyboards type full-width digits, which begin with these bytes. */
    enum { MOST_GROWTH = 11 }; /* of any text under NFKC, so the buffer is the one used */
    uint8_t narrow[MOST_GROWTH * (LONGEST_NUMBER + 1)];
    size_t room = sizeof narrow;
    size_t length = strnlen(text, LONGEST_NUMBER + 1);
    return length <= LONGEST_NUMBER && strstr(text, "\xEF\xBC") &&
           u8_normalize(UNINORM_NFKC, (const uint8_t *)text, length + 1, narrow, &room) &&
           read_ascii_digits((const char *)narrow, readings);
}
