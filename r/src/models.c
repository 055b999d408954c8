/* Making models, and looking into them. */
#include "arguments.h"
#include "entries.h"
#include "model_handle.h"

static thaw_train_options train_arguments(SEXP arguments) {
    return (thaw_train_options){.model = text_argument(arguments, "model"),
                                .settings = texts_argument(arguments, "settings"),
                                .data = data_arguments(arguments),
                                .strip = flag_argument(arguments, "strip")};
}

SEXP r_train_check(SEXP arguments) {
    call this_call;
    thaw_train_options options = train_arguments(arguments);
    call_end(&this_call, thaw_train_check(call_begin(&this_call, arguments), &options));
    return R_NilValue;
}

SEXP r_train(SEXP arguments) {
    call this_call;
    thaw_model *model = NULL;
    thaw_data *data = handle_argument(arguments, "data", DATA);
    thaw_train_options options = train_arguments(arguments);
    thaw_context *context = call_begin(&this_call, arguments);
    handle_fill(argument(arguments, "data"), DATA, NULL); /* training frees it */
    thaw_status status = thaw_train_consuming(context, data, &options, &model);
    return call_end_model(&this_call, status, model);
}

SEXP r_model_load(SEXP arguments) {
    call this_call;
    thaw_model *model = NULL;
    const char *path = path_argument(arguments, "path");
    thaw_status status = thaw_model_load(call_begin(&this_call, arguments), path, &model);
    return call_end_model(&this_call, status, model);
}

SEXP r_model_save(SEXP arguments) {
    call this_call;
    const thaw_model *model = model_argument(arguments);
    const char *path = path_argument(arguments, "path");
    call_end(&this_call, thaw_model_save(call_begin(&this_call, arguments), model, path));
    return R_NilValue;
}

typedef thaw_status (*describer)(thaw_context *, const thaw_model *, thaw_table **);

static SEXP describe_with(SEXP arguments, describer describe) {
    call this_call;
    thaw_table *table = NULL;
    const thaw_model *model = model_argument(arguments);
    thaw_status status = describe(call_begin(&this_call, arguments), model, &table);
    return call_end_table(&this_call, status, table);
}

SEXP r_model_describe(SEXP arguments) {
    return describe_with(arguments, thaw_model_describe);
}

SEXP r_model_curves(SEXP arguments) {
    return describe_with(arguments, thaw_model_curves);
}

SEXP r_clusters(SEXP arguments) {
    return describe_with(arguments, thaw_clusters);
}

SEXP r_clusters_report_save(SEXP arguments) {
    call this_call;
    const thaw_model *model = model_argument(arguments);
    const char *path = path_argument(arguments, "report");
    thaw_context *context = call_begin(&this_call, arguments);
    call_end(&this_call, thaw_clusters_report_save(context, model, NULL, path));
    return R_NilValue;
}

SEXP r_model_id_type(SEXP arguments) {
    const thaw_model *model = model_argument(arguments);
    return Rf_ScalarInteger((int)thaw_model_id_type(model, side_argument(arguments, "side")));
}

SEXP r_model_ids(SEXP arguments) {
    call this_call;
    thaw_table *ids = NULL;
    const thaw_model *model = model_argument(arguments);
    thaw_side side = side_argument(arguments, "side");
    thaw_status status = thaw_model_ids(call_begin(&this_call, arguments), model, side, &ids);
    return call_end_table(&this_call, status, ids);
}

SEXP r_embeddings(SEXP arguments) {
    call this_call;
    thaw_embeddings learned = {0};
    const thaw_model *model = model_argument(arguments);
    thaw_side side = side_argument(arguments, "side");
    thaw_context *context = call_begin(&this_call, arguments);
    call_end(&this_call, thaw_model_embeddings(context, model, side, &learned));
    SEXP matrix = Rf_allocMatrix(REALSXP, (int)learned.rows, (int)learned.dimensions);
    double *cells = REAL(matrix);
    for (int64_t row = 0; row < learned.rows; row++) {
        for (int64_t column = 0; column < learned.dimensions; column++) {
            cells[column * learned.rows + row] = learned.values[row * learned.stride + column];
        }
    }
    return matrix;
}
