/* Which items fail a condition, kept with a view so that each condition is tested once. Any thread
 * may use it. */
#pragma once

#include "base/arena.h"

#include <stdatomic.h>

enum { MOST_VERDICTS = 256 };

typedef struct verdict {
    arena memory;
    char *condition;
    uint8_t *fails; /* by index in the view */
    bool is_any_met;
} verdict;

typedef struct verdicts {
    _Atomic(verdict *) kept[MOST_VERDICTS]; /* filled from the front */
} verdicts;

/* NULL if it is not kept. */
const verdict *verdicts_find(verdicts *all, const char *condition);

/* Takes over `memory`, in which `made` lives, unless there is no room. `size` is that of `fails`.
 */
void verdicts_keep(verdicts *all, verdict *made, arena *memory, int64_t size);

/* No query may be running. */
void verdicts_drop(verdicts *all);
