/* Training, keeping and describing a model. */
#include "module.h"

typedef struct arguments {
    thaw_data *data;
    thaw_train_options options;
    const thaw_model *model;
    const char *path;
    const char *name;
    buffer bytes;
    thaw_side side;
} arguments;

#define AT(member) offsetof(arguments, member)

/* clang-format off */
#define MODEL {"model", FIELD_HANDLE, AT(model), REQUIRED, HANDLE_MODEL}
#define PATH {"path", FIELD_PATH, AT(path), REQUIRED}
#define SIDE {"side", FIELD_SIDE, AT(side), REQUIRED}
/* clang-format on */

/* Uses the data up. Without any, it only checks the options. */
static FUNCTION(train) {
    static const field fields[] = {{"data", FIELD_HANDLE, AT(data), .handle = HANDLE_DATA},
                                   {"model", FIELD_TEXT, AT(options.model)},
                                   {"settings", FIELD_TEXTS, AT(options.settings)},
                                   {"strip", FIELD_FLAG, AT(options.strip)},
                                   DATA_FIELDS(AT(options.data)),
                                   {0}};
    CALL(self);
    arguments given = {0};
    thaw_model *model = NULL;
    if (!unpack(&self, keywords, fields, &given)) {
        return NULL;
    }
    if (!given.data) {
        return RUN(&self, thaw_train_check, &given.options) ? Py_NewRef(Py_None) : NULL;
    }
    handle_disown(PyDict_GetItemString(keywords, "data"));
    RUN(&self, thaw_train_consuming, given.data, &given.options, &model);
    return handle_wrap(HANDLE_MODEL, model, NULL);
}

static FUNCTION(save_model) {
    static const field fields[] = {MODEL, PATH, {0}};
    CALL(self);
    arguments given = {0};
    return unpack(&self, keywords, fields, &given) &&
                   RUN(&self, thaw_model_save, given.model, given.path)
               ? Py_NewRef(Py_None)
               : NULL;
}

static FUNCTION(load_model) {
    static const field fields[] = {PATH, {0}};
    CALL(self);
    arguments given = {0};
    thaw_model *model = NULL;
    if (unpack(&self, keywords, fields, &given)) {
        RUN(&self, thaw_model_load, given.path, &model);
    }
    return handle_wrap(HANDLE_MODEL, model, NULL);
}

static FUNCTION(model_to_bytes) {
    static const field fields[] = {MODEL, {0}};
    CALL(self);
    arguments given = {0};
    int64_t size = 0;
    if (!unpack(&self, keywords, fields, &given) ||
        !RUN(&self, thaw_model_to_bytes, given.model, NULL, 0, &size)) {
        return NULL;
    }
    PyObject *bytes = call_keep(&self, PyBytes_FromStringAndSize(NULL, size));
    char *room = bytes ? PyBytes_AsString(bytes) : NULL;
    return room && RUN(&self, thaw_model_to_bytes, given.model, room, size, &size)
               ? Py_NewRef(bytes)
               : NULL;
}

static FUNCTION(model_from_bytes) {
    static const field fields[] = {{"saved", FIELD_BUFFER, AT(bytes), REQUIRED}, {0}};
    CALL(self);
    arguments given = {0};
    thaw_model *model = NULL;
    if (unpack(&self, keywords, fields, &given)) {
        RUN(&self, thaw_model_from_bytes, given.bytes.bytes, given.bytes.size, &model);
    }
    return handle_wrap(HANDLE_MODEL, model, NULL);
}

static thaw_status make_table(thaw_context *context, const arguments *given, thaw_table **table) {
    return strcmp(given->name, "ids") == 0
               ? thaw_model_ids(context, given->model, given->side, table)
           : strcmp(given->name, "curves") == 0 ? thaw_model_curves(context, given->model, table)
           : strcmp(given->name, "clusters") == 0
               ? thaw_clusters(context, given->model, table)
               : thaw_model_describe(context, given->model, table);
}

static FUNCTION(model_table) {
    static const field fields[] = {
        MODEL, {"name", FIELD_TEXT, AT(name), REQUIRED}, {"side", FIELD_SIDE, AT(side)}, {0}};
    CALL(self);
    arguments given = {0};
    thaw_table *table = NULL;
    if (unpack(&self, keywords, fields, &given)) {
        RUN(&self, make_table, &given, &table);
    }
    return handle_wrap(HANDLE_TABLE, table, NULL);
}

static FUNCTION(save_clusters_report) {
    static const field fields[] = {MODEL, PATH, {"title", FIELD_TEXT, AT(name)}, {0}};
    CALL(self);
    arguments given = {0};
    return unpack(&self, keywords, fields, &given) &&
                   RUN(&self, thaw_clusters_report_save, given.model, given.name, given.path)
               ? Py_NewRef(Py_None)
               : NULL;
}

static FUNCTION(model_id_types) {
    static const field fields[] = {MODEL, {0}};
    CALL(self);
    arguments given = {0};
    return unpack(&self, keywords, fields, &given)
               ? Py_BuildValue("ii", thaw_model_id_type(given.model, THAW_USERS),
                               thaw_model_id_type(given.model, THAW_ITEMS))
               : NULL;
}

static FUNCTION(embeddings) {
    static const field fields[] = {MODEL, SIDE, {0}};
    CALL(self);
    arguments given = {0};
    thaw_embeddings found = {0};
    if (!unpack(&self, keywords, fields, &given) ||
        !RUN(&self, thaw_model_embeddings, given.model, given.side, &found)) {
        return NULL;
    }
    int64_t row_size = found.dimensions * (int64_t)sizeof(float);
    PyObject *copy = PyByteArray_FromStringAndSize(NULL, found.rows * row_size);
    for (int64_t row = 0; copy && row < found.rows; row++) {
        memcpy(PyByteArray_AsString(copy) + row * row_size, found.values + row * found.stride,
               (size_t)row_size);
    }
    return copy;
}

PyMethodDef model_functions[] = {ENTRY(train),
                                 ENTRY(save_model),
                                 ENTRY(load_model),
                                 ENTRY(model_to_bytes),
                                 ENTRY(model_from_bytes),
                                 ENTRY(model_table),
                                 ENTRY(save_clusters_report),
                                 ENTRY(model_id_types),
                                 ENTRY(embeddings),
                                 {0}};
