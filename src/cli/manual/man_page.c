#include "cli/manual/manual.h"

/* \& keeps a line that starts with a dot or an apostrophe from being read as a request. */
static void print_line(const char *request, const char *text) {
    printf("%s\\&", request);
    print_escaped(text, "-\\");
    putchar('\n');
}

static void print_command(const command *chosen) {
    printf(".SS thaw %s\n", chosen->name);
    print_line("", command_synopsis(chosen).text);
    print_line(".PP\n", chosen->description);
    for (const option_id *id = chosen->options; *id; id++) {
        print_line(".TP\n.B ", option_heading(*id).text);
        print_line("", option_specs[*id].help);
        if (option_specs[*id].registry) {
            print_line(".br\nOne of: ", option_choices(*id, ", ").text);
        }
    }
    printf(".PP\nExamples:\n.PP\n.EX\n");
    print_escaped(chosen->example, "-\\");
    printf(".EE\n");
}

void print_man_page(void) {
    printf(".TH THAW 1 \"\" \"thaw " THAW_VERSION "\"\n.nh\n.ad l\n"
           ".SH NAME\nthaw \\- " THAW_SUMMARY "\n"
           ".SH SYNOPSIS\n.B thaw\nCOMMAND [ARGUMENT]...\n.br\n"
           ".B thaw help\n[COMMAND]\n.br\n.B thaw \\-\\-version\n"
           ".SH DESCRIPTION\n"
           "thaw learns from a table of ratings or events, and answers for known and new users "
           "and items without retraining.\n.PP\n"
           "Results go to standard output: an aligned table on a terminal, otherwise CSV with a "
           "header. Progress and notices go to standard error. Options and operands may come in "
           "any order. An option shown with ... may be repeated.\n"
           ".SH COMMANDS\n");
    for (const command *const *at = commands; *at; at++) {
        print_command(*at);
    }
    printf(".SH EXIT STATUS\n"
           "0 on success, 1 for a failure, 2 for wrong usage, and 128 plus the signal's number "
           "when stopped by one.\n");
}
