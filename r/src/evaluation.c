/* Comparing models, and tuning one. */
#include "arguments.h"
#include "call.h"
#include "entries.h"
#include "tables.h"

static thaw_protocol protocol_arguments(SEXP arguments) {
    return (thaw_protocol){.split = text_argument(arguments, "split"),
                           .test = handle_argument(arguments, "test", DATA),
                           .folds = whole_argument(arguments, "folds", 1),
                           .share = real_argument(arguments, "share"),
                           .given = wholes_argument(arguments, "given", 0),
                           .all_but = whole_argument(arguments, "all_but", 1),
                           .new_users = text_argument(arguments, "new_users"),
                           .new_items = text_argument(arguments, "new_items"),
                           .liked = text_argument(arguments, "liked"),
                           .task = text_argument(arguments, "task"),
                           .lengths = wholes_argument(arguments, "n", 1),
                           .every_user = flag_argument(arguments, "every_user"),
                           .data = data_arguments(arguments)};
}

SEXP r_evaluate(SEXP arguments) {
    call this_call;
    thaw_evaluation *evaluation = NULL;
    const thaw_data *data = handle_argument(arguments, "data", DATA);
    thaw_evaluate_options options = {.models = texts_argument(arguments, "models"),
                                     .no_baselines = !flag_argument(arguments, "baselines"),
                                     .protocol = protocol_arguments(arguments)};
    thaw_context *context = call_begin(&this_call, arguments);
    thaw_status status = thaw_evaluate(context, data, &options, &evaluation);
    return call_end_handle(&this_call, status, EVALUATION, evaluation);
}

SEXP r_evaluation_verdict(SEXP arguments) {
    const thaw_evaluation *evaluation = handle_argument(arguments, "evaluation", EVALUATION);
    return strings_of(thaw_evaluation_verdict(evaluation));
}

SEXP r_evaluation_table(SEXP arguments) {
    call this_call;
    thaw_table *table = NULL;
    const thaw_evaluation *evaluation = handle_argument(arguments, "evaluation", EVALUATION);
    const char *name = text_argument(arguments, "name");
    thaw_context *context = call_begin(&this_call, arguments);
    thaw_status status = thaw_evaluation_table(context, evaluation, name, &table);
    return call_end_table(&this_call, status, table);
}

SEXP r_report_save(SEXP arguments) {
    call this_call;
    const thaw_evaluation *evaluation = handle_argument(arguments, "evaluation", EVALUATION);
    const char *path = path_argument(arguments, "report");
    thaw_context *context = call_begin(&this_call, arguments);
    call_end(&this_call, thaw_report_save(context, evaluation, NULL, path));
    return R_NilValue;
}

SEXP r_tune(SEXP arguments) {
    call this_call;
    thaw_tuning *tuning = NULL;
    const thaw_data *data = handle_argument(arguments, "data", DATA);
    thaw_tune_options options = {.model = text_argument(arguments, "model"),
                                 .settings = texts_argument(arguments, "settings"),
                                 .metric = text_argument(arguments, "metric"),
                                 .scenario = text_argument(arguments, "scenario"),
                                 .seconds = real_argument(arguments, "budget"),
                                 .trials = whole_argument(arguments, "trials", 1),
                                 .nested = whole_argument(arguments, "nested", 1),
                                 .protocol = protocol_arguments(arguments)};
    thaw_status status = thaw_tune(call_begin(&this_call, arguments), data, &options, &tuning);
    SEXP handle = PROTECT(call_end_handle(&this_call, status, TUNING, tuning));
    SEXP result =
        PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"settings", "verdict", "trials", ""}));
    SET_VECTOR_ELT(result, 0, strings_of(thaw_tuning_settings(tuning)));
    SET_VECTOR_ELT(result, 1, strings_of(thaw_tuning_verdict(tuning)));
    SET_VECTOR_ELT(result, 2, frame_of(thaw_tuning_trials(tuning)));
    handle_release(handle);
    UNPROTECT(2);
    return result;
}
