/* Connections: accepting them within limits, and passing their requests on. */
#pragma once

#include "server/http/lanes.h"

typedef struct listener {
    /* Set by the caller: */
    engine *engine;
    const char *key; /* or NULL */
    int threads;
    int timeout; /* seconds */

    struct MHD_Daemon *daemon;
    int socket;
    lane lanes[LANES];
    atomic_int connections;
    atomic_int in_flight;
    atomic_size_t buffered; /* bytes of all bodies */
} listener;

/* Serves the connections to a listening socket, which stays the caller's to close. Stop it even
 * after a failure. */
bool listener_start(task *work, listener *self, int socket);

/* Stops listening, and finishes the requests in flight. */
void listener_stop(listener *self);
