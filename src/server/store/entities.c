#include "server/store/entities.h"

#include "server/store/moments.h"

#include <math.h>
#include <string.h>

enum { LARGEST_DOCUMENT = 256 << 10 };

#define SELECT_ENTITIES                                                                            \
    "SELECT id, document, is_hidden, is_deleted, was_deleted, position FROM entities "             \
    "WHERE side = ?1 AND "

static entity entity_at(sqlite3_stmt *rows, thaw_side side) {
    return (entity){side,
                    text_at_column(rows, 0),
                    text_at_column(rows, 1),
                    sqlite3_column_int(rows, 2),
                    sqlite3_column_int(rows, 3),
                    sqlite3_column_int(rows, 4),
                    sqlite3_column_int64(rows, 5)};
}

static sqlite3_stmt *query_from(task *work, thaw_side side, const char *first) {
    return query(work, SELECT_ENTITIES "id >= ?2 ORDER BY id",
                 ARGUMENTS(NUMBER(side), TEXT(first)));
}

bool visit_logged_entities(task *work, thaw_side side, const char *id, entity_visitor *visit,
                           void *shared) {
    OWNED(sqlite3_stmt)
    rows = id ? query(work, SELECT_ENTITIES "id = ?2", ARGUMENTS(NUMBER(side), TEXT(id)))
              : query_from(work, side, "");
    for (bool goes_on = true; goes_on && next_row(work, rows);) {
        entity one = entity_at(rows, side);
        goes_on = visit(work, &one, shared);
    }
    return !work->failure;
}

