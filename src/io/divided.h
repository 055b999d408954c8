/* Saving an array of which each process holds a part. The first process sees it one piece at a
 * time, so none ever holds it whole. */
#pragma once

#include "base/team.h"
#include "io/checksum.h"

/* `own` has this process's part of the bytes that `held` divides. Sets `sums`, for them all. */
THAW_CHECKED thaw_status divided_sum(thaw_context *context, arena *memory, const division *held,
                                     summed_bytes *own);

/* Only the first process has a stream. */
THAW_CHECKED thaw_status divided_write(thaw_context *context, const division *held, const void *own,
                                       FILE *stream);
