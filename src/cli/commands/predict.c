#include "cli/steps.h"

static thaw_status run(call *this_call) {
    thaw_strings users;
    thaw_strings items;
    STEP(load_model(this_call));
    STEP(thaw_view_open(&this_call->context, this_call->model, this_call->data, &this_call->view));
    STEP(read_pairs(this_call, OPERAND_PAIRS, value_of(this_call, OPTION_COLUMNS), &users, &items));
    STEP(thaw_predict(&this_call->context, this_call->view, users, items, &this_call->result));
    return deliver(this_call);
}

const command predict_command = {
    .name = "predict",
    .summary = "predict the rating of each user and item pair",
    .description = "Predicts a rating for each pair, in the order given. Either side of a pair "
                   "may be new. --columns applies to PAIRS as well as to --history.",
    .example = "thaw predict shop.thaw pairs.csv\n"
               "thaw predict shop.thaw pairs.csv --history today.csv -o predicted.csv\n",
    .options = OPTIONS(OPERAND_MODEL, OPERAND_PAIRS, VIEW_OPTIONS, RESULT_OPTIONS, WORK_OPTIONS),
    .required = OPTIONS(OPERAND_MODEL, OPERAND_PAIRS),
    .run = run,
};
