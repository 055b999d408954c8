/* Gathering events, attributes and ids. */
#include "module.h"

typedef struct arguments {
    thaw_data *data;
    const char *path;
    thaw_read_options options;
    thaw_side side;
    bool pairs;
    const char *id;
    const char *name;
    const char *value;
    thaw_strings items;
    thaw_strings kinds;
    buffer values;
} arguments;

#define AT(member) offsetof(arguments, member)

/* clang-format off */
#define DATA {"data", FIELD_HANDLE, AT(data), REQUIRED, HANDLE_DATA}
#define SIDE {"side", FIELD_SIDE, AT(side), REQUIRED}
#define SOURCE                                                                                     \
    {"path", FIELD_PATH, AT(path), REQUIRED},                                                      \
    {"frame", FIELD_FRAME, AT(options.frame)},                                                     \
    {"columns", FIELD_TEXT, AT(options.columns)},                                                  \
    {"separator", FIELD_TEXT, AT(options.separator)},                                              \
    {"encoding", FIELD_TEXT, AT(options.encoding)},                                                \
    {"header", FIELD_TEXT, AT(options.header)},                                                    \
    {"dates", FIELD_TEXT, AT(options.dates)},                                                      \
    {"decimal", FIELD_TEXT, AT(options.decimal)},                                                  \
    {"unrated", FIELD_TEXT, AT(options.unrated)}
/* clang-format on */

static FUNCTION(new_data) {
    CALL(self);
    thaw_data *data = NULL;
    if (unpack(&self, keywords, (const field[]){{0}}, NULL)) {
        RUN(&self, thaw_data_new, &data);
    }
    return handle_wrap(HANDLE_DATA, data, NULL);
}

/* Gives the columns that held the users and the items. */
static FUNCTION(read_events) {
    static const field fields[] = {DATA, SOURCE, {0}};
    CALL(self);
    arguments given = {0};
    return unpack(&self, keywords, fields, &given) &&
                   RUN(&self, thaw_data_read_events, given.data, given.path, &given.options)
               ? Py_BuildValue("ii", thaw_data_id_column(given.data, THAW_USERS),
                               thaw_data_id_column(given.data, THAW_ITEMS))
               : NULL;
}

static FUNCTION(read_attributes) {
    static const field fields[] = {DATA, SIDE, SOURCE, {0}};
    CALL(self);
    arguments given = {0};
    return unpack(&self, keywords, fields, &given) &&
                   RUN(&self, thaw_data_read_attributes, given.data, given.side, given.path,
                       &given.options)
               ? Py_NewRef(Py_None)
               : NULL;
}

static FUNCTION(read_ids) {
    static const field fields[] = {SOURCE, {"pairs", FIELD_FLAG, AT(pairs)}, {0}};
    CALL(self);
    arguments given = {0};
    thaw_table *ids = NULL;
    if (unpack(&self, keywords, fields, &given)) {
        RUN(&self, (given.pairs ? thaw_read_pairs : thaw_read_ids), given.path, &given.options,
            &ids);
    }
    return handle_wrap(HANDLE_TABLE, ids, NULL);
}

static thaw_status add_events(thaw_context *context, const arguments *given) {
    thaw_status status = THAW_OK;
    for (int64_t at = 0; status == THAW_OK && at < given->items.count; at++) {
        thaw_event event = {given->id, given->items.at[at], given->kinds.at[at],
                            ((const double *)given->values.bytes)[at]};
        status = thaw_data_add_event(context, given->data, &event);
    }
    return status;
}

static FUNCTION(add_history) {
    static const field fields[] = {DATA,
                                   {"user", FIELD_ID, AT(id), REQUIRED},
                                   {"items", FIELD_IDS, AT(items), REQUIRED},
                                   {"kinds", FIELD_TEXTS, AT(kinds), REQUIRED},
                                   {"values", FIELD_BUFFER, AT(values), REQUIRED},
                                   {0}};
    CALL(self);
    arguments given = {0};
    if (!unpack(&self, keywords, fields, &given)) {
        return NULL;
    }
    if (given.kinds.count != given.items.count ||
        given.values.size != given.items.count * (int64_t)sizeof(double)) {
        return PyErr_Format(PyExc_ValueError, "each item needs one kind and one value");
    }
    return RUN(&self, add_events, &given) ? Py_NewRef(Py_None) : NULL;
}

static FUNCTION(add_attribute) {
    static const field fields[] = {DATA,
                                   SIDE,
                                   {"id", FIELD_ID, AT(id), REQUIRED},
                                   {"name", FIELD_TEXT, AT(name), REQUIRED},
                                   {"value", FIELD_TEXT, AT(value)},
                                   {0}};
    CALL(self);
    arguments given = {0};
    return unpack(&self, keywords, fields, &given) &&
                   RUN(&self, thaw_data_add_attribute, given.data, given.side, given.id, given.name,
                       given.value)
               ? Py_NewRef(Py_None)
               : NULL;
}

static FUNCTION(data_id_types) {
    static const field fields[] = {DATA, {0}};
    CALL(self);
    arguments given = {0};
    return unpack(&self, keywords, fields, &given)
               ? Py_BuildValue("ii", thaw_data_id_type(given.data, THAW_USERS),
                               thaw_data_id_type(given.data, THAW_ITEMS))
               : NULL;
}

PyMethodDef data_functions[] = {
    ENTRY(new_data),    ENTRY(read_events),   ENTRY(read_attributes), ENTRY(read_ids),
    ENTRY(add_history), ENTRY(add_attribute), ENTRY(data_id_types),   {0}};
