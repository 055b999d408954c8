#include "cli/protocol.h"

#include "cli/steps.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_NUMBERS = 1000 };

/* Reads digits and moves past them; -1 if there are none. */
static int64_t take_number(const char **text) {
    char *end = NULL;
    if (!isdigit((unsigned char)**text)) {
        return -1;
    }
    long long number = strtoll(*text, &end, 10);
    *text = end;
    return number < INT32_MAX ? number : INT32_MAX;
}

/* A list such as 1,3,5-10. */
static thaw_status read_integers(call *this_call, option_id id, thaw_integers *list) {
    int64_t *numbers = call_allocate(this_call, MOST_NUMBERS * sizeof *numbers);
    if (!numbers) {
        return THAW_NO_MEMORY;
    }
    *list = (thaw_integers){numbers};
    for (const char *at = value_of(this_call, id); at; at = *at ? at + 1 : NULL) {
        int64_t first = take_number(&at);
        int64_t last = first;
        if (*at == '-') {
            at++;
            last = take_number(&at);
        }
        if (first < 0 || last < first || (*at && *at != ',')) {
            return MISUSE(this_call, "%s needs whole numbers, such as 1,3,5-10, not '%s'",
                          option_label(id).text, value_of(this_call, id));
        }
        while (first <= last && list->count < MOST_NUMBERS) { /* the library allows fewer */
            numbers[list->count++] = first++;
        }
    }
    return THAW_OK;
}

thaw_status read_positive(call *this_call, option_id id, double *number) {
    char *end = NULL;
    *number = given(this_call, id) ? strtod(value_of(this_call, id), &end) : 0;
    if (end && (*end || !isfinite(*number) || *number <= 0)) {
        return MISUSE(this_call, "%s needs a number above 0, not '%s'", option_label(id).text,
                      value_of(this_call, id));
    }
    return THAW_OK;
}

thaw_status read_protocol(call *this_call, thaw_protocol *protocol) {
    if (given(this_call, OPTION_TEST)) {
        STEP(thaw_data_new(&this_call->context, &this_call->test));
    }
    *protocol = (thaw_protocol){.split = value_of(this_call, OPTION_SPLIT),
                                .test = this_call->test,
                                .folds = (int64_t)this_call->numbers[OPTION_FOLDS],
                                .all_but = (int64_t)this_call->numbers[OPTION_ALL_BUT],
                                .new_users = value_of(this_call, OPTION_NEW_USERS),
                                .new_items = value_of(this_call, OPTION_NEW_ITEMS),
                                .liked = value_of(this_call, OPTION_LEAST_LIKED),
                                .task = value_of(this_call, OPTION_TASK),
                                .every_user = given(this_call, OPTION_EVERY_USER),
                                .data = data_options(this_call)};
    STEP(read_positive(this_call, OPTION_SHARE, &protocol->share));
    STEP(read_integers(this_call, OPTION_GIVEN, &protocol->given));
    return read_integers(this_call, OPTION_LENGTHS, &protocol->lengths);
}

thaw_status read_both_parts(call *this_call) {
    STEP(read_data(this_call, OPERAND_RATINGS));
    if (!this_call->test) {
        return THAW_OK;
    }
    return read_events(this_call, OPTION_TEST, this_call->test);
}

void show_verdict(thaw_strings sentences, FILE *stream) {
    for (int64_t at = 0; at < sentences.count; at++) {
        thaw_text_show(sentences.at[at], stream);
        fputc('\n', stream);
    }
}
