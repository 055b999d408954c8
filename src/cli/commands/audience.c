#include "cli/lists.h"

static thaw_status run(call *this_call) {
    thaw_list_request request = {0};
    STEP(prepare_lists(this_call, THAW_ITEMS, &request));
    STEP(thaw_audience(&this_call->context, this_call->view, &request, &this_call->result));
    return deliver(this_call);
}

const command audience_command = {
    .name = "audience",
    .summary = "list the users who should be shown an item",
    .description =
        "Lists the users in whose own recommendations the item scores highest, leaving "
        "out those who already have it. The item may be new, and known only by its attributes.",
    .example = "thaw audience shop.thaw --item i7 -n 100\n",
    .options = OPTIONS(OPERAND_MODEL, OPTION_ITEM, OPTION_FOR, OPTION_ATTR, LIST_OPTIONS,
                       OPTION_EXCLUDE_EVENTS, VIEW_OPTIONS, RESULT_OPTIONS, WORK_OPTIONS),
    .required = OPTIONS(OPERAND_MODEL),
    .alternatives = OPTIONS(OPTION_ITEM, OPTION_FOR),
    .run = run,
};
