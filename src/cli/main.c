#include "cli/program.h"

#include <stdlib.h>

int main(int count, char **words) {
    call this_call = {0};
    thaw_status status = program_run(&this_call, count, words);
    int exit_status = status == THAW_OK ? EXIT_SUCCESS : program_report(&this_call, status);
    call_free(&this_call);
    return exit_status;
}
