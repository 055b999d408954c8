#include "cli/lists.h"

static thaw_status run(call *this_call) {
    thaw_list_request request = {0};
    STEP(prepare_lists(this_call, THAW_USERS, &request));
    STEP(thaw_recommend(&this_call->context, this_call->view, &request, &this_call->result));
    return deliver(this_call);
}

const command recommend_command = {
    .name = "recommend",
    .summary = "list the best items for users, known or new",
    .description = "Lists each user's best items, leaving out those the user already has. An "
                   "unknown user is answered as a newcomer; with no user at all, the list is for "
                   "a visitor of whom nothing is known. The column basis says what each answer "
                   "rests on.",
    .example = "thaw recommend shop.thaw --user ann -n 5\n"
               "thaw recommend shop.thaw --liked i7=5 --liked i12=1 --explain\n"
               "thaw recommend shop.thaw --all --history today.csv -o lists.csv\n",
    .options = OPTIONS(OPERAND_MODEL, OPTION_USER, OPTION_FOR, OPTION_ALL, OPTION_LIKED,
                       OPTION_ATTR, LIST_OPTIONS, OPTION_EXCLUDE_EVENTS, OPTION_DIVERSITY,
                       OPTION_EXPLAIN, VIEW_OPTIONS, RESULT_OPTIONS, WORK_OPTIONS),
    .required = OPTIONS(OPERAND_MODEL),
    .alternatives = OPTIONS(OPTION_USER, OPTION_FOR, OPTION_ALL, OPTION_LIKED),
    .is_divided = true,
    .run = run,
};
