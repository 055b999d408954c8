#include "cli/console.h"
#include "cli/protocol.h"
#include "cli/steps.h"

#include <string.h>

static const struct {
    option_id id;
    const char *table;
} side_files[] = {{OPTION_COMPARISONS, "comparisons"},
                  {OPTION_PREDICTIONS, "predictions"},
                  {OPTION_LISTS, "lists"},
                  {OPTION_REPORT}};

/* Makes that table the call's result. */
static thaw_status tabulate(call *this_call, const char *name) {
    thaw_table_free(this_call->result);
    return thaw_evaluation_table(&this_call->context, this_call->evaluation, name,
                                 &this_call->result);
}

static thaw_status save_side_files(call *this_call) {
    thaw_context *context = &this_call->context;
    for (size_t at = 0; at < sizeof side_files / sizeof *side_files; at++) {
        const char *path = value_of(this_call, side_files[at].id);
        if (path && side_files[at].table) {
            STEP(tabulate(this_call, side_files[at].table));
            console_begin_saving();
            STEP(thaw_table_save(context, this_call->result, format_of_file(path), path));
        } else if (path) {
            const char *title = basename(value_of(this_call, OPERAND_RATINGS));
            console_begin_saving();
            STEP(thaw_report_save(context, this_call->evaluation,
                                  strcmp(title, "-") == 0 ? NULL : title, path));
        }
    }
    return THAW_OK;
}

static thaw_status show_results(call *this_call) {
    thaw_strings verdict = thaw_evaluation_verdict(this_call->evaluation);
    bool is_for_people = is_printed(this_call) && result_format(this_call) == THAW_ALIGNED;
    STEP(tabulate(this_call, is_for_people ? "summary" : "metrics"));
    STEP(deliver(this_call));
    console_end_progress();
    if (is_for_people) {
        bool has_rivals =
            !given(this_call, OPTION_NO_BASELINES) || this_call->values[OPTION_MODELS].count > 1;
        puts(has_rivals ? "* the best, or cannot be told from it; --format csv has every metric\n"
                        : "");
        show_verdict(verdict, stdout);
    } else if (!given(this_call, OPTION_QUIET)) {
        show_verdict(verdict, stderr);
    }
    return THAW_OK;
}

static thaw_status run(call *this_call) {
    thaw_context *context = &this_call->context;
    thaw_evaluate_options options = {.models = this_call->values[OPTION_MODELS],
                                     .no_baselines = given(this_call, OPTION_NO_BASELINES)};
    STEP(read_protocol(this_call, &options.protocol));
    STEP(thaw_evaluate_check(context, &options));
    STEP(read_both_parts(this_call));
    STEP(thaw_evaluate(context, this_call->data, &options, &this_call->evaluation));
    STEP(save_side_files(this_call));
    return show_results(this_call);
}

const command evaluate_command = {
    .name = "evaluate",
    .summary = "compare models on held-out data, newcomers included",
    .description = "Holds out part of the data, trains each model on the rest, and says which is "
                   "best and which cannot be told apart. By default it compares the default model "
                   "with the baselines for known and new users and items. A terminal shows a "
                   "summary; CSV and JSON have every metric, with 95% confidence intervals.",
    .example = "thaw evaluate ratings.csv --items items.csv --report report.html\n"
               "thaw evaluate ratings.csv --split kfold --model ibcf --model ubcf:k=50\n"
               "thaw evaluate ratings.csv --split time --task lists -o metrics.csv\n",
    .options = OPTIONS(OPERAND_RATINGS, OPTION_MODELS, OPTION_NO_BASELINES, OPTION_TEST,
                       SPLIT_OPTIONS, OPTION_TASK, OPTION_LENGTHS, INPUT_OPTIONS, OPTION_REPORT,
                       OPTION_COMPARISONS, OPTION_PREDICTIONS, OPTION_LISTS, RESULT_OPTIONS,
                       OPTION_SEED, OPTION_DEVICE, WORK_OPTIONS),
    .required = OPTIONS(OPERAND_RATINGS),
    .alternatives = OPTIONS(OPTION_TEST, OPTION_SPLIT),
    .run = run,
};
