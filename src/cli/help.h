/* Help, made from the definitions of the commands and options. */
#pragma once

#include "cli/call.h"

/* Describes the call's command or, if it has none, thaw as a whole. */
THAW_CHECKED thaw_status print_help(call *this_call, FILE *stream);
