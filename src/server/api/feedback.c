/* The routes that write and read feedback. */
#include "server/api/cursor.h"
#include "server/api/handlers.h"
#include "server/api/routes.h"
#include "server/store/moments.h"

#include <math.h>
#include <string.h>

enum { LARGEST_REMARKS = 128 << 10 };
static const double LARGEST_VALUE = 1e12;

bool read_kind(task *work, const char *type, thaw_kind *kind) {
    *kind = thaw_kind_of(type);
    return (*type && *kind->name && strlen(type) < sizeof kind->name) ||
           FAIL(work, BAD_REQUEST,
                "a type of feedback is a name of at most %zu bytes, not '%.100s'",
                sizeof kind->name - 1, type);
}

/* The scale is only the range of the training data, so a rating may lie a little outside. One far
 * outside would stretch it at the next training, and change what every other rating means. */
static bool check_rating(task *work, double value) {
    const generation *trained = work->trained;
    double slack = fmax(trained->high - trained->low, 4);
    return !(value < trained->low - slack || value > trained->high + slack) ||
           FAIL(work, BAD_REQUEST, "the rating %g is far outside the model's scale of %g to %g",
                value, trained->low, trained->high);
}

bool read_feedback(task *work, const json_t *object, thaw_kind *kind, feedback *one) {
    const json_t *value = json_object_get(object, "Value");
    *one = (feedback){.item = text_in(object, "ItemId"),
                      .kind = kind->name,
                      .type = text_in(object, "FeedbackType"),
                      .value = json_number_value(value),
                      .due = NAN};
    NEED(read_kind(work, one->type, kind) && read_timestamp(work, object, &one->last_time));
    double least = is_rating(one->kind) ? -LARGEST_VALUE : 0;
    if (is_rating(one->kind) && !value) {
        return FAIL(work, BAD_REQUEST, "the rating of '%s' has no Value", one->item);
    }
    if (one->value < least || one->value > LARGEST_VALUE) {
        return FAIL(work, BAD_REQUEST, "the Value of a '%s' must be from %g to %g, not %g",
                    one->type, least, LARGEST_VALUE, one->value);
    }
    NEED(!is_rating(one->kind) || check_rating(work, one->value));
    if (one->last_time > time_now() + MOST_DAYS_AHEAD * 86400.0) {
        return FAIL(work, BAD_REQUEST, "a Timestamp is more than %d days ahead", MOST_DAYS_AHEAD);
    }
    one->value = one->value == 0 && !is_rating(one->kind) ? 1 : one->value;
    one->last_time = isnan(one->last_time) ? time_now() : one->last_time;
    one->first_time = one->last_time;
    return true;
}

static bool write_remarks(task *work, const json_t *object, char **text) {
    json_t *labels = json_object_get(object, "Labels");
    const char *comment = text_in(object, "Comment");
    if (!labels && !*comment) {
        return true;
    }
    OWNED(json_t) remarks = json_pack("{sO? ss}", "Labels", labels, "Comment", comment);
    *text = json_dumps(remarks, JSON_COMPACT);
    return allocated(work, *text) &&
           (strlen(*text) <= LARGEST_REMARKS ||
            FAIL(work, TOO_LARGE, "a feedback's Labels take more than %d kB",
                 LARGEST_REMARKS >> 10));
}

bool insert_feedback(request *asked) {
    task *work = &asked->work;
    for (size_t at = 0; at < json_array_size(asked->input); at++) {
        const json_t *object = json_array_get(asked->input, at);
        OWNED(char) remarks = NULL;
        thaw_kind kind;
        feedback one;
        NEED(read_feedback(work, object, &kind, &one) && write_remarks(work, object, &remarks));
        one.user = text_in(object, "UserId");
        one.remarks = remarks;
        NEED(*one.user || FAIL(work, BAD_REQUEST, "body[%zu] lacks UserId", at));
        NEED(store_feedback(work, one, strcmp(asked->route->method, "PUT") == 0));
    }
    return acknowledge(asked, json_array_size(asked->input));
}

typedef struct collection {
    const char *type; /* NULL: any */
    json_t *entries;
} collection;

