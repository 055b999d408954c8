#include "cli/options.h"

#include <stdarg.h>
#include <string.h>

const option_spec option_specs[OPTION_COUNT] = {
    [OPERAND_RATINGS] = {NULL, VALUE_INPUT, "RATINGS",
                         "a table of user, item and optionally rating, timestamp and event; "
                         "- is standard input"},
    [OPERAND_MODEL] = {NULL, VALUE_INPUT, "MODEL", "a file made by thaw train"},
    [OPERAND_PAIRS] = {NULL, VALUE_INPUT, "PAIRS", "a table of user and item; - is standard input"},
    [OPERAND_MODEL_NAME] = {NULL, VALUE_CHOICE, "NAME", "the model whose options to list",
                            .registry = thaw_list_models},
    [OPERAND_DATA_SET] = {NULL, VALUE_TEXT, "NAME", "ml-100k, ml-1m or ml-latest-small"},

    [OPTION_USERS] = {"users", VALUE_INPUT, "FILE",
                      "users' attributes: a column of ids, and one for each attribute",
                      .repeats = true},
    [OPTION_ITEMS] = {"items", VALUE_INPUT, "FILE",
                      "items' attributes: a column of ids, and one for each attribute",
                      .repeats = true},
    [OPTION_HISTORY] = {"history", VALUE_INPUT, "FILE", "ratings or events that training never saw",
                        .repeats = true},
    [OPTION_COLUMNS] = {"columns", VALUE_TEXT, "LIST",
                        "which columns are which, where headings do not tell: user=buyer,item=3. "
                        "Write FILE:LIST for one file only, here and in the next six",
                        .repeats = true},
    [OPTION_SEPARATOR] = {"separator", VALUE_TEXT, "MARK",
                          "what parts the fields: a character, ::, tab, space or none",
                          .repeats = true},
    [OPTION_ENCODING] = {"encoding", VALUE_TEXT, "NAME",
                         "the files' encoding, such as windows-1250", .repeats = true},
    [OPTION_HEADER] = {"header", VALUE_TEXT, "yes|no", "whether the first row is headings",
                       .repeats = true},
    [OPTION_DATES] = {"dates", VALUE_TEXT, "dmy|mdy", "whether the day or the month comes first",
                      .repeats = true},
    [OPTION_DECIMAL] = {"decimal", VALUE_TEXT, "point|comma", "the decimal mark", .repeats = true},
    [OPTION_UNRATED] = {"unrated", VALUE_TEXT, "VALUE",
                        "what marks no rating in a table of users by items, such as 99 or ''",
                        .repeats = true},
    [OPTION_FEEDBACK] = {"feedback", VALUE_CHOICE, "ratings|implicit",
                         "how to read the data (default: as most rows are; all 1s are implicit)"},
    [OPTION_WEIGHT] = {"weight", VALUE_TEXT, "EVENT=X", "how much an event counts",
                       .repeats = true},
    [OPTION_TYPE] = {"type", VALUE_TEXT, "COLUMN=KIND",
                     "an attribute's type: number, category, list, date, text, vector or ignore",
                     .repeats = true},

    [OPTION_MODEL] = {"model", VALUE_CHOICE, "NAME", "the kind of model",
                      .registry = thaw_list_models},
    [OPTION_SET] = {"set", VALUE_TEXT, "KEY=VALUE",
                    "an option of the model; thaw models NAME lists them", .repeats = true},
    [OPTION_STRIP] = {"strip", VALUE_NONE, NULL, "leave out what only retraining needs"},

    [OPTION_USER] = {"user", VALUE_TEXT, "ID", "answer for this user, known or new",
                     .repeats = true},
    [OPTION_ITEM] = {"item", VALUE_TEXT, "ID", "answer for this item, known or new",
                     .repeats = true},
    [OPTION_FOR] = {"for", VALUE_INPUT, "FILE", "answer for the ids in this file"},
    [OPTION_ALL] = {"all", VALUE_NONE, NULL, "answer for every known id"},
    [OPTION_LIKED] = {"liked", VALUE_TEXT, "ITEM[=RATING]",
                      "answer for a visitor who liked or rated this item", .repeats = true},
    [OPTION_ATTR] = {"attr", VALUE_TEXT, "KEY=VALUE",
                     "an attribute of the user or item that is answered for", .repeats = true},
    [OPTION_WHERE] = {"where", VALUE_TEXT, "CONDITION",
                      "list only those whose attribute meets this, such as 'price<50'",
                      .repeats = true},
    [OPTION_DIVERSITY] = {"diversity", VALUE_TEXT, "X",
                          "trade relevance for variety, from 0 to 1 (default: 0)"},
    [OPTION_LENGTH] = {"length", VALUE_NUMBER, "N", "the length of each list (default: 10)",
                       .letter = 'n', .least = 1, .most = INT64_MAX},
    [OPTION_ONLY] = {"only", VALUE_INPUT, "FILE", "list only the ids in this file"},
    [OPTION_EXCEPT] = {"except", VALUE_INPUT, "FILE", "never list the ids in this file"},
    [OPTION_EXCLUDE_EVENTS] = {"exclude-events", VALUE_TEXT, "LIST",
                               "the events that keep an item off its user's list, such as "
                               "purchase,rating; or none (default: all)"},
    [OPTION_EXPLAIN] = {"explain", VALUE_NONE, NULL, "give the reason for each recommendation"},

    [OPTION_BETWEEN] = {"between", VALUE_CHOICE, "users|items", "which side to compare"},
    [OPTION_MEASURE] = {"measure", VALUE_CHOICE, "NAME", "the statistic (default: bcdcor)",
                        .registry = thaw_list_measures},
    [OPTION_MISSING] = {"missing", VALUE_CHOICE, "pairwise|zero",
                        "use only the entries that both have, or centre and fill with 0 "
                        "(default: pairwise for ratings, otherwise zero)"},
    [OPTION_TOP] = {"top", VALUE_NUMBER, "K", "list each one's K most similar", .least = 1,
                    .most = INT64_MAX},
    [OPTION_PAIRS] = {"pairs", VALUE_INPUT, "FILE", "compare the pairs in columns a and b"},

    [OPTION_MODELS] = {"model", VALUE_TEXT, "SPEC", "a model to compare: NAME[:KEY=VALUE,...]",
                       .repeats = true},
    [OPTION_NO_BASELINES] = {"no-baselines", VALUE_NONE, NULL,
                             "do not add popular, bias and random"},
    [OPTION_TEST] = {"test", VALUE_INPUT, "FILE", "held-out ratings or events to test on"},
    [OPTION_SPLIT] = {"split", VALUE_CHOICE, "NAME", "what to hold out (default: cold)",
                      .registry = thaw_list_splits},
    [OPTION_FOLDS] = {"folds", VALUE_NUMBER, "N",
                      "how many times to split (default: 5 for kfold and bootstrap, otherwise 1)",
                      .least = 1, .most = INT32_MAX},
    [OPTION_SHARE] = {"share", VALUE_TEXT, "X", "the share that is held out (default: 0.2)"},
    [OPTION_GIVEN] =
        {"given", VALUE_TEXT, "LIST",
         "how many ratings newcomers reveal (default: 0,1,3,5,10 for cold, 10 for given)"},
    [OPTION_ALL_BUT] = {"all-but", VALUE_NUMBER, "N", "held-out users reveal all but N ratings",
                        .least = 1, .most = INT32_MAX},
    [OPTION_NEW_USERS] = {"new-users", VALUE_TEXT, "CONDITION",
                          "which users are new, such as 'age<18' (default: at random)"},
    [OPTION_NEW_ITEMS] = {"new-items", VALUE_TEXT, "CONDITION",
                          "which items are new, such as 'year>=1997' (default: at random)"},
    [OPTION_LEAST_LIKED] = {"liked", VALUE_TEXT, "RATING|EVENT",
                            "the least that counts as liked (default: the top quarter of the "
                            "scale, or the strongest event)"},
    [OPTION_EVERY_USER] =
        {"every-user", VALUE_NONE, NULL,
         "also mark the lists of users who liked nothing held out, as recommenderlab does"},
    [OPTION_TASK] = {"task", VALUE_CHOICE, "lists|ratings", "test only one of the two"},
    [OPTION_LENGTHS] = {"length", VALUE_TEXT, "LIST",
                        "the lengths of list to mark, such as 1-19 (default: 1,3,5,10,15,20)",
                        .letter = 'n'},
    [OPTION_REPORT] = {"report", VALUE_OUTPUT, "FILE", "save a report, as one HTML page"},
    [OPTION_COMPARISONS] = {"comparisons", VALUE_OUTPUT, "FILE",
                            "save the paired difference of every two models"},
    [OPTION_PREDICTIONS] = {"predictions", VALUE_OUTPUT, "FILE",
                            "save the held-out pairs and their predicted ratings"},
    [OPTION_LISTS] = {"lists", VALUE_OUTPUT, "FILE", "save the lists that were marked"},

    [OPTION_METRIC] = {"metric", VALUE_TEXT, "NAME",
                       "what to tune for, such as rmse (default: ndcg@10)"},
    [OPTION_SCENARIO] = {"scenario", VALUE_TEXT, "NAME",
                         "whom to tune for, such as new-user-5 (default: all)"},
    [OPTION_BUDGET] = {"budget", VALUE_TEXT, "SECONDS",
                       "stop after this long (default: 60, unless --trials is given)"},
    [OPTION_TRIALS] = {"trials", VALUE_NUMBER, "N",
                       "stop after N trials; without --budget, the search is repeatable",
                       .least = 1, .most = INT32_MAX},
    [OPTION_NESTED] = {"nested", VALUE_NUMBER, "K",
                       "test the search by repeating it inside K outer folds", .least = 1,
                       .most = INT32_MAX},

    [OPTION_DATA] = {"data", VALUE_TEXT, "FOLDER",
                     "where the server keeps its state (default: MODEL.data)"},
    [OPTION_LISTEN] = {"listen", VALUE_TEXT, "HOST:PORT",
                       "where to listen (default: 127.0.0.1:8088)"},
    [OPTION_KEY_FILE] = {"key-file", VALUE_INPUT, "FILE",
                         "holds the API key (default: the variable THAW_API_KEY)"},
    [OPTION_RETRAIN_EVERY] = {"retrain-every", VALUE_TEXT, "TIME",
                              "how often to retrain, if there is anything new: such as 30m or 6h, "
                              "or never (default: 1d)"},
    [OPTION_READ_ONLY] = {"read-only", VALUE_NONE, NULL,
                          "be a replica of the server that writes to the folder"},
    [OPTION_TIMEOUT] = {"timeout", VALUE_NUMBER, "SECONDS",
                        "how long a connection may be idle (default: 30)", .least = 1,
                        .most = 86400},

    [OPTION_MODEL_OUTPUT] = {"output", VALUE_OUTPUT, "MODEL", "where to save the model",
                             .letter = 'o'},
    [OPTION_OUTPUT] = {"output", VALUE_OUTPUT, "FILE",
                       "save the results: as JSON if FILE ends in .json, otherwise as CSV",
                       .letter = 'o'},
    [OPTION_FOLDER] = {"output", VALUE_TEXT, "FOLDER", "where to put the files (default: NAME)",
                       .letter = 'o'},
    [OPTION_FORMAT] = {"format", VALUE_CHOICE, "table|csv|json",
                       "the form of the results (default: table on a terminal, otherwise csv)"},
    [OPTION_SEED] = {"seed", VALUE_NUMBER, "N",
                     "drives random choices and the order of ties (default: 0)",
                     .most = UINT64_MAX},
    [OPTION_DEVICE] = {"device", VALUE_CHOICE, "cpu|cuda",
                       "where to do the heavy work of training or comparing (default: cpu)"},
    [OPTION_THREADS] = {"threads", VALUE_NUMBER, "N", "threads to use (default: 0, every core)",
                        .most = 1024},
    [OPTION_QUIET] = {"quiet", VALUE_NONE, NULL, "print no progress and no notices", .letter = 'q'},
    [OPTION_HELP] = {"help", VALUE_NONE, NULL, "describe this command", .letter = 'h'},
};

