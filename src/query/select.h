/* Choosing a list from scores. */
#pragma once

#include "kernel/kernels.h"
#include "query/view.h"

enum { FOUND_AT_ONCE = 16 }; /* hopefuls, before their bar is raised */

typedef struct list_entry {
    int32_t index;
    basis basis;
    double score;
} list_entry;

/* Scores, popularity and marks are padded as a dense row is. */
typedef struct selection {
    const thaw_view *view;
    const kernels *kernel;
    thaw_side side;
    const float *popularity;
    const uint8_t *is_blocked; /* NULL if nothing is */
    int32_t length;            /* at least 1 */
    scored *room;              /* for 2 x length */
} selection;

/* Fills `list` with the best that are neither blocked nor scored -INFINITY, and returns how many.
 * Those scored NaN follow all others, in order of popularity. O(count + length log length). */
int32_t select_list(const selection *rules, const ranking *scores, list_entry *list);

/* Fills `list` from two heaps of its length, whose notes are bases, and returns how many. */
int32_t merge_best(const selection *rules, best trained, best added, list_entry *list);
