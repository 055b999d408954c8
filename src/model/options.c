#include "model/options.h"

#include "data/table.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char *const flag_choices[] = {"no", "yes", NULL};

typedef struct phrase {
    char text[512];
} phrase;

static void append_word(phrase *list, const char *separator, const char *word) {
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? separator : "", word);
}

static const char *const *choices_of(const option *entry) {
    return entry->type == OPTION_FLAG ? flag_choices : entry->choices;
}

static bool holds_text(const option *entry) {
    return entry->type == OPTION_TEXT || entry->type == OPTION_WORK_FILE;
}

static phrase range_of(const option *entry) {
    phrase range = {0};
    for (const char *const *choice = choices_of(entry); choice && *choice; choice++) {
        append_word(&range, "|", *choice);
    }
    if (!choices_of(entry) && !holds_text(entry)) {
        append_word(&range, "", format_number(entry->allowed.low).text);
        append_word(&range, "..", format_number(entry->allowed.high).text);
    }
    return range;
}

static bool parse_value(const option *entry, const char *text, double *value) {
    const char *const *choices = choices_of(entry);
    if (!choices) {
        return parse_number(text, value) && *value >= entry->allowed.low &&
               *value <= entry->allowed.high &&
               (entry->type == OPTION_REAL || *value == floor(*value));
    }
    if (entry->type == OPTION_FLAG) {
        text = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0 ? "yes" : text;
        text = strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0 ? "no" : text;
    }
    int at = 0;
    while (choices[at] && strcasecmp(choices[at], text) != 0) {
        at++;
    }
    *value = at;
    return choices[at] != NULL;
}

static thaw_status set_text(thaw_context *context, const option *entry, const char *text,
                            option_text *field) {
    if (snprintf(field->text, sizeof field->text, "%s", text) >= (int)sizeof field->text) {
        return FAIL(context, THAW_BAD_ARGUMENT, "%s must be shorter than %zu bytes", entry->name,
                    sizeof field->text);
    }
    return THAW_OK;
}

static thaw_status set_option(thaw_context *context, const option *entry, const char *text,
                              void *state) {
    void *field = (char *)state + entry->offset;
    if (holds_text(entry)) {
        return set_text(context, entry, text, field);
    }
    double value = 0;
    if (!parse_value(entry, text, &value)) {
        return FAIL(context, THAW_BAD_ARGUMENT, "%s must be %s%s, not '%s'", entry->name,
                    entry->type == OPTION_INTEGER ? "a whole number in " : "", range_of(entry).text,
                    text);
    }
    if (entry->type == OPTION_REAL) {
        *(double *)field = value;
    } else if (entry->type == OPTION_FLAG) {
        *(bool *)field = value != 0;
    } else {
        *(int32_t *)field = (int32_t)value;
    }
    return THAW_OK;
}

/* The text after "KEY=", or NULL if the setting has another key. */
static const char *value_for(const char *setting, const char *key) {
    size_t length = strlen(key);
    return strncmp(setting, key, length) == 0 && setting[length] == '=' ? setting + length + 1
                                                                        : NULL;
}

static thaw_status apply_setting(thaw_context *context, option_set set, const char *setting,
                                 void *state) {
    if (!strchr(setting, '=')) {
        return FAIL(context, THAW_BAD_ARGUMENT, "a setting is written KEY=VALUE; got '%s'",
                    setting);
    }
    phrase known = {0};
    for (const option *entry = set.options; entry && entry->name; entry++) {
        if (value_for(setting, entry->name)) {
            return set_option(context, entry, value_for(setting, entry->name), state);
        }
        append_word(&known, ", ", entry->name);
    }
    return FAIL(context, THAW_BAD_ARGUMENT, "%s has no option '%.*s'; it has %s", set.owner,
                (int)strcspn(setting, "="), setting, *known.text ? known.text : "none");
}

static thaw_status apply_preset(thaw_context *context, option_set set, const char *name,
                                void *state) {
    const preset *found = set.presets;
    while (found->name && strcmp(found->name, name) != 0) {
        found++;
    }
    if (!found->name) {
        return FAIL(context, THAW_BAD_ARGUMENT, "%s has no preset '%s'", set.owner, name);
    }
    for (const char *const *setting = found->settings; *setting; setting++) {
        TRY(apply_setting(context, set, *setting, state));
    }
    return THAW_OK;
}

thaw_status options_apply(thaw_context *context, option_set set, thaw_strings settings,
                          void *state) {
    for (const option *entry = set.options; entry && entry->name; entry++) {
        TRY(set_option(context, entry, entry->initial, state));
    }
    for (int64_t at = 0; at < settings.count; at++) {
        if (set.presets && value_for(settings.at[at], "preset")) {
            TRY(apply_preset(context, set, value_for(settings.at[at], "preset"), state));
        }
    }
    for (int64_t at = 0; at < settings.count; at++) {
        if (!set.presets || !value_for(settings.at[at], "preset")) {
            TRY(apply_setting(context, set, settings.at[at], state));
        }
    }
    return THAW_OK;
}

static double number_in(const option *entry, const void *field) {
    return entry->type == OPTION_REAL   ? *(const double *)field
           : entry->type == OPTION_FLAG ? *(const bool *)field
                                        : *(const int32_t *)field;
}

thaw_status options_record(thaw_context *context, arena *memory, option_set set, const void *state,
                           texts *settings) {
    SCRATCH(scratch);
    for (const option *entry = set.options; entry && entry->name; entry++) {
        const void *field = (const char *)state + entry->offset;
        char *setting = NULL;
        TRY(arena_print(context, &scratch, &setting, "%s=%s", entry->name,
                        holds_text(entry)   ? ((const option_text *)field)->text
                        : choices_of(entry) ? choices_of(entry)[(int)number_in(entry, field)]
                                            : format_number(number_in(entry, field)).text));
        if (entry->type != OPTION_WORK_FILE) {
            TRY(texts_add(context, memory, settings, setting));
        }
    }
    return THAW_OK;
}

thaw_status options_list(thaw_context *context, option_set set, thaw_table **listed) {
    static const heading headings[] = {{"option"}, {"type"}, {"default"}, {"range"}, {"help"}};
    static const char *const types[] = {"integer", "real", "flag", "choice", "text", "path"};
    SCRATCH(memory);
    thaw_table *table = NULL;
    TRY(table_begin(context, &memory, headings, COUNT_OF(headings), &table));
    for (const option *entry = set.options; entry && entry->name; entry++) {
        phrase range = range_of(entry);
        const cell row[] = {
            {entry->name}, {types[entry->type]}, {entry->initial}, {range.text}, {entry->help}};
        TRY(table_add_row(context, table, row));
    }
    for (const preset *entry = set.presets; entry && entry->name; entry++) {
        const cell row[] = {{"preset"}, {"choice"}, {""}, {entry->name}, {entry->help}};
        TRY(table_add_row(context, table, row));
    }
    *listed = table_finish(table);
    return THAW_OK;
}
