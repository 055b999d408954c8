/* The HTTP server. store/ keeps the log and the model, api/ answers the routes, and http/ carries
 * the requests. Like the command, it sees only thaw.h of the library. */
#pragma once

#include "thaw.h"

/* NULL or 0 asks for a default. */
typedef struct server_options {
    const char *model_path;
    const char *folder;
    const char *address;       /* HOST:PORT */
    const char *key_path;      /* otherwise the key, if any, is in THAW_API_KEY */
    const char *retrain_every; /* a duration, or "never" */
    int timeout;
    bool is_read_only;
} server_options;

/* Serves until SIGTERM or SIGINT. The context's notices are the server's log. */
THAW_CHECKED thaw_status server_run(thaw_context *context, const server_options *options);
