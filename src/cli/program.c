#include "cli/program.h"

#include "cli/console.h"
#include "cli/download.h"
#include "cli/files.h"
#include "cli/help.h"
#include "cli/parse.h"
#include "cli/reading.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static thaw_status choose_command(call *this_call, const char *name) {
    this_call->command = find_command(name);
    if (!this_call->command) {
        return MISUSE(this_call, "'%s' is not a command", name);
    }
    return THAW_OK;
}

/* words[0] is the command's name. */
static thaw_status run_command(call *this_call, int count, char **words) {
    STEP(choose_command(this_call, words[0]));
    STEP(parse_arguments(this_call, count, words));
    if (given(this_call, OPTION_HELP)) {
        return print_help(this_call, stdout);
    }
    if (this_call->context.team && !this_call->command->is_divided) {
        return MISUSE(this_call, "'%s' is not divided among processes; run it with thaw", words[0]);
    }
    if (given(this_call, OPTION_THREADS)) {
        this_call->context.threads = (int)this_call->numbers[OPTION_THREADS];
    }
    console_open(&this_call->context,
                 given(this_call, OPTION_QUIET) || !is_first_process(this_call));
    this_call->context.fetch = download_file;
    this_call->context.device =
        value_is(this_call, OPTION_DEVICE, "cuda") ? THAW_ON_CUDA : THAW_ON_CPU;
    STEP(check_files(this_call));
    STEP(check_read_options(this_call));
    return this_call->command->run(this_call);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static thaw_status dispatch(call *this_call, int count, char **words) {
    bool help = asks_for_help(words[0]);
    if (!help && strcmp(words[0], "--version") != 0) {
        return run_command(this_call, count, words);
    }
    if (count > 1 + help) {
        return MISUSE(this_call, "unexpected argument '%s'", words[1 + help]);
    }
    if (!help) {
        printf("thaw %s\n", thaw_version());
        return THAW_OK;
    }
    if (count > 1 && !asks_for_help(words[1])) {
        STEP(choose_command(this_call, words[1]));
    }
    return print_help(this_call, stdout);
}

thaw_status program_run(call *this_call, int count, char **words) {
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (!is_first_process(this_call) && !freopen("/dev/null", "w", stdout)) {
        return STOP(this_call, THAW_FILE_ERROR, "/dev/null: %s", strerror(errno));
    }
    if (count < 2) {
        STEP(print_help(this_call, is_first_process(this_call) ? stderr : stdout));
        return THAW_BAD_ARGUMENT;
    }
    thaw_status status = dispatch(this_call, count - 1, words + 1);
    console_end_progress();
    if (status == THAW_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        return STOP(this_call, THAW_FILE_ERROR, "cannot write: %s", strerror(errno));
    }
    return status;
}

int program_report(const call *this_call, thaw_status failure) {
    console_exit_if_stopped();
    if (failure == THAW_BAD_ARGUMENT && !*this_call->context.message) {
        return EXIT_USAGE; /* the help has said it all */
    }
    console_say(this_call->context.message);
    if (failure != THAW_BAD_ARGUMENT) {
        return EXIT_FAILURE;
    }
    const command *chosen = this_call->command;
    fprintf(stderr, "Try 'thaw help%s%s'.\n", chosen ? " " : "", chosen ? chosen->name : "");
    return EXIT_USAGE;
}
