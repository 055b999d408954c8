/* Evaluating and tuning. Without data, both only check their options. */
#include "module.h"

typedef struct arguments {
    const thaw_data *data;
    thaw_evaluate_options evaluate;
    thaw_tune_options tune;
    const thaw_evaluation *evaluation;
    const char *name;
    const char *title;
    const char *path;
} arguments;

#define AT(member) offsetof(arguments, member)
#define IN_PROTOCOL(at, member) ((at) + offsetof(thaw_protocol, member))

/* clang-format off */
#define EVALUATION {"evaluation", FIELD_HANDLE, AT(evaluation), REQUIRED, HANDLE_EVALUATION}
#define PROTOCOL(at)                                                                               \
    {"data", FIELD_HANDLE, AT(data), .handle = HANDLE_DATA},                                       \
    {"test", FIELD_HANDLE, IN_PROTOCOL(at, test), .handle = HANDLE_DATA},                          \
    {"split", FIELD_TEXT, IN_PROTOCOL(at, split)},                                                 \
    {"folds", FIELD_COUNT, IN_PROTOCOL(at, folds)},                                                \
    {"share", FIELD_POSITIVE, IN_PROTOCOL(at, share)},                                             \
    {"given", FIELD_INTEGERS, IN_PROTOCOL(at, given)},                                             \
    {"all_but", FIELD_COUNT, IN_PROTOCOL(at, all_but)},                                            \
    {"new_users", FIELD_TEXT, IN_PROTOCOL(at, new_users)},                                         \
    {"new_items", FIELD_TEXT, IN_PROTOCOL(at, new_items)},                                         \
    {"liked", FIELD_TEXT, IN_PROTOCOL(at, liked)},                                                 \
    {"every_user", FIELD_FLAG, IN_PROTOCOL(at, every_user)},                                       \
    DATA_FIELDS(IN_PROTOCOL(at, data))
/* clang-format on */

static PyObject *python_list(thaw_strings texts) {
    PyObject *list = PyList_New(texts.count);
    for (int64_t at = 0; list && at < texts.count; at++) {
        PyObject *text = python_text(texts.at[at]);
        if (!text || PyList_SetItem(list, at, text) != 0) {
            Py_CLEAR(list);
        }
    }
    return list;
}

static FUNCTION(evaluate) {
    static const field fields[] = {PROTOCOL(AT(evaluate.protocol)),
                                   {"task", FIELD_TEXT, AT(evaluate.protocol.task)},
                                   {"n", FIELD_INTEGERS, AT(evaluate.protocol.lengths)},
                                   {"models", FIELD_TEXTS, AT(evaluate.models)},
                                   {"no_baselines", FIELD_FLAG, AT(evaluate.no_baselines)},
                                   {0}};
    CALL(self);
    arguments given = {0};
    thaw_evaluation *made = NULL;
    if (!unpack(&self, keywords, fields, &given)) {
        return NULL;
    }
    if (!given.data) {
        return RUN(&self, thaw_evaluate_check, &given.evaluate) ? Py_NewRef(Py_None) : NULL;
    }
    RUN(&self, thaw_evaluate, given.data, &given.evaluate, &made);
    PyObject *handle = handle_wrap(HANDLE_EVALUATION, made, NULL);
    return handle ? Py_BuildValue("NN", handle, python_list(thaw_evaluation_verdict(made))) : NULL;
}

/* Without a name, the report. */
static FUNCTION(evaluation_table) {
    static const field fields[] = {
        EVALUATION, {"name", FIELD_TEXT, AT(name)}, {"title", FIELD_TEXT, AT(title)}, {0}};
    CALL(self);
    arguments given = {0};
    thaw_table *table = NULL;
    if (unpack(&self, keywords, fields, &given)) {
        RUN(&self, (given.name ? thaw_evaluation_table : thaw_report_text), given.evaluation,
            given.name ? given.name : given.title, &table);
    }
    return handle_wrap(HANDLE_TABLE, table, NULL);
}

static FUNCTION(save_report) {
    static const field fields[] = {EVALUATION,
                                   {"title", FIELD_TEXT, AT(title)},
                                   {"path", FIELD_PATH, AT(path), REQUIRED},
                                   {0}};
    CALL(self);
    arguments given = {0};
    return unpack(&self, keywords, fields, &given) &&
                   RUN(&self, thaw_report_save, given.evaluation, given.title, given.path)
               ? Py_NewRef(Py_None)
               : NULL;
}

static FUNCTION(tune) {
    static const field fields[] = {PROTOCOL(AT(tune.protocol)),
                                   {"model", FIELD_TEXT, AT(tune.model)},
                                   {"settings", FIELD_TEXTS, AT(tune.settings)},
                                   {"metric", FIELD_TEXT, AT(tune.metric)},
                                   {"scenario", FIELD_TEXT, AT(tune.scenario)},
                                   {"budget", FIELD_POSITIVE, AT(tune.seconds)},
                                   {"trials", FIELD_COUNT, AT(tune.trials)},
                                   {"nested", FIELD_COUNT, AT(tune.nested)},
                                   {0}};
    CALL(self);
    arguments given = {0};
    thaw_tuning *made = NULL;
    if (!unpack(&self, keywords, fields, &given)) {
        return NULL;
    }
    if (!given.data) {
        return RUN(&self, thaw_tune_check, &given.tune) ? Py_NewRef(Py_None) : NULL;
    }
    RUN(&self, thaw_tune, given.data, &given.tune, &made);
    PyObject *handle = call_keep(&self, handle_wrap(HANDLE_TUNING, made, NULL));
    if (!handle) {
        return NULL;
    }
    return Py_BuildValue("NNN", python_list(thaw_tuning_settings(made)),
                         python_list(thaw_tuning_verdict(made)),
                         handle_wrap(HANDLE_TRIALS, (void *)thaw_tuning_trials(made), handle));
}

PyMethodDef study_functions[] = {
    ENTRY(evaluate), ENTRY(evaluation_table), ENTRY(save_report), ENTRY(tune), {0}};
