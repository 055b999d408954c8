/* The pieces of an attribute's text that become features. */
#pragma once

#include "data/values.h"

enum { LONGEST_TOKEN = 120 };

/* The tokens of a category (itself), a list (its members) or a text (itself, then its words). */
typedef struct tokens {
    const char *rest;
    attribute_type type;
    bool is_begun;
    const char *written; /* the token's place in the value, without a final stop */
    size_t written_size;
    char text[LONGEST_TOKEN + 1]; /* case-folded, in NFC, cut to fit */
} tokens;

/* Start with `(tokens){value, type}`. False once there are no more. */
bool next_token(tokens *cursor);

/* Whether two texts differ only in case and in how their accents are encoded. */
bool is_same_text(const char *one, size_t one_size, const char *other, size_t other_size);

/* The same for tokens, however much of them was cut. */
bool is_same_token(const tokens *one, const tokens *other);
