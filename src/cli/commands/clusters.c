#include "cli/console.h"
#include "cli/steps.h"

#include <string.h>

static thaw_status run(call *this_call) {
    thaw_context *context = &this_call->context;
    const char *path = value_of(this_call, OPERAND_MODEL);
    STEP(thaw_model_load(context, path, &this_call->model));
    STEP(thaw_clusters(context, this_call->model, &this_call->result));
    if (given(this_call, OPTION_REPORT)) {
        console_begin_saving();
        STEP(thaw_clusters_report_save(context, this_call->model, basename(path),
                                       value_of(this_call, OPTION_REPORT)));
    }
    return deliver(this_call);
}

const command clusters_command = {
    .name = "clusters",
    .summary = "describe the clusters of users and of items in a csrnet model",
    .description = "Lists each cluster's size, key aspects and typical members, with the "
                   "silhouette and the share of noise. The report adds the condensed tree and a "
                   "map.",
    .example = "thaw clusters csrnet.thaw --report clusters.html\n",
    .options = OPTIONS(OPERAND_MODEL, OPTION_REPORT, RESULT_OPTIONS, OPTION_QUIET, OPTION_HELP),
    .required = OPTIONS(OPERAND_MODEL),
    .run = run,
};
