/* The routes that write and read users and items. */
#include "server/api/cursor.h"
#include "server/api/handlers.h"
#include "server/api/routes.h"

#include <string.h>

static thaw_side side_of(const request *asked) {
    return strncmp(asked->route->path, "/api/user", strlen("/api/user")) == 0 ? THAW_USERS
                                                                              : THAW_ITEMS;
}

static const char *id_of(const request *asked) {
    return value_of(asked, side_of(asked) == THAW_USERS ? PATH_USER : PATH_ITEM);
}

bool insert_entities(request *asked) {
    thaw_side side = side_of(asked);
    bool is_batch = json_is_array(asked->input);
    size_t count = is_batch ? json_array_size(asked->input) : 1;
    for (size_t at = 0; at < count; at++) {
        json_t *document = is_batch ? json_array_get(asked->input, at) : asked->input;
        NEED(store_entity(&asked->work, side, text_in(document, id_field(side)), document));
    }
    return acknowledge(asked, count);
}

bool get_entity(request *asked) {
    return answer(asked, find_document(&asked->work, side_of(asked), id_of(asked)));
}

bool patch_entity(request *asked) {
    return amend_entity(&asked->work, side_of(asked), id_of(asked), asked->input) &&
           acknowledge(asked, 1);
}

bool remove_entity(request *asked) {
    return delete_entity(&asked->work, side_of(asked), id_of(asked)) && acknowledge(asked, 1);
}

bool change_category(request *asked) {
    task *work = &asked->work;
    const char *category = value_of(asked, PATH_CATEGORY);
    OWNED(json_t) document = find_document(work, THAW_ITEMS, id_of(asked));
    OWNED(json_t) after = json_array();
    const json_t *before = json_object_get(document, "Categories");
    bool wants_it = strcmp(asked->route->method, "PUT") == 0;
    NEED(document);
    for (size_t at = 0; at < json_array_size(before); at++) {
        json_t *old = json_array_get(before, at);
        bool is_it = strcmp(json_string_value(old), category) == 0;
        NEED((is_it && !wants_it) || append(work, after, json_incref(old)));
        wants_it &= !is_it;
    }
    NEED(!wants_it || append(work, after, json_string(category)));
    OWNED(json_t) patch = json_pack("{sO}", "Categories", after);
    return amend_entity(work, THAW_ITEMS, id_of(asked), patch) && acknowledge(asked, 1);
}

typedef struct entity_page {
    size_t length;
    json_t *entries;
    json_t **next;
} entity_page;

static bool add_to_page(task *work, const entity *one, void *shared) {
    const entity_page *page = shared;
    if (json_array_size(page->entries) < page->length) {
        return append(work, page->entries, entity_document(work, one));
    }
    *page->next = json_pack("[s]", one->id);
    allocated(work, *page->next);
    return false;
}

bool list_entities(request *asked) {
    if (value_of(asked, QUERY_SEARCH)) {
        return search_items(asked);
    }
    OWNED(json_t) first = read_cursor(asked);
    OWNED(json_t) entries = json_array();
    OWNED(json_t) next = NULL;
    entity_page page = {(size_t)length_of(asked), entries, &next};
    return visit_entities(&asked->work, side_of(asked), key_part(first, 0), add_to_page, &page) &&
           answer_page(asked, side_of(asked) == THAW_USERS ? "Users" : "Items", entries, next);
}
