#include "cli/steps.h"

static thaw_status run(call *this_call) {
    const char *name = value_of(this_call, OPERAND_MODEL_NAME);
    STEP(name ? thaw_list_options(&this_call->context, name, &this_call->result)
              : thaw_list_models(&this_call->context, &this_call->result));
    return deliver(this_call);
}

const command models_command = {
    .name = "models",
    .summary = "list the kinds of model, or one model's options",
    .description = "Lists the kinds of model. Given a name, lists the options that this model "
                   "takes through thaw train --set.",
    .example = "thaw models\n"
               "thaw models ubcf\n",
    .options = OPTIONS(OPERAND_MODEL_NAME, RESULT_OPTIONS, OPTION_HELP),
    .run = run,
};
