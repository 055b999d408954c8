/* What needs no model. */
#include "arguments.h"
#include "call.h"
#include "entries.h"
#include "tables.h"

/* From a matrix of doubles with a column for each observation. */
static thaw_sample sample_argument(SEXP arguments, const char *name) {
    SEXP values = argument(arguments, name);
    return (thaw_sample){REAL_RO(values), Rf_ncols(values), Rf_nrows(values)};
}

SEXP r_bcdcor(SEXP arguments) {
    call this_call;
    double correlation = 0;
    thaw_sample x = sample_argument(arguments, "x");
    thaw_sample y = sample_argument(arguments, "y");
    call_end(&this_call, thaw_bcdcor(call_begin(&this_call, arguments), x, y, &correlation));
    return Rf_ScalarReal(correlation);
}

SEXP r_hdbscan(SEXP arguments) {
    call this_call;
    thaw_sample sample = sample_argument(arguments, "x");
    thaw_hdbscan_options options = {
        .min_cluster_size = (int32_t)whole_argument(arguments, "min_cluster_size", 2),
        .min_samples = (int32_t)whole_argument(arguments, "min_samples", 1),
        .allow_single_cluster = flag_argument(arguments, "allow_single_cluster")};
    SEXP labels = PROTECT(Rf_allocVector(INTSXP, sample.rows));
    thaw_context *context = call_begin(&this_call, arguments);
    call_end(&this_call, thaw_hdbscan(context, sample, &options, INTEGER(labels)));
    UNPROTECT(1);
    return labels;
}

SEXP r_similarity(SEXP arguments) {
    call this_call;
    thaw_table *table = NULL;
    const thaw_data *data = handle_argument(arguments, "data", DATA);
    const thaw_table *pairs = handle_argument(arguments, "pairs", TABLE);
    thaw_similarity_request request = {.between = side_argument(arguments, "between"),
                                       .measure = text_argument(arguments, "measure"),
                                       .missing = text_argument(arguments, "missing"),
                                       .top = whole_argument(arguments, "top", 1),
                                       .a = pairs ? texts_in(pairs, 0) : (thaw_strings){0},
                                       .b = pairs ? texts_in(pairs, 1) : (thaw_strings){0},
                                       .data = data_arguments(arguments)};
    thaw_status status = thaw_similarity(call_begin(&this_call, arguments), data, &request, &table);
    return call_end_table(&this_call, status, table);
}
