#include "io/read/input.h"

#include <string.h>

void skip_row(input *file, skip_reason reason, int64_t line) {
    if (file->skipped[reason].count++ == 0) {
        file->skipped[reason].first_line = line;
    }
}

static const char *line_word(const input *file) {
    return file->options.frame ? "row" : "line";
}

static void report_skipped(const input *file) {
    static const char *const reasons[SKIP_REASONS] = {
        [SKIP_TITLE] = "above the table",       [SKIP_COMMENT] = "of comment or ruling",
        [SKIP_HEADER] = "repeating the header", [SKIP_TOTAL] = "of totals",
        [SKIP_NO_ID] = "with an empty id",      [SKIP_NO_VALUE] = "with no rating or count"};
    for (skip_reason reason = 0; reason < SKIP_REASONS; reason++) {
        long long count = file->skipped[reason].count;
        if (count > 0) {
            REMARK(file, "skipped %lld row%s %s, %sat %s %lld", count, count > 1 ? "s" : "",
                   reasons[reason], count > 1 ? "the first " : "", line_word(file),
                   (long long)file->skipped[reason].first_line);
        }
    }
}

static thaw_status choose(thaw_context *context, const char *option, const char *value,
                          const char *first, const char *second, answer *chosen) {
    *chosen = !value ? NO_ANSWER : strcmp(value, first) == 0 ? FIRST_ANSWER : SECOND_ANSWER;
    if (*chosen == SECOND_ANSWER && strcmp(value, second) != 0) {
        return FAIL(context, THAW_BAD_ARGUMENT, "--%s is '%s' or '%s', not '%s'", option, first,
                    second, value);
    }
    return THAW_OK;
}

thaw_status read_input(thaw_context *context, const char *path, const thaw_read_options *options,
                       input_reader read, void *shared) {
    input file = {.context = context,
                  .path = path,
                  .name = strcmp(path, "-") == 0 ? "standard input" : path,
                  .options = options ? *options : (thaw_read_options){0}};
    TRY(choose(context, "header", file.options.header, "yes", "no", &file.header));
    TRY(choose(context, "decimal", file.options.decimal, "point", "comma", &file.decimal));
    TRY(choose(context, "dates", file.options.dates, "dmy", "mdy", &file.dates));
    thaw_status status = read(&file, shared);
    arena_free(&file.memory);
    if (status == THAW_OK) {
        report_skipped(&file);
    } else if (status == THAW_BAD_INPUT && file.line > 0) {
        set_message(context, "%s, %s %lld: %s", file.name, line_word(&file), (long long)file.line,
                    context->message);
    } else if (status != THAW_CANCELLED) {
        set_message(context, "%s: %s", file.name, context->message);
    }
    return status;
}
