/* OpenMP's threads do not survive a fork, and a child that waits for them hangs. The library
 * watches for forks once it is loaded; this covers one that came before the import. */
#pragma once

#include <stdbool.h>

/* Whether this process was forked, and had loaded libgomp before it loaded this extension. */
bool may_have_lost_threads(void);
