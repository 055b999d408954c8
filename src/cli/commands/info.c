#include "cli/steps.h"

static thaw_status run(call *this_call) {
    thaw_context *context = &this_call->context;
    STEP(thaw_model_load(context, value_of(this_call, OPERAND_MODEL), &this_call->model));
    STEP(thaw_model_describe(context, this_call->model, &this_call->result));
    return deliver(this_call);
}

const command info_command = {
    .name = "info",
    .summary = "describe a model file",
    .description = "Says what kind of model a file holds, with which options, and what it "
                   "understood of its data.",
    .example = "thaw info shop.thaw\n",
    .options = OPTIONS(OPERAND_MODEL, RESULT_OPTIONS, OPTION_QUIET, OPTION_HELP),
    .required = OPTIONS(OPERAND_MODEL),
    .run = run,
};
