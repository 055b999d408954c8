/* What an attribute's text holds: its type, and its numbers or tokens. */
#pragma once

#include "data/attributes.h"

typedef enum attribute_type {
    TYPE_NUMBER,
    TYPE_CATEGORY,
    TYPE_LIST,
    TYPE_DATE,
    TYPE_TEXT,
    TYPE_VECTOR,
    TYPE_IGNORED,
    TYPE_COUNT,
} attribute_type;

extern const char *const type_names[TYPE_COUNT];

/* Whether a value is N/A, unknown or the like. */
bool says_unknown(const char *value);

/* Whether a heading, such as zip or store_id, says that digits under it are not a quantity. */
bool names_a_code(const char *heading);

/* Judges a column by its heading and its values, none of which is empty. */
attribute_type infer_type(const char *heading, const char *const *values, int64_t count);

/* A number, or for that type a date as Unix seconds, in any spelling that has only one meaning. */
bool parse_scalar(attribute_type type, const char *text, double *number);

/* Numbers separated by spaces, commas, semicolons or bars, in brackets or not. Stores the first
 * `room` of them and returns how many there are, or 0 if anything else is in the text. */
int32_t parse_vector(const char *text, double *numbers, int32_t room);
