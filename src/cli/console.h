/* Standard error and signals: the progress bar, notices, and stopping on Ctrl-C. */
#pragma once

#include "thaw.h"

/* The exit status after a signal is this plus its number. */
enum { EXIT_BY_SIGNAL = 128 };

/* Installs the signal handlers and lends the context its callbacks. */
void console_open(thaw_context *context, bool quiet);

/* Erases the bar for good, before something else is printed. */
void console_end_progress(void);

/* Prints a line that may hold users' text. */
void console_say(const char *text);

/* From here on a file is being replaced, so a signal waits for the library to tidy up. */
void console_begin_saving(void);

/* The signal that asked the command to stop, or 0. */
int console_stop_signal(void);
