#include "cli/steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The user that --liked describes. No file can give this id. */
static const char *const visitor = "";

/* An id may hold '=' too, so only a number after the last one is a rating. */
static thaw_status add_liked(call *this_call, const char *liked) {
    char *item = call_copy(this_call, liked);
    if (!item) {
        return THAW_NO_MEMORY;
    }
    thaw_event event = {.user = visitor, .item = item, .kind = "like", .value = 1};
    char *sign = strrchr(item, '=');
    if (sign && sign[1] && !sign[1 + strspn(sign + 1, "0123456789+-.eE")]) {
        char *end = NULL;
        double rating = strtod(sign + 1, &end);
        if (!*end && (sign == item || !isfinite(rating))) {
            return MISUSE(this_call, "--liked needs ITEM or ITEM=RATING, not '%s'", liked);
        }
        if (!*end) {
            *sign = '\0';
            event.kind = "rating";
            event.value = rating;
        }
    }
    if (!this_call->data) {
        STEP(thaw_data_new(&this_call->context, &this_call->data));
    }
    return thaw_data_add_event(&this_call->context, this_call->data, &event);
}

static thaw_status split_events(call *this_call, const char *list, thaw_strings *events) {
    char *copy = call_copy(this_call, list);
    const char **names = call_allocate(this_call, strlen(list) * sizeof *names);
    if (!copy || !names) {
        return THAW_NO_MEMORY;
    }
    *events = (thaw_strings){names, 0};
    char *rest = NULL;
    for (char *name = strtok_r(copy, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        names[events->count++] = name + strspn(name, " ");
    }
    if (strcmp(list, "none") == 0) {
        events->count = 0;
    }
    return THAW_OK;
}

static thaw_status run(call *this_call) {
    thaw_strings liked = this_call->values[OPTION_LIKED];
    for (int64_t at = 0; at < liked.count; at++) {
        STEP(add_liked(this_call, liked.at[at]));
    }
    STEP(open_view(this_call));
    thaw_list_request request = {.explain = given(this_call, OPTION_EXPLAIN)};
    STEP(read_list_request(this_call, &request));
    if (!request.ids.at && !given(this_call, OPTION_ALL)) {
        request.ids = (thaw_strings){&visitor, 1};
    }
    const char *events = value_of(this_call, OPTION_EXCLUDE_EVENTS);
    if (events) {
        STEP(split_events(this_call, events, &request.exclude_events));
    }
    STEP(thaw_recommend(&this_call->context, this_call->view, &request, &this_call->result));
    return deliver(this_call);
}

const command recommend_command = {
    .name = "recommend",
    .summary = "list the best items for users, known or new",
    .description = "Lists each user's best items, leaving out those the user already has. An "
                   "unknown user is answered as a newcomer; with no user at all, the list is for "
                   "a visitor of whom nothing is known. The column basis says what each answer "
                   "rests on.",
    .example = "thaw recommend shop.thaw --user ann -n 5\n"
               "thaw recommend shop.thaw --liked i7=5 --liked i12=1 --explain\n"
               "thaw recommend shop.thaw --all --history today.csv -o lists.csv\n",
    .options = OPTIONS(OPERAND_MODEL, OPTION_USER, OPTION_FOR, OPTION_ALL, OPTION_LIKED,
                       OPTION_LENGTH, OPTION_ONLY, OPTION_EXCEPT, OPTION_EXCLUDE_EVENTS,
                       OPTION_EXPLAIN, VIEW_OPTIONS, RESULT_OPTIONS, WORK_OPTIONS),
    .required = OPTIONS(OPERAND_MODEL),
    .alternatives = OPTIONS(OPTION_USER, OPTION_FOR, OPTION_ALL, OPTION_LIKED),
    .run = run,
};
