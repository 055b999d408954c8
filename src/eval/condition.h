/* A test of one attribute, such as year>=1997. */
#pragma once

#include "data/dataset.h"

typedef struct condition {
    const char *text; /* as written; NULL where there is no condition */
    char *column;
    const char *value;
    bool accepts[3]; /* an attribute below, equal to and above the value */
} condition;

/* Borrows the text. */
THAW_CHECKED thaw_status condition_parse(thaw_context *context, arena *memory, const char *text,
                                         condition *parsed);

/* Marks the users or items that meet it. Numbers and dates compare as such, and other text only
 * for equality. It is an error if none does, or all do. */
THAW_CHECKED thaw_status condition_mark(thaw_context *context, const condition *test,
                                        const dataset *data, thaw_side side, bool *meets);