static int64_t first_not_below(const thaw_table *ids, const char *first) {
    int64_t low = 0;
    for (int64_t high = thaw_table_rows(ids); low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (strcmp(thaw_table_text(ids, middle, 0), first) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool visit_entities(task *work, thaw_side side, const char *first, entity_visitor *visit,
                    void *shared) {
    const thaw_table *ids = work->trained->ids[side];
    int64_t next = first_not_below(ids, first);
    OWNED(sqlite3_stmt) rows = query_from(work, side, first);
    bool has_row = next_row(work, rows);
    for (bool goes_on = true; goes_on && !work->failure;) {
        const char *trained = thaw_table_text(ids, next, 0);
        if (!trained && !has_row) {
            break;
        }
        int order = !trained ? 1 : !has_row ? -1 : strcmp(trained, text_at_column(rows, 0));
        entity one = order < 0 ? (entity){side, trained} : entity_at(rows, side);
        goes_on = one.is_deleted || visit(work, &one, shared);
        next += order <= 0;
        has_row = order >= 0 ? next_row(work, rows) : has_row;
    }
    return !work->failure;
}

/* The fields that the log has, over the model's. */
static json_t *known_document(task *work, const entity *one) {
    OWNED(json_t) own = one->document ? json_loads(one->document, 0, NULL) : json_object();
    bool is_whole =
        one->was_deleted || (json_object_get(own, "Labels") && json_object_get(own, "Categories"));
    OWNED(json_t) trained = is_whole ? json_object() : trained_document(work, one->side, one->id);
    return allocated(work, json_object_update_missing(own, trained) == 0 ? own : NULL)
               ? json_incref(own)
               : NULL;
}

json_t *entity_attributes(task *work, const entity *one) {
    if (!has_own_attributes(one)) {
        return trained_attributes(work, one->side, one->id);
    }
    OWNED(json_t) document = known_document(work, one);
    return document ? attributes_of_document(work, one->side, document) : NULL;
}

json_t *entity_document(task *work, const entity *one) {
    OWNED(json_t) known = known_document(work, one);
    OWNED(json_t)
    document =
        one->side == THAW_USERS
            ? json_pack("{ss sn ss}", "UserId", one->id, "Labels", "Comment", "")
            : json_pack("{ss sb sn so sn ss}", "ItemId", one->id, "IsHidden", one->is_hidden,
                        "Categories", "Timestamp", write_timestamp(NAN), "Labels", "Comment", "");
    bool is_whole = json_object_update_existing(document, known) == 0;
    return allocated(work, is_whole ? document : NULL) ? json_incref(document) : NULL;
}

static bool copy_document(task *work, const entity *one, void *found) {
    *(json_t **)found = one->is_deleted ? json_null() : entity_document(work, one);
    return false;
}

json_t *find_document(task *work, thaw_side side, const char *id) {
    json_t *found = NULL;
    if (visit_logged_entities(work, side, id, copy_document, (void *)&found) && !found &&
        knows(work->trained, side, id)) {
        found = entity_document(work, &(entity){side, id});
    }
    if (!json_is_object(found)) {
        note_failure(work, NOT_FOUND, "there is no %s '%s'", side == THAW_USERS ? "user" : "item",
                     id);
        return NULL;
    }
    return found;
}

static bool check_categories(task *work, const json_t *categories) {
    for (size_t at = 0; at < json_array_size(categories); at++) {
        const char *category = json_string_value(json_array_get(categories, at));
        if (strchr(category, '|')) {
            return FAIL(work, BAD_REQUEST, "the category '%s' has a |, which separates categories",
                        category);
        }
    }
    return true;
}

/* `stored` holds the fields that stay unless they are given. */
static bool write_entity(task *work, entity one, json_t *given, json_t *stored) {
    OWNED(json_t) attributes = attributes_of_document(work, one.side, given);
    const json_t *is_hidden = json_object_get(given, "IsHidden");
    double time = NAN;
    NEED(attributes && read_timestamp(work, given, &time));
    NEED(check_categories(work, json_object_get(given, "Categories")));
    NEED(allocated(work, json_object_update(stored, given) == 0 ? stored : NULL));
    NEED(!json_object_get(given, "Timestamp") ||
         put(work, stored, "Timestamp", write_timestamp(time)));
    json_object_del(stored, id_field(one.side));
    json_object_del(stored, "IsHidden");
    OWNED(char) text = json_dumps(stored, JSON_COMPACT);
    NEED(allocated(work, text));
    if (strlen(text) > LARGEST_DOCUMENT) {
        return FAIL(work, TOO_LARGE, "'%s' takes more than %d kB", one.id, LARGEST_DOCUMENT >> 10);
    }
    work->changes_catalogue |= one.side == THAW_ITEMS;
    return execute(work,
                   "INSERT INTO entities (side, id, document, is_hidden, position) "
                   "VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (side, id) DO UPDATE "
                   "SET document = ?3, is_hidden = ?4, is_deleted = 0, position = ?5",
                   ARGUMENTS(NUMBER(one.side), TEXT(one.id), TEXT(text),
                             NUMBER(is_hidden ? json_is_true(is_hidden) : one.is_hidden),
                             NUMBER(work->position)));
}

bool store_entity(task *work, thaw_side side, const char *id, json_t *document) {
    OWNED(json_t) blank = json_pack("{sn sn}", "Labels", "Categories");
    return write_entity(work, (entity){side, id}, document, blank);
}

static bool copy_fields(task *work, const entity *one, void *fields) {
    OWNED(json_t) own = one->document ? json_loads(one->document, 0, NULL) : json_object();
    return allocated(work, json_object_update(fields, own) == 0 ? own : NULL);
}

bool amend_entity(task *work, thaw_side side, const char *id, json_t *patch) {
    OWNED(json_t) before = find_document(work, side, id);
    OWNED(json_t) fields = json_object();
    entity one = {side, id, .is_hidden = json_is_true(json_object_get(before, "IsHidden"))};
    return visit_logged_entities(work, side, id, copy_fields, fields) &&
           write_entity(work, one, patch, fields);
}

bool touch_entity(task *work, thaw_side side, const char *id) {
    return execute(work,
                   "INSERT INTO entities (side, id, position) VALUES (?1, ?2, ?3) "
                   "ON CONFLICT (side, id) DO UPDATE SET is_deleted = 0, position = ?3 "
                   "WHERE is_deleted OR side = 0",
                   ARGUMENTS(NUMBER(side), TEXT(id), NUMBER(work->position)));
}

/* An item is hidden as well, so that late feedback cannot bring it back into lists. */
bool delete_entity(task *work, thaw_side side, const char *id) {
    work->changes_catalogue |= side == THAW_ITEMS;
    return execute(work,
                   "INSERT OR REPLACE INTO entities "
                   "(side, id, is_hidden, is_deleted, was_deleted, position) "
                   "VALUES (?1, ?2, ?1 = 1, 1, 1, ?3)",
                   ARGUMENTS(NUMBER(side), TEXT(id), NUMBER(work->position))) &&
           execute(work,
                   side == THAW_USERS ? "DELETE FROM feedback WHERE user = ?1"
                                      : "DELETE FROM feedback WHERE item = ?1",
                   ARGUMENTS(TEXT(id)));
}
