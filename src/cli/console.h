/* Standard error and signals: the progress bar, notices, and stopping on Ctrl-C. */
#pragma once

#include "thaw.h"

/* Installs the signal handlers and lends the context its callbacks. */
void console_open(thaw_context *context, bool quiet);

/* Erases the bar for good, before something else is printed. */
void console_end_progress(void);

/* Prints a line that may hold users' text. */
void console_say(const char *text);

/* From here on a file is being replaced, so a signal waits for the library to tidy up. */
void console_begin_saving(void);

/* If a signal has asked the command to stop, exits with 128 plus its number. */
void console_exit_if_stopped(void);
