#include "server/api/schemas.h"

#include <pthread.h>
#include <string.h>
#include <strings.h>

extern const char server_schemas[];

static json_t *schemas;

static void parse_schemas(void) {
    schemas = json_loads(server_schemas, 0, NULL);
}

const json_t *all_schemas(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, parse_schemas);
    return schemas;
}

/* Where a value stands in the body, such as body[3].UserId. */
typedef struct place {
    const struct place *outer;
    const char *key; /* NULL for an element of an array */
    size_t index;
} place;

// NOLINTBEGIN(misc-no-recursion): the schemas bound the depth

static int name_place(const place *here, char *name, int room) {
    int used = here->outer ? name_place(here->outer, name, room) : 0;
    size_t left = (size_t)(room - used);
    return used + (here->key ? snprintf(name + used, left, "%s%s", used ? "." : "", here->key)
                             : snprintf(name + used, left, "[%zu]", here->index));
}

static json_t *refuse(task *work, failure kind, const place *here, const char *fault,
                      const char *detail) {
    char name[128];
    name_place(here, name, sizeof name);
    note_failure(work, kind, "%s %s %.100s", name, fault, detail);
    return NULL;
}

static bool allows(const json_t *types, const char *type) {
    bool is_allowed = json_is_string(types) && strcmp(json_string_value(types), type) == 0;
    for (size_t at = 0; at < json_array_size(types); at++) {
        is_allowed |= allows(json_array_get(types, at), type);
    }
    return is_allowed;
}

static json_t *conform(task *work, const json_t *schema, json_t *value, const place *here);

static json_t *conform_object(task *work, const json_t *schema, json_t *object, const place *here) {
    json_t *properties = json_object_get(schema, "properties");
    const json_t *required = json_object_get(schema, "required");
    OWNED(json_t) made = json_object();
    const char *given = NULL;
    json_t *value = NULL;
    json_object_foreach(object, given, value) {
        void *known = json_object_iter(properties);
        while (known && strcasecmp(json_object_iter_key(known), given) != 0) {
            known = json_object_iter_next(properties, known);
        }
        if (!known) {
            return refuse(work, BAD_REQUEST, here, "has an unknown field:", given);
        }
        const place inner = {here, json_object_iter_key(known)};
        if (!json_is_null(value) &&
            !put(work, made, inner.key,
                 conform(work, json_object_iter_value(known), value, &inner))) {
            return NULL;
        }
    }
    for (size_t at = 0; at < json_array_size(required); at++) {
        const char *name = json_string_value(json_array_get(required, at));
        if (!json_object_get(made, name)) {
            return refuse(work, BAD_REQUEST, here, "lacks", name);
        }
    }
    return json_incref(made);
}

static json_t *conform_array(task *work, const json_t *schema, const json_t *array,
                             const place *here) {
    OWNED(json_t) made = json_array();
    for (size_t at = 0; at < json_array_size(array); at++) {
        if (!append(work, made,
                    conform(work, json_object_get(schema, "items"), json_array_get(array, at),
                            &(place){here, NULL, at}))) {
            return NULL;
        }
    }
    return json_incref(made);
}

static bool has_right_size(task *work, const json_t *schema, const json_t *value,
                           const place *here) {
    bool is_array = json_is_array(value);
    size_t size = is_array ? json_array_size(value) : json_string_length(value);
    size_t most =
        (size_t)json_integer_value(json_object_get(schema, is_array ? "maxItems" : "maxLength"));
    if (most && size > most) {
        char limit[48];
        snprintf(limit, sizeof limit, "%zu %s", most, is_array ? "entries" : "bytes");
        return refuse(work, is_array ? TOO_LARGE : BAD_REQUEST, here, "has more than", limit);
    }
    return !json_is_string(value) || size > 0 || !json_object_get(schema, "minLength") ||
           refuse(work, BAD_REQUEST, here, "is", "empty");
}

static json_t *conform(task *work, const json_t *schema, json_t *value, const place *here) {
    static const char *const type_of[] = {
        [JSON_OBJECT] = "object",  [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "number", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",  [JSON_NULL] = "null"};
    const char *reference = strrchr(text_in(schema, "$ref"), '/');
    schema = reference ? json_object_get(schemas, reference + 1) : schema;
    const json_t *types = json_object_get(schema, "type");
    if (!types) {
        return json_incref(value);
    }
    if (json_is_integer(value) && allows(types, "integer")) {
        return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    }
    if (!allows(types, type_of[json_typeof(value)])) {
        const json_t *wanted = json_is_array(types) ? json_array_get(types, 0) : types;
        return refuse(work, BAD_REQUEST, here, "must be a JSON", json_string_value(wanted));
    }
    if (!has_right_size(work, schema, value, here)) {
        return NULL;
    }
    return json_is_object(value)  ? conform_object(work, schema, value, here)
           : json_is_array(value) ? conform_array(work, schema, value, here)
                                  : json_incref(value);
}

// NOLINTEND(misc-no-recursion)

json_t *read_body(task *work, const char *schema, const char *body, size_t size) {
    size_t mark = size >= 3 && memcmp(body, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t error;
    OWNED(json_t)
    parsed = json_loadb(size ? body + mark : "", size - mark,
                        JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (!parsed) {
        note_failure(work, BAD_REQUEST, "the body is not valid JSON: %s, in line %d, column %d",
                     error.text, error.line, error.column);
        return NULL;
    }
    json_t *made = allocated(work, all_schemas()) ? conform(work, json_object_get(schemas, schema),
                                                            parsed, &(place){.key = "body"})
                                                  : NULL;
    return allocated(work, made) ? made : NULL;
}
