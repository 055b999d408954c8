/* The commands. Each is one file under commands/ and one row in command.c. */
#pragma once

#include "cli/options.h"

struct call;

typedef struct command {
    const char *name;
    const char *summary;
    const char *description;
    const char *example;      /* command lines, each ending in a newline */
    const option_id *options; /* with the operands, in the order of help */
    const option_id *required;
    const option_id *alternatives; /* at most one of these may be given */
    bool needs_alternative;
    bool is_divided; /* among the processes of thaw-mpi, which refuses the other commands */
    thaw_status (*run)(struct call *this_call);
} command;

/* Ends in NULL. */
extern const command *const commands[];

/* NULL if there is none of that name. */
const command *find_command(const char *name);

/* What follows the command's name: "MODEL (--item ID... | --all) [OPTION]...". */
phrase command_synopsis(const command *chosen);

#define THAW_SUMMARY "recommendations for new users and new items"

/* The options of every command that reads a table, that trains, that answers from a model, and that
 * prints a table. */
#define READ_OPTIONS                                                                               \
    OPTION_COLUMNS, OPTION_SEPARATOR, OPTION_ENCODING, OPTION_HEADER, OPTION_DATES,                \
        OPTION_DECIMAL, OPTION_UNRATED
#define INPUT_OPTIONS                                                                              \
    OPTION_USERS, OPTION_ITEMS, READ_OPTIONS, OPTION_FEEDBACK, OPTION_WEIGHT, OPTION_TYPE
#define VIEW_OPTIONS OPTION_HISTORY, OPTION_USERS, OPTION_ITEMS, READ_OPTIONS
#define RESULT_OPTIONS OPTION_OUTPUT, OPTION_FORMAT
#define WORK_OPTIONS OPTION_THREADS, OPTION_QUIET, OPTION_HELP
