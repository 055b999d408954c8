/* Finding items by the words of their ids, titles and comments, the most popular first. */
#include "server/api/cursor.h"
#include "server/api/handlers.h"

#include <string.h>
#include <unicase.h>
#include <uninorm.h>

typedef struct search {
    char *words; /* folded */
    size_t length;
    json_t *found; /* [rank, document], the highest first */
} search;

static char *fold(const char *text) {
    size_t size = 0;
    return (char *)u8_casefold((const uint8_t *)text, strlen(text) + 1, NULL, UNINORM_NFKC, NULL,
                               &size);
}

static bool has_words(const char *text, const char *words) {
    for (const char *word = words; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        NEED(memmem(text, strlen(text), word, length));
        word += length;
    }
    return true;
}

static const char *title_in(json_t *labels) {
    const char *name = NULL;
    json_t *value = NULL;
    const char *title = "";
    int most = 0;
    json_object_foreach(labels, name, value) {
        if (json_is_string(value) && thaw_title_merit(name) > most) {
            title = json_string_value(value);
            most = thaw_title_merit(name);
        }
    }
    return title;
}

static json_int_t rank_at(const search *job, size_t place) {
    return json_integer_value(json_array_get(json_array_get(job->found, place), 0));
}

static bool consider(task *work, const entity *item, void *shared) {
    const search *job = shared;
    json_int_t rank = strcmp(item->id, job->words) == 0
                          ? INT64_MAX
                          : thaw_model_partners(work->trained->model, THAW_ITEMS, item->id);
    size_t place = json_array_size(job->found);
    while (place > 0 && rank_at(job, place - 1) < rank) {
        place--;
    }
    if (place == job->length) {
        return true;
    }
    OWNED(json_t) document = entity_document(work, item);
    OWNED(json_t)
    text = json_sprintf("%s %s %s", item->id, title_in(json_object_get(document, "Labels")),
                        text_in(document, "Comment"));
    OWNED(char) folded = text ? fold(json_string_value(text)) : NULL;
    NEED(document && allocated(work, folded));
    if (has_words(folded, job->words)) {
        int code = json_array_insert_new(job->found, place, json_pack("[IO]", rank, document));
        NEED(allocated(work, code == 0 ? job : NULL));
        json_array_remove(job->found, job->length);
    }
    return true;
}

bool search_items(request *asked) {
    task *work = &asked->work;
    OWNED(char) words = fold(value_of(asked, QUERY_SEARCH));
    OWNED(json_t) found = json_array();
    OWNED(json_t) items = json_array();
    search job = {words, (size_t)length_of(asked), found};
    NEED(allocated(work, words) && visit_entities(work, THAW_ITEMS, "", consider, &job));
    for (size_t at = 0; at < json_array_size(found); at++) {
        NEED(append(work, items, json_incref(json_array_get(json_array_get(found, at), 1))));
    }
    return answer_page(asked, "Items", items, NULL);
}
