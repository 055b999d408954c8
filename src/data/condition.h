/* A test of one attribute, such as year>=1997. */
#pragma once

#include "data/dataset.h"

typedef struct condition {
    const char *text; /* as written; NULL where there is no condition */
    char *column;
    const char *value;
    bool accepts[3];     /* an attribute below, equal to and above the value */
    attribute_type type; /* the column's, once it is found; ignored where training never saw it */
} condition;

/* Borrows the text. */
THAW_CHECKED thaw_status condition_parse(thaw_context *context, arena *memory, const char *text,
                                         condition *parsed);

/* Numbers and dates compare as such, but the category 007 does not equal 7. Other text is equal
 * whatever its case, or if it is a list that has the value. A missing value meets only `!=`. */
bool condition_is_met(const condition *test, const char *value);

/* Finds the attribute among `columns`, which continue those of the data's side, and notes its type.
 */
THAW_CHECKED thaw_status condition_column(thaw_context *context, condition *test,
                                          const dataset *data, thaw_side side, const names *columns,
                                          int32_t *column);

/* Marks the users or items that meet it. It is an error if none does, or all do. */
THAW_CHECKED thaw_status condition_mark(thaw_context *context, const condition *test,
                                        const dataset *data, thaw_side side, bool *meets);
