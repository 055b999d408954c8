/* The parameters of paths and queries, defined once for parsing and for the OpenAPI document. */
#pragma once

#include "server/api/request.h"

typedef enum parameter_kind {
    PARAMETER_TEXT,
    PARAMETER_TEXTS, /* it may be repeated */
    PARAMETER_INTEGER,
    PARAMETER_NUMBER,
    PARAMETER_DURATION,
    PARAMETER_FLAG,
} parameter_kind;

typedef struct parameter {
    const char *name;
    const char *help;
    parameter_kind kind;
    int least;
    int most;
} parameter;

extern const parameter parameters[PARAMETERS];

#define TAKES(id) (1U << (id))

/* The first of that name among the TAKES bits of `among`, or PARAMETERS. */
parameter_id find_parameter(const char *name, size_t length, unsigned among);

/* Checks a value, which must outlive the request, and adds it. An empty one counts as none. */
bool set_parameter(request *asked, parameter_id id, const char *value, size_t size);
