/* schemas.json both documents the bodies of requests and checks them. */
#pragma once

#include "server/store/task.h"

/* Parsed once, and never freed. NULL if memory ran out. */
const json_t *all_schemas(void);

/* Parses a body and checks it against the named schema; NULL on failure. As in Gorse, the case of
 * a field's name does not matter and null means absent. An integer id becomes a string. */
json_t *read_body(task *work, const char *schema, const char *body, size_t size);
