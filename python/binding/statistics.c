/* Similarity and clustering without a model. */
#include "module.h"

typedef struct arguments {
    const thaw_data *data;
    thaw_similarity_request request;
    buffer samples[2];
    int64_t rows[2];
    int64_t min_cluster_size;
    int64_t min_samples;
    bool allow_single_cluster;
} arguments;

#define AT(member) offsetof(arguments, member)

static FUNCTION(similarity) {
    static const field fields[] = {{"data", FIELD_HANDLE, AT(data), REQUIRED, HANDLE_DATA},
                                   {"between", FIELD_SIDE, AT(request.between), REQUIRED},
                                   {"measure", FIELD_TEXT, AT(request.measure)},
                                   {"missing", FIELD_TEXT, AT(request.missing)},
                                   {"top", FIELD_COUNT, AT(request.top)},
                                   {"a", FIELD_IDS, AT(request.a)},
                                   {"b", FIELD_IDS, AT(request.b)},
                                   DATA_FIELDS(AT(request.data)),
                                   {0}};
    CALL(self);
    arguments given = {0};
    thaw_table *table = NULL;
    if (unpack(&self, keywords, fields, &given)) {
        RUN(&self, thaw_similarity, given.data, &given.request, &table);
    }
    return handle_wrap(HANDLE_TABLE, table, NULL);
}

static thaw_sample sample_of(const arguments *given, int which) {
    int64_t values = given->samples[which].size / (int64_t)sizeof(double);
    return (thaw_sample){given->samples[which].bytes, given->rows[which],
                         values / given->rows[which]};
}

static FUNCTION(bcdcor) {
    static const field fields[] = {{"x", FIELD_BUFFER, AT(samples[0]), REQUIRED},
                                   {"y", FIELD_BUFFER, AT(samples[1]), REQUIRED},
                                   {"x_rows", FIELD_COUNT, AT(rows[0]), REQUIRED},
                                   {"y_rows", FIELD_COUNT, AT(rows[1]), REQUIRED},
                                   {0}};
    CALL(self);
    arguments given = {0};
    double correlation = 0;
    return unpack(&self, keywords, fields, &given) &&
                   RUN(&self, thaw_bcdcor, sample_of(&given, 0), sample_of(&given, 1), &correlation)
               ? PyFloat_FromDouble(correlation)
               : NULL;
}

static FUNCTION(hdbscan) {
    static const field fields[] = {{"points", FIELD_BUFFER, AT(samples[0]), REQUIRED},
                                   {"rows", FIELD_COUNT, AT(rows[0]), REQUIRED},
                                   {"min_cluster_size", FIELD_COUNT, AT(min_cluster_size)},
                                   {"min_samples", FIELD_COUNT, AT(min_samples)},
                                   {"allow_single_cluster", FIELD_FLAG, AT(allow_single_cluster)},
                                   {0}};
    CALL(self);
    arguments given = {0};
    if (!unpack(&self, keywords, fields, &given)) {
        return NULL;
    }
    thaw_hdbscan_options options = {(int32_t)given.min_cluster_size, (int32_t)given.min_samples,
                                    given.allow_single_cluster};
    PyObject *labels = call_keep(
        &self, PyByteArray_FromStringAndSize(NULL, given.rows[0] * (int64_t)sizeof(int32_t)));
    int32_t *room = labels ? (int32_t *)PyByteArray_AsString(labels) : NULL;
    return room && RUN(&self, thaw_hdbscan, sample_of(&given, 0), &options, room)
               ? Py_NewRef(labels)
               : NULL;
}

PyMethodDef statistics_functions[] = {ENTRY(similarity), ENTRY(bcdcor), ENTRY(hdbscan), {0}};
