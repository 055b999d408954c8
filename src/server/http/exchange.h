/* A request on its way through the server. */
#pragma once

#include "server/api/routes.h"

#include <microhttpd.h>

typedef struct exchange {
    request asked;
    struct MHD_Connection *connection;
    struct exchange *next; /* in a lane */
    enum { READING_HEAD, READING_BODY, ANSWERING } stage;
    double began; /* on the steady clock */
    char *body;
    size_t size;
    char path[]; /* as it was sent; the request's parameters point into it */
} exchange;

/* A header's value, or NULL. */
const char *header_of(const exchange *trip, const char *name);

/* Finds the route, and reads the parameters. */
bool read_target(exchange *trip, const char *method);

/* Parses the body and runs the route's handler, on the calling thread. */
void handle(exchange *trip);

/* The answer, or the failure's message. NULL if memory ran out. */
struct MHD_Response *make_response(exchange *trip, int *status);

void exchange_free(exchange *trip);
