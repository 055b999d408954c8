#include "cli/lists.h"

static thaw_status run(call *this_call) {
    bool users = value_is(this_call, OPTION_BETWEEN, "users");
    if (given(this_call, OPTION_BETWEEN) && given(this_call, users ? OPTION_ITEM : OPTION_USER)) {
        return MISUSE(this_call, "--between %s and %s cannot be used together",
                      value_of(this_call, OPTION_BETWEEN), users ? "--item" : "--user");
    }
    thaw_side side = users || given(this_call, OPTION_USER) ? THAW_USERS : THAW_ITEMS;
    thaw_list_request request = {0};
    STEP(prepare_lists(this_call, side, &request));
    STEP(thaw_similar(&this_call->context, this_call->view, side, &request, &this_call->result));
    return deliver(this_call);
}

const command similar_command = {
    .name = "similar",
    .summary = "list the nearest items of items, or users of users",
    .description = "Lists the nearest items of items, or users of users, as the model sees them. "
                   "--for and --all mean items, unless --between users is given. --attr alone "
                   "describes a new one.",
    .example = "thaw similar shop.thaw --item i7\n"
               "thaw similar shop.thaw --all --between users -n 20 -o neighbours.csv\n",
    .options =
        OPTIONS(OPERAND_MODEL, OPTION_ITEM, OPTION_USER, OPTION_FOR, OPTION_ALL, OPTION_BETWEEN,
                OPTION_ATTR, LIST_OPTIONS, VIEW_OPTIONS, RESULT_OPTIONS, WORK_OPTIONS),
    .required = OPTIONS(OPERAND_MODEL),
    .alternatives = OPTIONS(OPTION_ITEM, OPTION_USER, OPTION_FOR, OPTION_ALL),
    .is_divided = true,
    .run = run,
};
