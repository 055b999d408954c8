#include "fields.h"

#include "values.h"

#include <math.h>

static const char *const sides[] = {[THAW_USERS] = "users", [THAW_ITEMS] = "items"};
static const char *const devices[] = {[THAW_ON_CPU] = "cpu", [THAW_ON_CUDA] = "cuda"};

static bool refuse_value(const char *name, const char *wanted, PyObject *value) {
    PyErr_Clear();
    PyErr_Format(PyExc_ValueError, "%s must be %s, not %R", name, wanted, value);
    return false;
}

/* Anything larger than the library's 32-bit counts means the same: no limit. */
static bool take_integer(const char *name, PyObject *value, int least, int64_t *number) {
    int overflow = 0;
    long long taken = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (PyErr_Occurred() || PyBool_Check(value)) {
        return refuse_type(name, "an int", value);
    }
    *number = overflow > 0 || taken > INT32_MAX ? INT32_MAX : taken;
    return *number >= least || refuse_value(name, least ? "at least 1" : "at least 0", value);
}

static bool take_seed(call *self, const char *name, PyObject *value, uint64_t *seed) {
    PyObject *whole = call_keep(self, PyNumber_Index(value));
    if (!whole) {
        return refuse_type(name, "an int", value);
    }
    *seed = PyLong_AsUnsignedLongLong(whole);
    return !PyErr_Occurred() || refuse_value(name, "from 0 to 2**64 - 1", value);
}

static bool take_real(const char *name, PyObject *value, bool is_positive, double *number) {
    *number = PyFloat_AsDouble(value);
    if (PyErr_Occurred()) {
        return refuse_type(name, "a number", value);
    }
    return (isfinite(*number) && (*number > 0 || !is_positive)) ||
           refuse_value(name, is_positive ? "a number above 0" : "a finite number", value);
}

/* Sets the place of the value among two words. */
static bool take_either(const char *name, PyObject *value, const char *const words[2], int *place) {
    const char *text = NULL;
    if (!take_text(name, value, &text)) {
        return false;
    }
    *place = strcmp(text, words[0]) != 0;
    if (strcmp(text, words[*place]) != 0) {
        PyErr_Format(PyExc_ValueError, "%s must be '%s' or '%s', not %R", name, words[0], words[1],
                     value);
    }
    return !PyErr_Occurred();
}

static bool take_path(call *self, PyObject *value, const char **path) {
    PyObject *bytes = NULL;
    if (!PyUnicode_FSConverter(value, &bytes) || !call_keep(self, bytes)) {
        return false;
    }
    *path = PyBytes_AsString(bytes);
    return true;
}

/* A str, or anything that cannot be iterated, stands for a tuple of one. */
static PyObject *one_or_many(call *self, PyObject *value) {
    bool is_many = !PyUnicode_Check(value) && PyType_GetSlot(Py_TYPE(value), Py_tp_iter);
    return is_many ? take_tuple(self, value) : call_keep(self, PyTuple_Pack(1, value));
}

static bool take_texts(call *self, const char *name, PyObject *value, thaw_strings *list) {
    if (PyDict_Check(value)) { /* only its keys would be read */
        return refuse_type(name, "a str or a list of them", value);
    }
    PyObject *all = one_or_many(self, value);
    const char **texts = all ? call_allocate(self, PyTuple_Size(all), sizeof *texts) : NULL;
    *list = (thaw_strings){texts, texts ? PyTuple_Size(all) : 0};
    for (int64_t at = 0; texts && at < list->count; at++) {
        if (!take_text(name, PyTuple_GetItem(all, at), &texts[at])) {
            return false;
        }
    }
    return texts != NULL;
}

static bool take_integers(call *self, const char *name, PyObject *value, thaw_integers *list) {
    PyObject *all = one_or_many(self, value);
    int64_t *numbers = all ? call_allocate(self, PyTuple_Size(all), sizeof *numbers) : NULL;
    *list = (thaw_integers){numbers, numbers ? PyTuple_Size(all) : 0};
    for (int64_t at = 0; numbers && at < list->count; at++) {
        if (!take_integer(name, PyTuple_GetItem(all, at), 0, &numbers[at])) {
            return false;
        }
    }
    return numbers != NULL;
}

static bool take_field(call *self, const field *wanted, PyObject *value, void *place) {
    const char *name = wanted->name;
    switch (wanted->type) {
    case FIELD_HANDLE:
        *(void **)place = handle_unwrap(wanted->handle, value);
        return !PyErr_Occurred();
    case FIELD_OBJECT:
        *(PyObject **)place = value;
        return true;
    case FIELD_FLAG:
        *(bool *)place = PyObject_IsTrue(value) > 0;
        return !PyErr_Occurred();
    case FIELD_SIDE:
        return take_either(name, value, sides, place);
    case FIELD_SEED:
        return take_seed(self, name, value, place);
    case FIELD_COUNT:
        return take_integer(name, value, 1, place);
    case FIELD_POSITIVE:
    case FIELD_REAL:
        return take_real(name, value, wanted->type == FIELD_POSITIVE, place);
    case FIELD_TEXT:
        return take_text(name, value, place);
    case FIELD_PATH:
        return take_path(self, value, place);
    case FIELD_ID:
        return take_id(self, name, value, place);
    case FIELD_TEXTS:
        return take_texts(self, name, value, place);
    case FIELD_IDS:
        return take_ids(self, name, value, place);
    case FIELD_INTEGERS:
        return take_integers(self, name, value, place);
    case FIELD_BUFFER:
        return take_buffer(self, value, place);
    case FIELD_FRAME:
        return take_frame(self, value, place);
    }
    return false;
}

static bool take_common(call *self, const char *name, PyObject *value) {
    if (strcmp(name, "progress") == 0) {
        self->progress = value;
        return value == Py_None || PyBool_Check(value) || PyCallable_Check(value) ||
               refuse_type(name, "a bool or a function", value);
    }
    if (strcmp(name, "threads") == 0) {
        int64_t threads = 0;
        bool is_taken = value == Py_None || take_integer(name, value, 0, &threads);
        self->context.threads = (int)threads;
        return is_taken;
    }
    if (strcmp(name, "device") == 0) {
        return value == Py_None || take_either(name, value, devices, (int *)&self->context.device);
    }
    PyErr_Format(PyExc_TypeError, "got an unexpected keyword argument '%s'", name);
    return false;
}

bool unpack(call *self, PyObject *keywords, const field *fields, void *target) {
    PyObject *key = NULL;
    PyObject *value = NULL;
    uint64_t taken = 0;
    for (Py_ssize_t next = 0; keywords && PyDict_Next(keywords, &next, &key, &value);) {
        const char *name = NULL;
        if (!take_text("a keyword", key, &name)) {
            return false;
        }
        const field *found = fields;
        while (found->name && strcmp(found->name, name) != 0) {
            found++;
        }
        if (found->name && value == Py_None) {
            continue;
        }
        if (found->name ? !take_field(self, found, value, (char *)target + found->offset)
                        : !take_common(self, name, value)) {
            return false;
        }
        taken |= (uint64_t)1 << (found - fields);
    }
    for (int at = 0; fields[at].name; at++) {
        if (fields[at].is_required && !(taken >> at & 1)) {
            PyErr_Format(PyExc_TypeError, "%s must be given", fields[at].name);
            return false;
        }
    }
    return true;
}
