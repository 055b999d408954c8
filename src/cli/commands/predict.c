#include "cli/steps.h"

static thaw_status run(call *this_call) {
    thaw_strings users;
    thaw_strings items;
    STEP(load_model(this_call));
    STEP(thaw_view_open(&this_call->context, this_call->model, this_call->data, &this_call->view));
    STEP(read_pairs(this_call, OPERAND_PAIRS, &users, &items));
    STEP(thaw_predict(&this_call->context, this_call->view, users, items, &this_call->result));
    return deliver(this_call);
}

const command predict_command = {
    .name = "predict",
    .summary = "predict the rating of each user and item pair",
    .description = "Predicts a rating for each pair, in the order given. Either side of a pair "
                   "may be new. --columns and the other options of reading apply to PAIRS too.",
    .example = "thaw predict shop.thaw pairs.csv\n"
               "thaw predict shop.thaw pairs.csv --history today.csv -o predicted.csv\n",
    .options = OPTIONS(OPERAND_MODEL, OPERAND_PAIRS, VIEW_OPTIONS, RESULT_OPTIONS, WORK_OPTIONS),
    .required = OPTIONS(OPERAND_MODEL, OPERAND_PAIRS),
    .run = run,
};
