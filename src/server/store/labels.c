#include "server/store/labels.h"

#include <math.h>
#include <string.h>

enum { DEEPEST_LABEL = 8, MOST_LABELS = 4096, LONGEST_NAME = 256 };
enum { NAME, VALUE, TYPE }; /* the columns of thaw_model_attributes */

/* NULL for an array or an object. */
static json_t *text_of_scalar(json_t *value) {
    switch (json_typeof(value)) {
    case JSON_STRING:
        return json_incref(value);
    case JSON_INTEGER:
        return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    case JSON_REAL:
        return json_sprintf("%.15g", json_real_value(value));
    case JSON_TRUE:
    case JSON_FALSE:
        return json_string(json_is_true(value) ? "true" : "false");
    case JSON_NULL:
        return json_string("");
    default:
        return NULL;
    }
}

/* Adds a value, or each of an array's, to the list under that name. */
static bool add_values(task *work, const char *name, json_t *values, json_t *attributes) {
    OWNED(char) joined = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&joined, &size);
    NEED(allocated(work, stream));
    bool is_flat = true;
    fputs(text_in(attributes, name), stream);
    for (size_t at = 0; at < (json_is_array(values) ? json_array_size(values) : 1); at++) {
        OWNED(json_t)
        text = text_of_scalar(json_is_array(values) ? json_array_get(values, at) : values);
        is_flat &= text != NULL;
        if (json_string_length(text) > 0) {
            fprintf(stream, "%s%s", ftell(stream) > 0 ? "|" : "", json_string_value(text));
        }
    }
    NEED(allocated(work, fclose(stream) == 0 ? joined : NULL));
    if (!is_flat) {
        return FAIL(work, BAD_REQUEST, "the label '%s' has an array or object in an array", name);
    }
    return size == 0 || put(work, attributes, name, json_string(joined));
}

/* Inner keys become "outer.inner". */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_LABEL bounds it
static bool add_labels(task *work, thaw_side side, const char *name, json_t *labels, int depth,
                       json_t *attributes) {
    if (!json_is_object(labels)) {
        return add_values(work, attribute_name(work->trained, side, name), labels, attributes);
    }
    if (depth == DEEPEST_LABEL) {
        return FAIL(work, BAD_REQUEST, "Labels are nested more than %d deep", DEEPEST_LABEL);
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(labels, key, value) {
        char inner[LONGEST_NAME + 1];
        int length =
            snprintf(inner, sizeof inner, "%s%s%s", depth ? name : "", depth ? "." : "", key);
        if (!*key || length > LONGEST_NAME || json_object_size(attributes) == MOST_LABELS) {
            return FAIL(work, BAD_REQUEST,
                        "there may be %d labels, each with a name of 1 to %d bytes", MOST_LABELS,
                        LONGEST_NAME);
        }
        NEED(add_labels(work, side, inner, value, depth + 1, attributes));
    }
    return true;
}

json_t *attributes_of_document(task *work, thaw_side side, const json_t *document) {
    OWNED(json_t) attributes = json_object();
    json_t *labels = json_object_get(document, "Labels");
    json_t *categories = json_object_get(document, "Categories");
    bool is_whole =
        allocated(work, attributes) &&
        (!labels || add_labels(work, side, "labels", labels, 0, attributes)) &&
        (!categories || add_values(work, work->trained->categories, categories, attributes));
    return is_whole ? json_incref(attributes) : NULL;
}

static bool read_trained(task *work, thaw_side side, const char *id, thaw_table **table) {
    return succeeds(work,
                    thaw_model_attributes(&work->context, work->trained->model, side, id, table));
}

json_t *trained_attributes(task *work, thaw_side side, const char *id) {
    OWNED(thaw_table) table = NULL;
    OWNED(json_t) attributes = json_object();
    bool is_whole = allocated(work, attributes) && read_trained(work, side, id, &table);
    for (int64_t row = 0; is_whole && row < thaw_table_rows(table); row++) {
        is_whole = put(work, attributes, thaw_table_text(table, row, NAME),
                       json_string(thaw_table_text(table, row, VALUE)));
    }
    return is_whole ? json_incref(attributes) : NULL;
}

static json_t *split_list(task *work, const char *text) {
    OWNED(json_t) members = json_array();
    for (const char *next = text; *next; next += *next == '|') {
        size_t length = strcspn(next, "|");
        if (!append(work, members, json_stringn(next, length))) {
            return NULL;
        }
        next += length;
    }
    return json_incref(members);
}

/* A number stays text if writing it back would change it, as with 007 or 4.50. */
static json_t *typed_value(task *work, const char *text, const char *type) {
    if (strcmp(type, "list") == 0) {
        return split_list(work, text);
    }
    OWNED(json_t) number = strcmp(type, "number") ? NULL : json_loads(text, JSON_DECODE_ANY, NULL);
    OWNED(json_t) again = json_is_number(number) ? text_of_scalar(number) : NULL;
    return again && strcmp(json_string_value(again), text) == 0 ? json_incref(number)
                                                                : json_string(text);
}

json_t *trained_document(task *work, thaw_side side, const char *id) {
    OWNED(thaw_table) table = NULL;
    OWNED(json_t) document = json_object();
    bool is_whole = read_trained(work, side, id, &table);
    is_whole = is_whole && allocated(work, document) &&
               (thaw_table_rows(table) == 0 || put(work, document, "Labels", json_object()));
    for (int64_t row = 0; is_whole && row < thaw_table_rows(table); row++) {
        const char *name = thaw_table_text(table, row, NAME);
        const char *text = thaw_table_text(table, row, VALUE);
        is_whole = side == THAW_ITEMS && strcmp(name, work->trained->categories) == 0
                       ? put(work, document, "Categories", split_list(work, text))
                       : put(work, json_object_get(document, "Labels"), name,
                             typed_value(work, text, thaw_table_text(table, row, TYPE)));
    }
    return is_whole ? json_incref(document) : NULL;
}
