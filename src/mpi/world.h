/* The processes that mpirun or srun started. Every call to MPI is behind this header. */
#pragma once

#include "thaw.h"

/* Joins the others, and returns how to reach them. */
thaw_team world_join(int *count, char ***words);

/* The cores that this process should use: those that it is bound to, but no more than an even
 * share of its machine's. */
int world_cores(void);

/* Says whether this process has failed, and returns the lowest rank that did, or -1. If the others
 * do not stop too, since they may be waiting for this one, a failure returns its own rank soon. */
int world_compare(bool has_failed);

/* Ends this process's part, and any process that is still waiting for it. */
void world_leave(int exit_status);
