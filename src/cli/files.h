/* Mistakes about files that should show before any work is done. */
#pragma once

#include "cli/call.h"

/* Checks that standard input is read at most once, and that each output can be written and is
 * neither an input nor another output. */
THAW_CHECKED thaw_status check_files(call *this_call);
