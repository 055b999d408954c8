#include "cli/lists.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Whoever --liked and --attr describe. No file can give this id. */
static const char *const anonymous = "";

/* An id may hold '=' too, so only a number after the last one is a rating. */
static thaw_status add_liked(call *this_call, const char *liked) {
    char *item = call_copy(this_call, liked);
    if (!item) {
        return THAW_NO_MEMORY;
    }
    thaw_event event = {.user = anonymous, .item = item, .kind = "like", .value = 1};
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

static thaw_status add_attribute(call *this_call, thaw_side side, thaw_strings ids,
                                 const char *setting) {
    char *name = call_copy(this_call, setting);
    if (!name) {
        return THAW_NO_MEMORY;
    }
    char *sign = strchr(name, '=');
    if (!sign || sign == name) {
        return MISUSE(this_call, "--attr needs KEY=VALUE, not '%s'", setting);
    }
    if (given(this_call, OPTION_FOR) || given(this_call, OPTION_ALL)) {
        return MISUSE(this_call,
                      "--attr describes one user or item; for many, use --users or --items");
    }
    *sign = '\0';
    for (int64_t at = 0; at < ids.count; at++) {
        STEP(thaw_data_add_attribute(&this_call->context, this_call->data, side, ids.at[at], name,
                                     sign + 1));
    }
    return THAW_OK;
}

/* After the files, so that the command line has the last word. */
static thaw_status describe_asker(call *this_call, thaw_side side, thaw_strings ids) {
    thaw_strings liked = this_call->values[OPTION_LIKED];
    thaw_strings attributes = this_call->values[OPTION_ATTR];
    for (int64_t at = 0; at < liked.count; at++) {
        STEP(add_liked(this_call, liked.at[at]));
    }
    for (int64_t at = 0; at < attributes.count; at++) {
        STEP(add_attribute(this_call, side, ids, attributes.at[at]));
    }
    return THAW_OK;
}

static thaw_status read_diversity(call *this_call, double *diversity) {
    const char *text = value_of(this_call, OPTION_DIVERSITY);
    char *end = NULL;
    *diversity = text ? strtod(text, &end) : 0;
    if (end && (*end || end == text)) {
        return MISUSE(this_call, "--diversity needs a number from 0 to 1, not '%s'", text);
    }
    return THAW_OK;
}

thaw_status prepare_lists(call *this_call, thaw_side side, thaw_list_request *request) {
    *request = (thaw_list_request){
        .ids = this_call->values[side == THAW_USERS ? OPTION_USER : OPTION_ITEM],
        .length = (int64_t)this_call->numbers[OPTION_LENGTH],
        .where = this_call->values[OPTION_WHERE],
        .explain = given(this_call, OPTION_EXPLAIN)};
    STEP(read_diversity(this_call, &request->diversity));
    if (!request->ids.at && !given(this_call, OPTION_FOR) && !given(this_call, OPTION_ALL)) {
        if (side == THAW_ITEMS && !given(this_call, OPTION_ATTR)) {
            return MISUSE(this_call, "name the item with --item, or describe it with --attr");
        }
        request->ids = (thaw_strings){&anonymous, 1};
    }
    if (given(this_call, OPTION_EXCLUDE_EVENTS)) {
        STEP(split_events(this_call, value_of(this_call, OPTION_EXCLUDE_EVENTS),
                          &request->exclude_events));
    }
    STEP(load_model(this_call));
    STEP(describe_asker(this_call, side, request->ids));
    STEP(thaw_view_open(&this_call->context, this_call->model, this_call->data, &this_call->view));
    STEP(read_ids(this_call, OPTION_FOR, &request->ids));
    STEP(read_ids(this_call, OPTION_ONLY, &request->only));
    return read_ids(this_call, OPTION_EXCEPT, &request->except);
}
