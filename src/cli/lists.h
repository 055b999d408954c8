/* What the commands that make lists share. */
#pragma once

#include "cli/steps.h"

#define LIST_OPTIONS OPTION_LENGTH, OPTION_ONLY, OPTION_EXCEPT, OPTION_WHERE

/* Opens the view, with --liked and --attr, and fills the request from the other options. `side` is
 * that of those whom the lists are for. */
THAW_CHECKED thaw_status prepare_lists(call *this_call, thaw_side side, thaw_list_request *request);
