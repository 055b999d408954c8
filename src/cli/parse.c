#include "cli/parse.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long reports an operand as 1, a letter as itself, and a long option as this plus its id.
 */
enum { FOUND_OPERAND = 1, FOUND_LONG = 256 };

typedef struct parser {
    call *call;
    int word_count;
    const char **values[OPTION_COUNT]; /* the call's lists, writable */
    struct option longs[OPTION_COUNT];
    phrase letters;
} parser;

static void describe_options(parser *state) {
    /* Keep the order of the words, and tell a missing value from an unknown option. */
    phrase_add(&state->letters, "-:");
    struct option *next = state->longs;
    for (const option_id *id = state->call->command->options; *id; id++) {
        const option_spec *spec = &option_specs[*id];
        bool has_value = spec->kind != VALUE_NONE;
        if (spec->name) {
            *next++ = (struct option){spec->name, has_value, NULL, FOUND_LONG + (int)*id};
        }
        if (spec->letter) {
            phrase_add(&state->letters, "%c%s", spec->letter, has_value ? ":" : "");
        }
    }
}

static thaw_status check_number(call *this_call, option_id id, const char *text) {
    const option_spec *spec = &option_specs[id];
    errno = 0;
    uint64_t number = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || number < spec->least) {
        return MISUSE(this_call, "%s needs a whole number, %" PRIu64 " or more, not '%s'",
                      option_label(id).text, spec->least, text);
    }
    if (errno == ERANGE || number > spec->most) {
        return MISUSE(this_call, "%s is at most %" PRIu64, option_label(id).text, spec->most);
    }
    this_call->numbers[id] = number;
    return THAW_OK;
}

static thaw_status check_choice(call *this_call, option_id id, const char *text) {
    phrase choices = option_choices(id, " ");
    for (char *rest = choices.text; rest;) {
        if (strcmp(strsep(&rest, " "), text) == 0) {
            return THAW_OK;
        }
    }
    return MISUSE(this_call, "%s cannot be '%s'; choose from %s", option_label(id).text, text,
                  option_choices(id, ", ").text);
}

static thaw_status store(parser *state, option_id id, const char *text) {
    call *this_call = state->call;
    const option_spec *spec = &option_specs[id];
    if (given(this_call, id) && spec->kind == VALUE_NONE) {
        return THAW_OK;
    }
    if (given(this_call, id) && !spec->repeats) {
        return MISUSE(this_call, "%s may be given only once", option_label(id).text);
    }
    if (spec->kind == VALUE_NUMBER) {
        STEP(check_number(this_call, id, text));
    } else if (spec->kind == VALUE_CHOICE) {
        STEP(check_choice(this_call, id, text));
    } else if (spec->kind != VALUE_NONE && !*text && id != OPTION_UNRATED) {
        return MISUSE(this_call, "%s cannot be empty", option_label(id).text);
    }
    if (!state->values[id]) {
        state->values[id] = call_allocate(this_call, (size_t)state->word_count * sizeof(char *));
    }
    if (!state->values[id]) {
        return THAW_NO_MEMORY;
    }
    state->values[id][this_call->values[id].count++] = text;
    this_call->values[id].at = state->values[id];
    return THAW_OK;
}

static thaw_status store_operand(parser *state, const char *text) {
    for (const option_id *id = state->call->command->options; *id; id++) {
        if (!option_specs[*id].name && !given(state->call, *id)) {
            return store(state, *id, text);
        }
    }
    return MISUSE(state->call, "unexpected argument '%s'", text);
}

/* Whether a word such as --seed=1 spells out the option. getopt_long also accepts abbreviations,
 * which would change their meaning as options are added. */
static bool spells(const char *word, const char *name) {
    size_t length = strcspn(word, "=");
    return name && length == strlen(name) + 2 && strncmp(word + 2, name, length - 2) == 0;
}

static thaw_status refuse_word(call *this_call, const char *word) {
    int length = (int)strcspn(word, "=");
    bool is_long = word[1] == '-' && length > 2;
    for (const option_id *id = this_call->command->options; is_long && *id; id++) {
        const char *name = option_specs[*id].name;
        if (name && strncmp(name, word + 2, (size_t)length - 2) == 0) {
            return MISUSE(this_call, "unknown option '%.*s'; did you mean --%s?", length, word,
                          name);
        }
    }
    return MISUSE(this_call, "%s has no option '%.*s'", this_call->command->name, length, word);
}

/* `found` is what getopt_long returned for `word`. */
static thaw_status store_option(parser *state, int found, const char *word) {
    int code = found == '?' || found == ':' ? optopt : found;
    for (const option_id *id = state->call->command->options; *id; id++) {
        const option_spec *spec = &option_specs[*id];
        bool by_name = code == FOUND_LONG + (int)*id && spells(word, spec->name);
        if (!by_name && !(spec->letter && code == spec->letter)) {
            continue;
        }
        if (found == '?') {
            return MISUSE(state->call, "%s takes no value", option_label(*id).text);
        }
        if (found == ':') {
            return MISUSE(state->call, "%s needs a value: %s", word, spec->value);
        }
        return store(state, *id, spec->kind == VALUE_NONE ? "" : optarg);
    }
    return refuse_word(state->call, word);
}

static thaw_status check_combination(call *this_call) {
    const command *chosen = this_call->command;
    for (const option_id *id = chosen->required; id && *id; id++) {
        if (!given(this_call, *id)) {
            return MISUSE(this_call, "%s needs %s", chosen->name, option_usage(*id).text);
        }
    }
    option_id taken = OPTION_END;
    phrase offered = {""};
    for (const option_id *id = chosen->alternatives; id && *id; id++) {
        if (taken && given(this_call, *id)) {
            return MISUSE(this_call, "%s and %s cannot be used together", option_label(taken).text,
                          option_label(*id).text);
        }
        taken = given(this_call, *id) ? *id : taken;
        phrase_add(&offered, "%s%s", offered.text[0] ? ", " : "", option_label(*id).text);
    }
    if (chosen->needs_alternative && !taken) {
        return MISUSE(this_call, "%s needs one of %s", chosen->name, offered.text);
    }
    return THAW_OK;
}

thaw_status parse_arguments(call *this_call, int count, char **words) {
    parser state = {.call = this_call, .word_count = count};
    describe_options(&state);
    while (!given(this_call, OPTION_HELP)) {
        const char *word = words[optind];
        int found = getopt_long(count, words, state.letters.text, state.longs, NULL);
        if (found == -1) {
            for (int at = optind; at < count; at++) { /* the words after -- */
                STEP(store_operand(&state, words[at]));
            }
            return check_combination(this_call);
        }
        STEP(found == FOUND_OPERAND ? store_operand(&state, word)
                                    : store_option(&state, found, word));
    }
    return THAW_OK;
}