static bool collect(task *work, const feedback *one, void *shared) {
    const collection *job = shared;
    if (job->type && strcmp(thaw_kind_of(job->type).name, one->kind) != 0) {
        return true;
    }
    OWNED(json_t) remarks = one->remarks ? json_loads(one->remarks, 0, NULL) : NULL;
    /* A model has only its own spelling of a type, so the one that was asked for is better. */
    const char *type = job->type && one->position == 0 ? job->type : one->type;
    return append(
        work, job->entries,
        json_pack("{ss ss ss sf so so sO? ss}", "FeedbackType", type, "UserId", one->user, "ItemId",
                  one->item, "Value", one->value, "Timestamp", write_timestamp(one->first_time),
                  "Updated", write_timestamp(one->last_time), "Labels",
                  json_object_get(remarks, "Labels"), "Comment", text_in(remarks, "Comment")));
}

static int compare_to_key(const json_t *entry, const char *user, const char *item,
                          const char *type) {
    int order = strcmp(text_in(entry, "UserId"), user);
    order = order ? order : strcmp(text_in(entry, "ItemId"), item);
    return order
               ? order
               : strcmp(thaw_kind_of(text_in(entry, "FeedbackType")).name, thaw_kind_of(type).name);
}

static int compare_entries(const void *a, const void *b) {
    const json_t *other = *(json_t *const *)b;
    return compare_to_key(*(json_t *const *)a, text_in(other, "UserId"), text_in(other, "ItemId"),
                          text_in(other, "FeedbackType"));
}

/* By user, item and type; NULL on failure. */
static json_t *find_feedback(task *work, pair about, const char *type) {
    OWNED(json_t) found = json_array();
    OWNED(json_t) sorted = json_array();
    visit_feedback(work, about, collect, &(collection){type, found});
    size_t count = json_array_size(found);
    json_t **order = allocate(work, (count + 1) * sizeof(json_t *));
    if (order) {
        for (size_t at = 0; at < count; at++) {
            order[at] = json_array_get(found, at);
        }
        qsort((void *)order, count, sizeof(json_t *), compare_entries);
        for (size_t at = 0; at < count; at++) {
            append(work, sorted, json_incref(order[at]));
        }
    }
    free((void *)order);
    return allocated(work, sorted) && !work->failure ? json_incref(sorted) : NULL;
}

static pair pair_of(const request *asked) {
    return (pair){value_of(asked, PATH_USER), value_of(asked, PATH_ITEM)};
}

bool get_feedback(request *asked) {
    pair about = pair_of(asked);
    OWNED(json_t) found = find_feedback(&asked->work, about, value_of(asked, PATH_TYPE));
    if (about.user && about.item && value_of(asked, PATH_TYPE)) {
        json_t *only = json_array_get(found, 0);
        return answer(asked, only ? json_incref(only) : json_object());
    }
    return answer(asked, json_incref(found));
}

bool remove_feedback(request *asked) {
    size_t count = 0;
    const char *type = value_of(asked, PATH_TYPE);
    return delete_feedback(&asked->work, pair_of(asked), type ? thaw_kind_of(type).name : NULL,
                           &count) &&
           acknowledge(asked, count);
}

typedef struct feedback_page {
    const request *asked;
    const json_t *first;
    json_t *entries;
    json_t **next;
} feedback_page;

static bool add_to_page(task *work, const entity *user, void *shared) {
    const feedback_page *page = shared;
    OWNED(json_t) found = find_feedback(work, (pair){user->id}, value_of(page->asked, PATH_TYPE));
    for (size_t at = 0; at < json_array_size(found); at++) {
        json_t *entry = json_array_get(found, at);
        if (compare_to_key(entry, key_part(page->first, 0), key_part(page->first, 1),
                           key_part(page->first, 2)) < 0) {
            continue;
        }
        if (json_array_size(page->entries) == (size_t)length_of(page->asked)) {
            *page->next = json_pack("[sss]", user->id, text_in(entry, "ItemId"),
                                    text_in(entry, "FeedbackType"));
            allocated(work, *page->next);
            return false;
        }
        NEED(append(work, page->entries, json_incref(entry)));
    }
    return true;
}

bool list_feedback(request *asked) {
    OWNED(json_t) first = read_cursor(asked);
    OWNED(json_t) entries = json_array();
    OWNED(json_t) next = NULL;
    feedback_page page = {asked, first, entries, &next};
    return visit_entities(&asked->work, THAW_USERS, key_part(first, 0), add_to_page, &page) &&
           answer_page(asked, "Feedback", entries, next);
}
