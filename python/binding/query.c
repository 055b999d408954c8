/* Views, and the questions that they answer. */
#include "module.h"

typedef struct arguments {
    PyObject *base;
    const thaw_data *extra;
    const thaw_view *view;
    const char *question;
    thaw_side side;
    thaw_list_request request;
    thaw_strings users;
    thaw_strings items;
} arguments;

#define AT(member) offsetof(arguments, member)

/* clang-format off */
#define VIEW {"view", FIELD_HANDLE, AT(view), REQUIRED, HANDLE_VIEW}
/* clang-format on */

/* The base is a model, or a view whose items are to be shared. */
static FUNCTION(open_view) {
    static const field fields[] = {{"base", FIELD_OBJECT, AT(base), REQUIRED},
                                   {"extra", FIELD_HANDLE, AT(extra), .handle = HANDLE_DATA},
                                   {0}};
    CALL(self);
    arguments given = {0};
    thaw_view *view = NULL;
    if (!unpack(&self, keywords, fields, &given)) {
        return NULL;
    }
    bool is_beside = PyCapsule_IsValid(given.base, "thaw_view");
    const void *base = handle_unwrap(is_beside ? HANDLE_VIEW : HANDLE_MODEL, given.base);
    if (base && is_beside) {
        RUN(&self, thaw_view_open_beside, base, given.extra, &view);
    } else if (base) {
        RUN(&self, thaw_view_open, base, given.extra, &view);
    }
    return handle_wrap(HANDLE_VIEW, view, given.base);
}

static thaw_status answer(thaw_context *context, const arguments *given, thaw_table **table) {
    if (strcmp(given->question, "similar") == 0) {
        return thaw_similar(context, given->view, given->side, &given->request, table);
    }
    return (strcmp(given->question, "recommend") == 0 ? thaw_recommend
            : strcmp(given->question, "ask") == 0
                ? thaw_ask
                : thaw_audience)(context, given->view, &given->request, table);
}

static FUNCTION(lists) {
    static const field fields[] = {VIEW,
                                   {"question", FIELD_TEXT, AT(question), REQUIRED},
                                   {"side", FIELD_SIDE, AT(side)},
                                   {"ids", FIELD_IDS, AT(request.ids)},
                                   {"n", FIELD_COUNT, AT(request.length)},
                                   {"only", FIELD_IDS, AT(request.only)},
                                   {"exclude", FIELD_IDS, AT(request.except)},
                                   {"exclude_events", FIELD_TEXTS, AT(request.exclude_events)},
                                   {"where", FIELD_TEXTS, AT(request.where)},
                                   {"diversity", FIELD_REAL, AT(request.diversity)},
                                   {"explain", FIELD_FLAG, AT(request.explain)},
                                   {0}};
    CALL(self);
    arguments given = {0};
    thaw_table *table = NULL;
    if (unpack(&self, keywords, fields, &given)) {
        RUN(&self, answer, &given, &table);
    }
    return handle_wrap(HANDLE_TABLE, table, NULL);
}

static FUNCTION(predict) {
    static const field fields[] = {VIEW,
                                   {"users", FIELD_IDS, AT(users), REQUIRED},
                                   {"items", FIELD_IDS, AT(items), REQUIRED},
                                   {0}};
    CALL(self);
    arguments given = {0};
    thaw_table *table = NULL;
    if (unpack(&self, keywords, fields, &given)) {
        RUN(&self, thaw_predict, given.view, given.users, given.items, &table);
    }
    return handle_wrap(HANDLE_TABLE, table, NULL);
}

PyMethodDef query_functions[] = {ENTRY(open_view), ENTRY(lists), ENTRY(predict), {0}};
