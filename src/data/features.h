/* Attributes as numbers: a sparse vector of features for each user or item.
 *
 * Each column becomes a group of features of about unit length, and a missing or unknown value
 * becomes none, which stands for "average".
 *   number, date            a centred ramp between each two of up to 13 quantiles
 *                           (but several columns of 0 and 1 are as the members of a list)
 *   category, list, text    each token that occurs twice or more: all alike in a small vocabulary,
 *                           and in a large one weighted by rarity and scaled to unit length
 *   vector                  each coordinate, centred */
#pragma once

#include "data/tokens.h"

typedef struct encoder {
    int32_t columns;
    uint8_t *type;  /* an attribute_type for each column */
    int32_t *first; /* each column's first feature, then the number of features */
    names features; /* "COLUMN:TOKEN", or "COLUMN:#POSITION" */
    /* For each feature: its value is scale x (x - centre), where x is 1 for a token, and for a ramp
     * how far the number lies from `low` to `high`. */
    double *scale;
    double *centre;
    double *low;
    double *high;
} encoder;

static inline int32_t feature_count(const encoder *code) {
    return names_count(&code->features);
}

static inline bool has_large_vocabulary(const encoder *code, int32_t column) {
    uint8_t type = code->type[column];
    return (type == TYPE_CATEGORY || type == TYPE_LIST || type == TYPE_TEXT) &&
           code->first[column + 1] - code->first[column] > 64;
}

/* `types` holds "COLUMN=KIND" settings; those that name no column here are passed over. */
THAW_CHECKED thaw_status encoder_fit(thaw_context *context, arena *memory,
                                     const attribute_rows *table, thaw_strings types,
                                     encoder *fitted);

/* Checks the form of the settings, and with `tables` that each names a column of one of the two. */
THAW_CHECKED thaw_status check_types(thaw_context *context, thaw_strings types,
                                     const attribute_rows *tables);

/* Encodes each row of the table. Where it has no value in a column, a row keeps the features that
 * older[row] has there; `older` may be NULL. */
THAW_CHECKED thaw_status encode_rows(thaw_context *context, arena *memory, const encoder *code,
                                     const attribute_rows *table, const sparse_row *older,
                                     sparse *features);

/* Tells the host of values that do not fit their column's type, and so count as missing. */
THAW_CHECKED thaw_status report_unreadable(thaw_context *context, const encoder *code,
                                           const attribute_rows *table);

/* The name of a feature. */
typedef struct feature_name {
    char text[LONGEST_TOKEN + 16];
} feature_name;

feature_name name_feature(int32_t column, const char *token);
