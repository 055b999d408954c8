/* Writing a file so that a crash or a full disk leaves the old one whole. */
#pragma once

#include "base/status.h"

typedef thaw_status (*file_writer)(thaw_context *context, const void *content, FILE *stream);

/* Writes beside the target, syncs and renames. The new file keeps the old one's permissions. A
 * path that is not a regular file, such as a pipe, is written directly. */
THAW_CHECKED thaw_status replace_file(thaw_context *context, const char *path, file_writer write,
                                      const void *content);