void phrase_add(phrase *words, const char *format, ...) {
    size_t used = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
    va_end(arguments);
}

phrase option_label(option_id id) {
    const option_spec *spec = &option_specs[id];
    phrase label = {""};
    if (spec->letter && spec->kind != VALUE_NONE) {
        phrase_add(&label, "-%c", spec->letter);
    } else if (spec->name) {
        phrase_add(&label, "--%s", spec->name);
    } else {
        phrase_add(&label, "%s", spec->value);
    }
    return label;
}

phrase option_usage(option_id id) {
    const option_spec *spec = &option_specs[id];
    phrase usage = option_label(id);
    if (spec->name && spec->value) {
        phrase_add(&usage, " %s%s", spec->value, spec->repeats ? "..." : "");
    }
    return usage;
}

phrase option_heading(option_id id) {
    const option_spec *spec = &option_specs[id];
    if (!spec->letter) {
        return option_usage(id);
    }
    phrase heading = {""};
    phrase_add(&heading, "-%c, --%s", spec->letter, spec->name);
    if (spec->value) {
        phrase_add(&heading, " %s", spec->value);
    }
    return heading;
}

phrase option_choices(option_id id, const char *separator) {
    const option_spec *spec = &option_specs[id];
    phrase choices = {""};
    thaw_table *names = NULL;
    if (!spec->registry) {
        for (const char *at = spec->value; *at; at++) {
            phrase_add(&choices, "%s", *at == '|' ? separator : (char[]){*at, '\0'});
        }
    } else if (spec->registry(&(thaw_context){0}, &names) == THAW_OK) {
        for (int64_t row = 0; row < thaw_table_rows(names); row++) {
            phrase_add(&choices, "%s%s", row ? separator : "", thaw_table_text(names, row, 0));
        }
    }
    thaw_table_free(names);
    return choices;
}

bool list_holds(const option_id *list, option_id id) {
    while (list && *list && *list != id) {
        list++;
    }
    return list && *list;
}
