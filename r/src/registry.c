/* What the library offers. */
#include "arguments.h"
#include "call.h"
#include "entries.h"

static SEXP list_with(SEXP arguments, thaw_status (*list)(thaw_context *, thaw_table **)) {
    call this_call;
    thaw_table *table = NULL;
    thaw_status status = list(call_begin(&this_call, arguments), &table);
    return call_end_table(&this_call, status, table);
}

SEXP r_list_models(SEXP arguments) {
    return list_with(arguments, thaw_list_models);
}

SEXP r_list_measures(SEXP arguments) {
    return list_with(arguments, thaw_list_measures);
}

SEXP r_list_splits(SEXP arguments) {
    return list_with(arguments, thaw_list_splits);
}

SEXP r_list_options(SEXP arguments) {
    call this_call;
    thaw_table *table = NULL;
    const char *model = text_argument(arguments, "model");
    thaw_status status = thaw_list_options(call_begin(&this_call, arguments), model, &table);
    return call_end_table(&this_call, status, table);
}
