/* Users and items: the model's, with the log's changes laid over them. */
#pragma once

#include "server/store/database.h"
#include "server/store/labels.h"

typedef struct entity {
    thaw_side side;
    const char *id;
    const char *document; /* the fields that were written, in JSON; NULL where none was */
    bool is_hidden;
    bool is_deleted;
    bool was_deleted; /* what the model holds of it is void */
    int64_t position;
} entity;

/* What a visitor is shown lasts only for the call. It returns false to end the visit. */
typedef bool entity_visitor(task *work, const entity *one, void *shared);

/* Visits the log's rows of one side, deleted ones too; or with an id, only its row, if any. */
bool visit_logged_entities(task *work, thaw_side side, const char *id, entity_visitor *visit,
                           void *shared);

/* Visits all that exist, in order, whose ids are not below `first`. */
bool visit_entities(task *work, thaw_side side, const char *first, entity_visitor *visit,
                    void *shared);

/* Whether the log may overrule the attributes that the model has. */
static inline bool has_own_attributes(const entity *one) {
    return one->document || one->was_deleted;
}

/* These two return NULL on failure. The document has every field of the API. */
json_t *entity_attributes(task *work, const entity *one);
json_t *entity_document(task *work, const entity *one);

/* NULL, and a failure, if there is no such user or item. */
json_t *find_document(task *work, thaw_side side, const char *id);

/* Stores a document with the API's fields, in place of any earlier one. */
bool store_entity(task *work, thaw_side side, const char *id, json_t *document);

/* Stores only the fields of the patch, so that the others still follow the model. */
bool amend_entity(task *work, thaw_side side, const char *id, json_t *patch);

/* Makes sure that it exists, since feedback names it. */
bool touch_entity(task *work, thaw_side side, const char *id);

/* Its feedback goes too. */
bool delete_entity(task *work, thaw_side side, const char *id);

/* "UserId" or "ItemId". */
static inline const char *id_field(thaw_side side) {
    return side == THAW_USERS ? "UserId" : "ItemId";
}
