#include "data/values.h"

#include "base/numbers.h"
#include "base/times.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

const char *const type_names[TYPE_COUNT] = {"number", "category", "list",  "date",
                                            "text",   "vector",   "ignore"};

/* A column has a type if this share of its values do; the rest then count as missing. */
static const double NEARLY_ALL = 0.9;

/* A year, 20240131, or Unix time. */
static bool parse_numbered_date(const char *text, double *number) {
    char new_year[sizeof "2024-01-01"];
    if (strlen(text) == 4) {
        snprintf(new_year, sizeof new_year, "%.4s-01-01", text);
        return parse_date(new_year, number);
    }
    return parse_date_digits(text, number) ||
           (parse_number(text, number) && *number >= 1e8 && *number < 1e14);
}

bool parse_scalar(attribute_type type, const char *text, double *number) {
    double readings[2];
    if (type == TYPE_DATE) {
        return parse_date(text, number) || parse_numbered_date(text, number);
    }
    if (parse_number(text, number)) {
        return fabs(*number) < 1e30;
    }
    if (!number_readings(text, readings)) {
        return false;
    }
    *number = fmax(readings[0], readings[1]);
    return fabs(*number) < 1e30 && *number == fmin(readings[0], readings[1]);
}

int32_t parse_vector(const char *text, double *numbers, int32_t room) {
    static const char between[] = " ,;|[](){}\t\r\n";
    int32_t count = 0;
    for (text += strspn(text, between); *text; text += strspn(text, between)) {
        char word[64] = {0};
        double number = 0;
        size_t length = strcspn(text, between);
        memcpy(word, text, MIN(length, sizeof word - 1));
        if (length >= sizeof word || !parse_number(word, &number) || fabs(number) > 1e15) {
            return 0;
        }
        if (count < room) {
            numbers[count] = number;
        }
        count++;
        text += length;
    }
    return count;
}

/* How many of a column's values are of each form. */
typedef struct census {
    double numbers;
    double dates;
    double vectors;
    double lists;
    double words;
    double codes;  /* whole numbers of five digits or more, as long as the first value */
    double padded; /* whole numbers with a leading zero */
    double round;  /* whole numbers that end in zero */
    double whole;
} census;

static void count_value(const char *value, const char *first, int32_t dimensions, census *seen) {
    double number = 0;
    size_t length = strlen(value);
    bool is_whole = strspn(value, "0123456789") == length;
    seen->numbers += parse_number(value, &number);
    seen->dates += parse_date(value, &number);
    seen->vectors +=
        dimensions > 1 && strpbrk(value, ".[") && parse_vector(value, NULL, 0) == dimensions;
    seen->lists += strchr(value, '|') != NULL;
    seen->whole += is_whole;
    seen->codes += is_whole && length >= 5 && length <= 6 && length == strlen(first);
    seen->padded += is_whole && length > 1 && value[0] == '0';
    seen->round += is_whole && value[length - 1] == '0';
    for (const char *space = value; space; space = strchr(space + 1, ' ')) {
        seen->words++;
    }
}

bool says_unknown(const char *value) {
    return is_listed(value, "na n/a nan null none unknown ? \\n");
}

bool names_a_code(const char *heading) {
    folded_name name = fold_name(heading);
    size_t length = strlen(heading);
    bool ends_in_id = length > 2 && (strcmp(heading + length - 2, "Id") == 0 ||
                                     strcasecmp(heading + length - 3, "_id") == 0 ||
                                     strcasecmp(heading + length - 3, " id") == 0);
    return ends_in_id || strstr(name.text, "zip") || strstr(name.text, "code") ||
           strstr(name.text, "postal") || is_listed(heading, "sku ean upc gtin isbn isbn13 phone");
}

/* Postcodes and ids are written as numbers, but their size means nothing. */
static bool is_code(const char *heading, const census *seen, double count) {
    return seen->whole >= NEARLY_ALL * count &&
           (names_a_code(heading) || seen->padded > 0 ||
            (seen->codes >= 0.98 * count && count >= 20 && seen->round < 0.3 * count));
}

attribute_type infer_type(const char *heading, const char *const *values, int64_t count) {
    census seen = {0};
    const char *first = NULL;
    int32_t dimensions = 0;
    double present = 0;
    for (int64_t at = 0; at < count; at++) {
        if (says_unknown(values[at])) {
            continue;
        }
        if (!first) {
            first = values[at];
            dimensions = parse_vector(first, NULL, 0);
        }
        count_value(values[at], first, dimensions, &seen);
        present++;
    }
    if (!first) {
        return TYPE_IGNORED;
    }
    double most = NEARLY_ALL * present;
    if (seen.numbers >= most) {
        return is_code(heading, &seen, present) ? TYPE_CATEGORY : TYPE_NUMBER;
    }
    if (seen.dates >= most) {
        return TYPE_DATE;
    }
    if (seen.vectors >= most) {
        return TYPE_VECTOR;
    }
    if (seen.lists > 0.05 * present) {
        return TYPE_LIST;
    }
    return seen.words > 1.8 * present ? TYPE_TEXT : TYPE_CATEGORY;
}
