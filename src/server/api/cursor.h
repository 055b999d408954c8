/* A cursor holds the key of the first entry of the next page, so it outlasts writes and swaps. */
#pragma once

#include "server/api/request.h"

/* The request's cursor as an array of strings, empty for the first page; NULL on failure. */
json_t *read_cursor(request *asked);

/* A part of a key, or "". */
const char *key_part(const json_t *key, size_t at);

/* Answers with `entries` under `name`. `next` is NULL on the last page. */
bool answer_page(request *asked, const char *name, json_t *entries, const json_t *next);
