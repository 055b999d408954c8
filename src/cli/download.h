/* Published files that the library asks for by name: fetched once, into the user's cache. */
#pragma once

#include "thaw.h"

/* For thaw_context's `fetch`. HF_ENDPOINT names another hub, and XDG_CACHE_HOME another cache. */
thaw_status download_file(thaw_context *context, const char *name, const char **path);
