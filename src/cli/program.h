/* A run of the command, from its words to its exit status. */
#pragma once

#include "cli/call.h"

/* The call comes zeroed, but for `is_relayed` and its context's team and default threads. */
thaw_status program_run(call *this_call, int count, char **words);

/* Says what went wrong, and returns the exit status. */
int program_report(const call *this_call, thaw_status failure);
