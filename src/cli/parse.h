/* From the command line to a call. */
#pragma once

#include "cli/call.h"

/* Fills in the values of the call's command, whose name is words[0], and checks them against its
 * definition. Stops at --help. */
THAW_CHECKED thaw_status parse_arguments(call *this_call, int count, char **words);
