/* thaw-mpi: the command, run by several processes together. */
#include "cli/program.h"
#include "mpi/world.h"

#include <stdlib.h>

int main(int count, char **words) {
    thaw_team team = world_join(&count, &words);
    call this_call = {.context = {.threads = getenv("OMP_NUM_THREADS") ? 0 : world_cores(),
                                  .team = team.size > 1 ? &team : NULL},
                      .is_relayed = true};
    thaw_status status = program_run(&this_call, count, words);
    /* A fault that all meet, as in the input, is told once, and gives the job its exit status. */
    bool speaks = world_compare(status != THAW_OK) == team.rank;
    int exit_status = speaks ? program_report(&this_call, status) : EXIT_SUCCESS;
    call_free(&this_call);
    world_leave(exit_status);
    return exit_status;
}
