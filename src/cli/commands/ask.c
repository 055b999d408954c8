#include "cli/lists.h"

static thaw_status run(call *this_call) {
    thaw_list_request request = {0};
    STEP(prepare_lists(this_call, THAW_USERS, &request));
    STEP(thaw_ask(&this_call->context, this_call->view, &request, &this_call->result));
    return deliver(this_call);
}

const command ask_command = {
    .name = "ask",
    .summary = "list what to ask a newcomer to rate",
    .description =
        "Lists the items whose ratings would tell most about a user: ones they are likely "
        "to know, that divide people, and that do not repeat each other.",
    .example = "thaw ask shop.thaw -n 5\n"
               "thaw ask shop.thaw --liked i7=5\n",
    .options = OPTIONS(OPERAND_MODEL, OPTION_USER, OPTION_FOR, OPTION_LIKED, OPTION_ATTR,
                       LIST_OPTIONS, VIEW_OPTIONS, RESULT_OPTIONS, WORK_OPTIONS),
    .required = OPTIONS(OPERAND_MODEL),
    .alternatives = OPTIONS(OPTION_USER, OPTION_FOR, OPTION_LIKED),
    .run = run,
};
