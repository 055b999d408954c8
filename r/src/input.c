/* Files and data frames on their way into the library, which has the rules for both. */
#include "arguments.h"
#include "call.h"
#include "entries.h"

typedef struct source {
    const char *path;
    thaw_read_options options;
} source;

/* R/input.R leaves only these kinds of vector. Their missing values are the library's too. */
static thaw_column column_of(SEXP cells, const char *name) {
    if (Rf_isString(cells)) {
        return (thaw_column){name, THAW_STRINGS, texts_of(cells)};
    }
    if (TYPEOF(cells) == INTSXP) {
        return (thaw_column){name, THAW_INT32S, INTEGER_RO(cells)};
    }
    thaw_storage storage = Rf_inherits(cells, "integer64") ? THAW_INT64S
                           : Rf_inherits(cells, "POSIXct") ? THAW_TIMES
                                                           : THAW_DOUBLES;
    return (thaw_column){name, storage, REAL_RO(cells)};
}

static const thaw_frame *frame_from(SEXP table) {
    int count = Rf_length(table);
    thaw_frame *frame = (thaw_frame *)R_alloc(1, sizeof *frame);
    thaw_column *columns = (thaw_column *)R_alloc(count, sizeof *columns);
    SEXP names = Rf_getAttrib(table, R_NamesSymbol);
    const char **headings = Rf_isNull(names) ? NULL : texts_of(names);
    *frame = (thaw_frame){columns, count, count ? Rf_xlength(VECTOR_ELT(table, 0)) : 0};
    for (int column = 0; column < count; column++) {
        if (Rf_xlength(VECTOR_ELT(table, column)) != frame->rows) {
            Rf_errorcall(R_NilValue, "the columns of a table must have the same length");
        }
        columns[column] = column_of(VECTOR_ELT(table, column), headings ? headings[column] : NULL);
    }
    return frame;
}

/* From `path`, the list `frame` if there is one, and the list `read`. */
static source source_arguments(SEXP arguments) {
    SEXP read = argument(arguments, "read");
    SEXP table = argument(arguments, "frame");
    return (source){path_argument(arguments, "path"),
                    {.columns = text_argument(read, "columns"),
                     .separator = text_argument(read, "separator"),
                     .encoding = text_argument(read, "encoding"),
                     .header = text_argument(read, "header"),
                     .dates = text_argument(read, "dates"),
                     .decimal = text_argument(read, "decimal"),
                     .unrated = text_argument(read, "unrated"),
                     .frame = Rf_isNull(table) ? NULL : frame_from(table)}};
}

SEXP r_data_new(SEXP arguments) {
    call this_call;
    thaw_data *data = NULL;
    thaw_status status = thaw_data_new(call_begin(&this_call, arguments), &data);
    return call_end_handle(&this_call, status, DATA, data);
}

/* Gives the numbers of the columns that held the users and the items. */
SEXP r_read_events(SEXP arguments) {
    call this_call;
    thaw_data *data = handle_argument(arguments, "data", DATA);
    source from = source_arguments(arguments);
    thaw_context *context = call_begin(&this_call, arguments);
    call_end(&this_call, thaw_data_read_events(context, data, from.path, &from.options));
    SEXP columns = Rf_allocVector(INTSXP, 2);
    INTEGER(columns)[0] = thaw_data_id_column(data, THAW_USERS) + 1;
    INTEGER(columns)[1] = thaw_data_id_column(data, THAW_ITEMS) + 1;
    return columns;
}

SEXP r_read_attributes(SEXP arguments) {
    call this_call;
    thaw_data *data = handle_argument(arguments, "data", DATA);
    thaw_side side = side_argument(arguments, "side");
    source from = source_arguments(arguments);
    thaw_context *context = call_begin(&this_call, arguments);
    call_end(&this_call, thaw_data_read_attributes(context, data, side, from.path, &from.options));
    return R_NilValue;
}

SEXP r_read_ids(SEXP arguments) {
    call this_call;
    thaw_table *ids = NULL;
    source from = source_arguments(arguments);
    thaw_context *context = call_begin(&this_call, arguments);
    thaw_status status = thaw_read_ids(context, from.path, &from.options, &ids);
    return call_end_table(&this_call, status, ids);
}

SEXP r_read_pairs(SEXP arguments) {
    call this_call;
    thaw_table *pairs = NULL;
    source from = source_arguments(arguments);
    thaw_context *context = call_begin(&this_call, arguments);
    thaw_status status = thaw_read_pairs(context, from.path, &from.options, &pairs);
    return call_end_handle(&this_call, status, TABLE, pairs);
}

/* One user's `ratings` of `items`, or likes where there are none. */
SEXP r_add_history(SEXP arguments) {
    call this_call;
    thaw_data *data = handle_argument(arguments, "data", DATA);
    const char *user = text_argument(arguments, "id");
    thaw_strings items = texts_argument(arguments, "items");
    SEXP values = argument(arguments, "ratings");
    const double *ratings = Rf_isNull(values) ? NULL : REAL_RO(values);
    thaw_context *context = call_begin(&this_call, arguments);
    thaw_status status = THAW_OK;
    for (int64_t at = 0; status == THAW_OK && at < items.count; at++) {
        thaw_event event = {user, items.at[at], ratings ? "rating" : "like",
                            ratings ? ratings[at] : 1};
        status = thaw_data_add_event(context, data, &event);
    }
    call_end(&this_call, status);
    return R_NilValue;
}

SEXP r_add_attribute(SEXP arguments) {
    call this_call;
    thaw_data *data = handle_argument(arguments, "data", DATA);
    thaw_side side = side_argument(arguments, "side");
    const char *id = text_argument(arguments, "id");
    const char *name = text_argument(arguments, "name");
    const char *value = text_argument(arguments, "value");
    thaw_context *context = call_begin(&this_call, arguments);
    call_end(&this_call, thaw_data_add_attribute(context, data, side, id, name, value));
    return R_NilValue;
}
