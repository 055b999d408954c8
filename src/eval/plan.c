#include "eval/plan.h"

#include "base/numbers.h"
#include "data/table.h"

#include <string.h>

enum { MOST_FOLDS = 1000, LONGEST_LIST = 1000000, USUAL_FOLDS = 5, MAIN_LENGTH = 10 };
static const double USUAL_SHARE = 0.2;

static const struct {
    const char *name;
    const char *options; /* those it has a use for */
    const char *summary;
} splits[] = {
    [SPLIT_COLD] = {"cold", "folds share given newusers newitems",
                    "new users, new items, and some of the other pairs"},
    [SPLIT_HOLDOUT] = {"holdout", "folds share given allbut", "a share of the pairs"},
    [SPLIT_KFOLD] = {"kfold", "folds given allbut", "every pair, in one of the folds"},
    [SPLIT_STRATIFIED] = {"stratified", "folds share", "a share of each user's pairs"},
    [SPLIT_LEAVE_ONE_OUT] = {"leave-one-out", "folds", "one pair of each user"},
    [SPLIT_BOOTSTRAP] = {"bootstrap", "folds given allbut",
                         "the pairs that a sample with replacement misses"},
    [SPLIT_TIME] = {"time", "folds share", "the latest pairs"},
    [SPLIT_GIVEN] = {"given", "folds share given", "whole users, who reveal n ratings"},
    [SPLIT_ALL_BUT] = {"all-but", "folds share allbut", "whole users, who reveal all but n"},
    [SPLIT_FILE] = {"test file", ""},
};

const char *split_name(split_kind kind) {
    return splits[kind].name;
}

thaw_status thaw_list_splits(thaw_context *context, thaw_table **listed) {
    static const heading headings[] = {{"split"}, {"summary"}};
    SCRATCH(memory);
    thaw_table *table = NULL;
    *listed = NULL;
    TRY(table_begin(context, &memory, headings, COUNT_OF(headings), &table));
    for (split_kind kind = 0; kind < SPLIT_FILE; kind++) {
        TRY(table_add_row(context, table, (cell[]){{splits[kind].name}, {splits[kind].summary}}));
    }
    *listed = table_finish(table);
    return THAW_OK;
}

static thaw_status find_split(thaw_context *context, const thaw_protocol *asked, split_kind *kind) {
    if (asked->test && asked->split) {
        return FAIL(context, THAW_BAD_ARGUMENT, "give a test file or a split, not both");
    }
    if (!asked->split) {
        *kind = asked->test ? SPLIT_FILE : asked->all_but ? SPLIT_ALL_BUT : SPLIT_COLD;
        return THAW_OK;
    }
    set_message(context, "there is no split '%s'; the splits are", asked->split);
    for (*kind = 0; *kind < SPLIT_FILE; (*kind)++) {
        if (strcmp(splits[*kind].name, asked->split) == 0) {
            return THAW_OK;
        }
        set_message(context, "%s%s %s", context->message, *kind ? "," : "", splits[*kind].name);
    }
    return THAW_BAD_ARGUMENT;
}

static thaw_status check_options(thaw_context *context, const thaw_protocol *asked,
                                 split_kind kind) {
    const char *given[] = {
        asked->folds ? "folds" : NULL,         asked->share != 0 ? "share" : NULL,
        asked->given.count ? "given" : NULL,   asked->all_but ? "all-but" : NULL,
        asked->new_users ? "new-users" : NULL, asked->new_items ? "new-items" : NULL};
    for (int at = 0; at < COUNT_OF(given); at++) {
        if (given[at] && !is_listed(given[at], splits[kind].options)) {
            return FAIL(context, THAW_BAD_ARGUMENT, "the split '%s' has no use for --%s",
                        splits[kind].name, given[at]);
        }
    }
    int least_folds = kind == SPLIT_KFOLD ? 2 : 1;
    if (asked->folds && (asked->folds < least_folds || asked->folds > MOST_FOLDS)) {
        return FAIL(context, THAW_BAD_ARGUMENT, "the split '%s' takes %d to %d folds",
                    splits[kind].name, least_folds, MOST_FOLDS);
    }
    if (!(asked->share >= 0 && asked->share < 1)) {
        return FAIL(context, THAW_BAD_ARGUMENT, "the share held out must be between 0 and 1");
    }
    if (asked->all_but < 0 || asked->all_but > MOST_GIVEN) {
        return FAIL(context, THAW_BAD_ARGUMENT, "--all-but is from 1 to %d", MOST_GIVEN);
    }
    if (asked->all_but && asked->given.count) {
        return FAIL(context, THAW_BAD_ARGUMENT, "--given and --all-but cannot be used together");
    }
    if (asked->task && strcmp(asked->task, "lists") != 0 && strcmp(asked->task, "ratings") != 0) {
        return FAIL(context, THAW_BAD_ARGUMENT, "the task is 'lists' or 'ratings', not '%s'",
                    asked->task);
    }
    return THAW_OK;
}

