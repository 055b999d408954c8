/* What evaluate and tune share: how data is held out, and how a verdict is shown. */
#pragma once

#include "cli/call.h"

#define SPLIT_OPTIONS                                                                              \
    OPTION_SPLIT, OPTION_FOLDS, OPTION_SHARE, OPTION_GIVEN, OPTION_ALL_BUT, OPTION_NEW_USERS,      \
        OPTION_NEW_ITEMS, OPTION_LEAST_LIKED, OPTION_EVERY_USER

/* From the options. If there is a --test, its data is made but left empty. */
THAW_CHECKED thaw_status read_protocol(call *this_call, thaw_protocol *protocol);

/* Reads RATINGS, --users, --items and --test. */
THAW_CHECKED thaw_status read_both_parts(call *this_call);

/* A number above 0, or 0 if the option is not given. */
THAW_CHECKED thaw_status read_positive(call *this_call, option_id id, double *number);

/* One sentence to a line. */
void show_verdict(thaw_strings sentences, FILE *stream);
