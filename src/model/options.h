/* A model's options: one table gives the help, the checks, the defaults and the tuning ranges. */
#pragma once

#include "base/numbers.h"
#include "data/texts.h"

/* The field that holds an option is an int32_t, a double, a bool, an enum or an option_text. */
typedef enum option_type {
    OPTION_INTEGER,
    OPTION_REAL,
    OPTION_FLAG,
    OPTION_CHOICE,
    OPTION_TEXT,
    OPTION_WORK_FILE, /* a text that does not change the model, and is not recorded in it */
} option_type;

typedef struct option_text {
    char text[1024];
} option_text;

typedef struct number_range {
    double low;
    double high;
} number_range;

typedef struct option {
    const char *name; /* NULL ends the table */
    option_type type;
    size_t offset; /* of the field in the model's state */
    const char *initial;
    const char *help;
    number_range allowed;
    number_range tuned;         /* worth searching; empty if the option is not tuned */
    const char *const *choices; /* ends with NULL */
} option;

/* A named group of settings, which other settings override. */
typedef struct preset {
    const char *name; /* NULL ends the table */
    const char *help;
    const char *const *settings; /* ends with NULL */
} preset;

typedef struct option_set {
    const char *owner;
    const option *options; /* either table may be NULL */
    const preset *presets;
} option_set;

/* Sets every field of `state` from the defaults, a preset and the "KEY=VALUE" settings. */
THAW_CHECKED thaw_status options_apply(thaw_context *context, option_set set, thaw_strings settings,
                                       void *state);

/* Every option as "KEY=VALUE", so that a later change of default cannot change a stored model. */
THAW_CHECKED thaw_status options_record(thaw_context *context, arena *memory, option_set set,
                                        const void *state, texts *settings);

/* The table that thaw_list_options returns. */
THAW_CHECKED thaw_status options_list(thaw_context *context, option_set set, thaw_table **listed);
