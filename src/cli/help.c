#include "cli/help.h"

#include <string.h>

enum { LINE_WIDTH = 80, OPTION_INDENT = 31, NAME_INDENT = 17, SYNOPSIS_INDENT = 11 };

/* Continues a line that is `column` wide so far, breaking between words. */
static void print_wrapped(FILE *stream, const char *text, int column, int indent) {
    for (bool first = true; *text; first = false) {
        int length = (int)strcspn(text, " ");
        if (!first && column + 1 + length > LINE_WIDTH) {
            column = fprintf(stream, "\n%*s", indent, "") - 1;
        } else if (!first) {
            column += fprintf(stream, " ");
        }
        column += fprintf(stream, "%.*s", length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', stream);
}

static void print_entry(FILE *stream, const char *heading, const char *text, int indent) {
    int column = fprintf(stream, "  %-*s  ", indent - 4, heading);
    print_wrapped(stream, text, column, indent);
}

static void print_overview(FILE *stream) {
    fputs("thaw: " THAW_SUMMARY "\n\nUsage: thaw COMMAND [ARGUMENT]...\n\nCommands:\n", stream);
    for (const command *const *at = commands; *at; at++) {
        print_entry(stream, (*at)->name, (*at)->summary, NAME_INDENT);
    }
    fputs("\nTo begin:\n"
          "  thaw train ratings.csv -o shop.thaw\n"
          "  thaw recommend shop.thaw --user ann\n\n"
          "'thaw help COMMAND' describes a command; 'thaw --version' gives the version.\n",
          stream);
}

static thaw_status print_registry(call *this_call, option_id id, FILE *stream) {
    thaw_table *names = NULL;
    STEP(option_specs[id].registry(&this_call->context, &names));
    fprintf(stream, "\n%s is one of:\n", option_usage(id).text);
    for (int64_t row = 0; row < thaw_table_rows(names); row++) {
        print_entry(stream, thaw_table_text(names, row, 0),
                    thaw_table_text(names, row, thaw_table_find(names, "summary")), NAME_INDENT);
    }
    thaw_table_free(names);
    return THAW_OK;
}

thaw_status print_help(call *this_call, FILE *stream) {
    const command *chosen = this_call->command;
    if (!chosen) {
        print_overview(stream);
        return THAW_OK;
    }
    int column = fprintf(stream, "Usage: thaw %s ", chosen->name);
    print_wrapped(stream, command_synopsis(chosen).text, column, SYNOPSIS_INDENT);
    fputc('\n', stream);
    print_wrapped(stream, chosen->description, 0, 0);
    fputc('\n', stream);
    for (const option_id *id = chosen->options; *id; id++) {
        print_entry(stream, option_heading(*id).text, option_specs[*id].help, OPTION_INDENT);
    }
    for (const option_id *id = chosen->options; *id; id++) {
        if (option_specs[*id].registry) {
            STEP(print_registry(this_call, *id, stream));
        }
    }
    fputs("\nExamples:\n", stream);
    for (const char *line = chosen->example; *line; line += strcspn(line, "\n") + 1) {
        fprintf(stream, "  %.*s\n", (int)strcspn(line, "\n"), line);
    }
    return THAW_OK;
}