/* Leaves the list alone if no numbers are given. */
static thaw_status read_counts(thaw_context *context, thaw_integers numbers, const char *what,
                               int32_t least, int32_t most, counts *list) {
    if (numbers.count > MOST_COUNTS) {
        return FAIL(context, THAW_BAD_ARGUMENT, "%s can have at most %d values", what, MOST_COUNTS);
    }
    list->count = numbers.count ? 0 : list->count;
    for (int64_t next = 0; next < numbers.count; next++) {
        if (numbers.at[next] < least || numbers.at[next] > most) {
            return FAIL(context, THAW_BAD_ARGUMENT, "%s must be from %d to %d", what, least, most);
        }
        int32_t at = 0;
        while (at < list->count && list->at[at] < numbers.at[next]) {
            at++;
        }
        if (at == list->count || list->at[at] != numbers.at[next]) {
            memmove(&list->at[at + 1], &list->at[at], (size_t)(list->count - at) * sizeof(int32_t));
            list->at[at] = (int32_t)numbers.at[next];
            list->count++;
        }
    }
    return THAW_OK;
}

static void set_defaults(const thaw_protocol *asked, plan *made) {
    split_kind kind = made->kind;
    bool repeats = kind == SPLIT_KFOLD || kind == SPLIT_BOOTSTRAP;
    made->folds = asked->folds ? (int32_t)asked->folds : repeats ? USUAL_FOLDS : 1;
    made->all_but = kind == SPLIT_ALL_BUT && !asked->all_but ? 1 : (int32_t)asked->all_but;
    made->over_users =
        kind != SPLIT_COLD && (kind == SPLIT_GIVEN || asked->given.count || made->all_but);
    bool covers_all = kind == SPLIT_KFOLD || kind == SPLIT_GIVEN || kind == SPLIT_ALL_BUT;
    made->share = covers_all && made->folds > 1 ? 1.0 / made->folds : USUAL_SHARE;
    made->share = asked->share > 0 ? asked->share : made->share;
    made->levels = kind == SPLIT_COLD    ? (counts){5, {0, 1, 3, 5, 10}}
                   : kind == SPLIT_GIVEN ? (counts){1, {10}}
                                         : (counts){1, {made->all_but ? 1 : 0}};
    made->lengths = (counts){6, {1, 3, 5, MAIN_LENGTH, 15, 20}};
    made->asks_lists = !asked->task || strcmp(asked->task, "lists") == 0;
    made->asks_ratings = !asked->task || !made->asks_lists;
    made->every_user = asked->every_user;
}

thaw_status plan_read(thaw_context *context, arena *memory, const thaw_protocol *protocol,
                      plan *made) {
    *made = (plan){0};
    TRY(find_split(context, protocol, &made->kind));
    TRY(check_options(context, protocol, made->kind));
    set_defaults(protocol, made);
    TRY(read_counts(context, protocol->given, "--given", 0, MOST_GIVEN, &made->levels));
    TRY(read_counts(context, protocol->lengths, "a list's length", 1, LONGEST_LIST,
                    &made->lengths));
    while (made->main_length + 1 < made->lengths.count &&
           made->lengths.at[made->main_length] != MAIN_LENGTH) {
        made->main_length++;
    }
    const char *conditions[] = {protocol->new_users, protocol->new_items};
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        char *kept = NULL;
        if (conditions[side]) {
            TRY(arena_print(context, memory, &kept, "%s", conditions[side]));
            TRY(condition_parse(context, memory, kept, &made->newcomers[side]));
        }
    }
    return THAW_OK;
}
