/* The routes, defined once for dispatch, for the metrics and for the OpenAPI document. */
#pragma once

#include "server/api/parameters.h"

/* Which threads answer a request. */
typedef enum lane_id {
    LANE_QUICK,     /* those that read it */
    LANE_SLOW,      /* its time grows with the data, so it must not hold up the quick ones */
    LANE_WRITE,     /* one thread, which commits in groups */
    LANE_CATALOGUE, /* takes over writes of items, until they show */
    LANE_TRAINING,  /* one thread, of low priority */
    LANES,
} lane_id;

typedef struct route {
    const char *method;
    const char *path;
    bool (*handle)(request *asked);
    const char *summary; /* NULL keeps it out of the OpenAPI document */
    lane_id lane;
    const char *answer; /* the name of a schema */
    unsigned takes;     /* its query's parameters */
    const char *body;   /* the name of a schema */
    bool is_public;     /* it tells nothing of the data, and needs no key */
    bool is_admin;      /* it changes the model */
} route;

enum { MOST_ROUTES = 64 };

/* Ends with a NULL method. */
extern const route routes[MOST_ROUTES];

/* Sets the route and its path's parameters. `segments` are decoded, and `sizes` are their sizes. */
bool find_route(request *asked, const char *method, char *const *segments, const size_t *sizes,
                int count);

/* These two also depend on the query. */
lane_id lane_of(const request *asked);
bool is_write(const request *asked);

/* The next segment of a route's path that is a parameter, or PARAMETERS. Advances `path`. */
parameter_id next_path_parameter(const char **path);
