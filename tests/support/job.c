#include "support/job.h"

#include "base/random.h"

#include <string.h>

enum { USERS = 16, ITEMS = 12, MOST_SETTINGS = 16 };

static number_text label(const char *form, int number) {
    number_text made;
    snprintf(made.text, sizeof made.text, form, number, number % 3);
    return made;
}

static thaw_status add_attributes(thaw_context *context, thaw_data *data, thaw_side side,
                                  const char *id, int number) {
    static const char *const forms[][2] = {{"price", "%d.5"},
                                           {"title", "book %d part %d"},
                                           {"born", "20%02d-01-02"},
                                           {"tags", "a|t%d|g%d"},
                                           {"place", "[0.%d, 1.%d]"}};
    for (int at = 0; at < COUNT_OF(forms); at++) {
        TRY(thaw_data_add_attribute(context, data, side, id, forms[at][0],
                                    label(forms[at][1], number).text));
    }
    return thaw_data_add_attribute(context, data, side, id, "camp", number % 2 ? "odd" : "even");
}

thaw_status job_data(thaw_context *context, bool is_rated, thaw_data **data) {
    static const char *const kinds[] = {"view", "cart", "purchase", "dislike"};
    random_stream stream = random_open(0, 0);
    TRY(thaw_data_new(context, data));
    for (int user = 0; user < USERS; user++) {
        number_text name = label("u%d", user);
        TRY(add_attributes(context, *data, THAW_USERS, name.text, user));
        for (int item = 0; item < ITEMS; item++) {
            number_text other = label("i%d", item);
            int64_t draw = random_below(&stream, 6);
            thaw_event event = {name.text, other.text, kinds[draw % 4], 1, true, 1e9 + user * item};
            if (is_rated) {
                event.kind = "rating";
                event.value = (double)(draw % 3) + (user % 2 == item % 2 ? 3 : 1);
            }
            TRY(draw < 4 ? thaw_data_add_event(context, *data, &event) : THAW_OK);
            TRY(user ? THAW_OK : add_attributes(context, *data, THAW_ITEMS, other.text, item));
        }
    }
    return THAW_OK;
}

thaw_strings job_settings(const model_kind *kind) {
    static const char *const quick[] = {"factors=2", "sweeps=2",      "rehearsals=1", "epochs=1",
                                        "units=16",  "backbone=none", "hidden=16",    "folds=2"};
    static const char *chosen[MOST_SETTINGS];
    int count = 0;
    for (const option *entry = kind->options; entry && entry->name; entry++) {
        size_t length = strlen(entry->name);
        for (int at = 0; at < COUNT_OF(quick); at++) {
            if (strncmp(quick[at], entry->name, length) == 0 && quick[at][length] == '=') {
                chosen[count++] = quick[at];
            }
        }
    }
    return (thaw_strings){chosen, count};
}

static thaw_status add_newcomers(thaw_context *context, thaw_data **extra) {
    TRY(thaw_data_new(context, extra));
    TRY(thaw_data_add_event(context, *extra, &(thaw_event){"visitor", "i1", "rating", 5}));
    TRY(thaw_data_add_event(context, *extra, &(thaw_event){"u2", "novelty", "like", 1}));
    TRY(add_attributes(context, *extra, THAW_USERS, "visitor", 3));
    return add_attributes(context, *extra, THAW_ITEMS, "novelty", 4);
}

thaw_status job_view(thaw_context *context, const thaw_model *model, thaw_view **view) {
    thaw_data *extra = NULL;
    thaw_status status = add_newcomers(context, &extra);
    status = status == THAW_OK ? thaw_view_open(context, model, extra, view) : status;
    thaw_data_free(extra);
    return status;
}

static thaw_status answer(thaw_context *context, const thaw_model *model, const thaw_view *view,
                          int query, thaw_table **table) {
    thaw_strings users = {(const char *[]){"u1", "visitor", "nobody"}, 3};
    thaw_strings items = {(const char *[]){"novelty", "i2", "i3"}, 3};
    thaw_list_request for_users = {.ids = users, .length = 3, .explain = true};
    thaw_list_request for_items = {.ids = items, .length = 3};
    thaw_list_request filtered = {
        .where = {(const char *[]){"price<9"}, 1}, .except = items, .diversity = 0.5};
    switch (query) {
    case 0:
        return thaw_recommend(context, view, &for_users, table);
    case 1:
        return thaw_recommend(context, view, &filtered, table);
    case 2:
        return thaw_similar(context, view, THAW_USERS, &for_users, table);
    case 3:
        return thaw_similar(context, view, THAW_ITEMS, &for_items, table);
    case 4:
        return thaw_audience(context, view, &for_items, table);
    case 5:
        return thaw_ask(context, view, &for_users, table);
    case 6:
        return thaw_predict(context, view, users, items, table);
    case 7:
        return thaw_model_describe(context, model, table);
    default:
        return thaw_model_curves(context, model, table);
    }
}

thaw_status job_query(thaw_context *context, const thaw_model *model, const thaw_view *view,
                      int query) {
    thaw_table *table = NULL;
    TRY(answer(context, model, view, query, &table));
    FILE *nowhere = fopen("/dev/null", "we");
    thaw_status status = thaw_table_write(context, table, (thaw_format)(query % 3), nowhere);
    fclose(nowhere);
    thaw_table_free(table);
    return status;
}
