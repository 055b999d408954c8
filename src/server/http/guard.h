/* Who may ask. With a key, whoever has it; without one, programs on this machine, but not the web
 * pages that its browser shows. */
#pragma once

#include "server/http/exchange.h"

/* `key` is NULL where the server has none. The route may be unknown. */
bool check_sender(exchange *trip, const char *key);

/* For a request that has a route. */
bool check_purpose(exchange *trip, const char *key);
