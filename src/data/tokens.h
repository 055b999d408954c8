/* The pieces of an attribute's text that become features. */
#pragma once

#include "data/values.h"

enum { LONGEST_TOKEN = 120 };

/* The tokens of a category (itself), a list (its members) or a text (itself, then its words). */
typedef struct tokens {
    const char *rest;
    attribute_type type;
    bool is_begun;
    char text[LONGEST_TOKEN + 1]; /* case-folded, in NFC, without a final stop, cut to fit */
} tokens;

/* Start with `(tokens){value, type}`. False once there are no more. */
bool next_token(tokens *cursor);
