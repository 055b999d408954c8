#include "cli/console.h"
#include "cli/steps.h"

static thaw_status run(call *this_call) {
    thaw_context *context = &this_call->context;
    thaw_train_options options = {.model = value_of(this_call, OPTION_MODEL),
                                  .settings = this_call->values[OPTION_SET],
                                  .data = data_options(this_call),
                                  .strip = given(this_call, OPTION_STRIP)};
    STEP(thaw_train_check(context, &options));
    STEP(read_data(this_call, OPERAND_RATINGS));
    thaw_data *data = this_call->data;
    this_call->data = NULL;
    STEP(thaw_train_consuming(context, data, &options, &this_call->model));
    STEP(thaw_model_describe(context, this_call->model, &this_call->result));
    console_begin_saving();
    STEP(thaw_model_save(context, this_call->model, value_of(this_call, OPTION_MODEL_OUTPUT)));
    console_end_progress();
    if (!given(this_call, OPTION_QUIET) && is_first_process(this_call)) {
        /* The model is saved, and the exit status says so even if these facts cannot be shown. */
        thaw_status shown =
            thaw_table_write(&(thaw_context){0}, this_call->result, THAW_ALIGNED, stderr);
        (void)shown;
    }
    return THAW_OK;
}

const command train_command = {
    .name = "train",
    .summary = "learn a model from ratings or events",
    .description = "Learns a model from ratings or events, saves it, and says what it understood "
                   "of the data. A failure leaves any earlier file of that name whole.",
    .example = "thaw train ratings.csv --items items.csv -o shop.thaw\n"
               "thaw train ratings.csv --model ubcf --set measure=pearson -o shop.thaw\n",
    .options = OPTIONS(OPERAND_RATINGS, OPTION_MODEL_OUTPUT, OPTION_MODEL, OPTION_SET,
                       INPUT_OPTIONS, OPTION_STRIP, OPTION_SEED, OPTION_DEVICE, WORK_OPTIONS),
    .required = OPTIONS(OPERAND_RATINGS, OPTION_MODEL_OUTPUT),
    .is_divided = true,
    .run = run,
};
