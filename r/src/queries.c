/* Questions to a model. */
#include "arguments.h"
#include "call.h"
#include "entries.h"
#include "model_handle.h"
#include "tables.h"

SEXP r_view_open(SEXP arguments) {
    call this_call;
    thaw_view *view = NULL;
    const thaw_model *model = model_argument(arguments);
    const thaw_data *extra = handle_argument(arguments, "data", DATA);
    thaw_status status = thaw_view_open(call_begin(&this_call, arguments), model, extra, &view);
    SEXP handle = call_end_handle(&this_call, status, VIEW, view);
    R_SetExternalPtrProtected(handle, argument(arguments, "model"));
    return handle;
}

typedef thaw_status (*lister)(thaw_context *, const thaw_view *, const thaw_list_request *,
                              thaw_table **);

static SEXP answer(SEXP arguments, lister list) {
    call this_call;
    thaw_table *lists = NULL;
    const thaw_view *view = handle_argument(arguments, "view", VIEW);
    thaw_list_request request = {.ids = texts_argument(arguments, "ids"),
                                 .length = whole_argument(arguments, "n", 1),
                                 .only = texts_argument(arguments, "only"),
                                 .except = texts_argument(arguments, "except"),
                                 .exclude_events = texts_argument(arguments, "exclude_events"),
                                 .where = texts_argument(arguments, "where"),
                                 .diversity = real_argument(arguments, "diversity"),
                                 .explain = flag_argument(arguments, "explain")};
    thaw_status status = list(call_begin(&this_call, arguments), view, &request, &lists);
    return call_end_table(&this_call, status, lists);
}

static thaw_status similar_users(thaw_context *context, const thaw_view *view,
                                 const thaw_list_request *request, thaw_table **lists) {
    return thaw_similar(context, view, THAW_USERS, request, lists);
}

static thaw_status similar_items(thaw_context *context, const thaw_view *view,
                                 const thaw_list_request *request, thaw_table **lists) {
    return thaw_similar(context, view, THAW_ITEMS, request, lists);
}

SEXP r_recommend(SEXP arguments) {
    return answer(arguments, thaw_recommend);
}

SEXP r_similar_users(SEXP arguments) {
    return answer(arguments, similar_users);
}

SEXP r_similar_items(SEXP arguments) {
    return answer(arguments, similar_items);
}

SEXP r_audience(SEXP arguments) {
    return answer(arguments, thaw_audience);
}

SEXP r_ask(SEXP arguments) {
    return answer(arguments, thaw_ask);
}

/* The ids stay in the library, and come back only on request: they cost more than the ratings. */
SEXP r_predict(SEXP arguments) {
    call this_call;
    thaw_table *ratings = NULL;
    const thaw_view *view = handle_argument(arguments, "view", VIEW);
    const thaw_table *pairs = handle_argument(arguments, "pairs", TABLE);
    bool has_details = flag_argument(arguments, "details");
    thaw_strings users = texts_in(pairs, 0);
    thaw_strings items = texts_in(pairs, 1);
    thaw_context *context = call_begin(&this_call, arguments);
    thaw_status status = thaw_predict(context, view, users, items, &ratings);
    SEXP handle = PROTECT(call_end_handle(&this_call, status, TABLE, ratings));
    SEXP result =
        has_details ? frame_of(ratings) : vector_of(ratings, thaw_table_find(ratings, "rating"));
    handle_release(handle);
    UNPROTECT(1);
    return result;
}
