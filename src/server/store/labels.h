/* Between Gorse's Labels and Categories and thaw's attributes. Attributes are a JSON object of
 * texts. On failure these return NULL. */
#pragma once

#include "server/store/generation.h"

/* The attributes that a user's or item's document gives. */
json_t *attributes_of_document(task *work, thaw_side side, const json_t *document);

/* The attributes that the model has. */
json_t *trained_attributes(task *work, thaw_side side, const char *id);

/* The same as Labels and Categories. */
json_t *trained_document(task *work, thaw_side side, const char *id);
