#include "values.h"

#include <math.h>

bool refuse_type(const char *name, const char *wanted, PyObject *value) {
    PyErr_Clear();
    PyObject *type = PyType_GetName(Py_TYPE(value));
    if (type) {
        PyErr_Format(PyExc_TypeError, "%s must be %s, not %U", name, wanted, type);
        Py_DECREF(type);
    }
    return false;
}

bool take_text(const char *name, PyObject *value, const char **text) {
    Py_ssize_t size = 0;
    if (!PyUnicode_Check(value)) {
        return refuse_type(name, "a str", value);
    }
    *text = PyUnicode_AsUTF8AndSize(value, &size);
    if (*text && strlen(*text) != (size_t)size) {
        PyErr_Format(PyExc_ValueError, "%s holds a NUL character", name);
        return false;
    }
    return *text != NULL;
}

/* The usual types are written here, so that Python is not called for each row. */
static PyObject *text_by(const char *fallback, PyObject *value) {
    if (PyLong_CheckExact(value)) {
        return PyObject_Str(value);
    }
    PyObject *module = PyImport_ImportModule("thawrec._text");
    PyObject *text = module ? PyObject_CallMethod(module, fallback, "(O)", value) : NULL;
    Py_XDECREF(module);
    return text;
}

static bool take_as(call *self, const char *fallback, const char *name, PyObject *value,
                    const char **text) {
    PyObject *written = PyUnicode_Check(value) ? value : call_keep(self, text_by(fallback, value));
    return written && take_text(name, written, text);
}

bool take_id(call *self, const char *name, PyObject *value, const char **text) {
    return take_as(self, "id_text", name, value, text);
}

PyObject *take_tuple(call *self, PyObject *iterable) {
    return call_keep(self, PySequence_Tuple(iterable));
}

static bool take_table_column(call *self, PyObject *pair, thaw_strings *ids) {
    PyObject *capsule = NULL;
    int column = 0;
    const thaw_table *table = PyArg_ParseTuple(pair, "Oi", &capsule, &column)
                                  ? handle_unwrap(HANDLE_TABLE, capsule)
                                  : NULL;
    const char **cells = table ? call_allocate(self, thaw_table_rows(table), sizeof *cells) : NULL;
    if (cells) {
        thaw_table_texts(table, column, cells);
        *ids = (thaw_strings){cells, thaw_table_rows(table)};
    }
    return cells != NULL;
}

enum { INTEGER_ROOM = sizeof "-9223372036854775808" };

/* Writes at the end of the room, several times faster than str() or snprintf. */
static const char *write_integer(int64_t number, char room[INTEGER_ROOM]) {
    char *text = room + INTEGER_ROOM - 1;
    *text = '\0';
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--text = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0) {
        *--text = '-';
    }
    return text;
}

/* Equal ids mostly share one text, which the library then reads only once. */
static bool take_integer_ids(call *self, PyObject *value, thaw_strings *ids) {
    enum { REMEMBERED = 4096 };
    buffer taken = {0};
    int64_t count = take_buffer(self, value, &taken) ? taken.size / (int64_t)sizeof(int64_t) : -1;
    const char **texts = count >= 0 ? call_allocate(self, count, sizeof *texts) : NULL;
    char *room = texts ? call_allocate(self, count, INTEGER_ROOM) : NULL;
    const int64_t *numbers = taken.bytes;
    int64_t latest[REMEMBERED] = {0};
    for (int64_t at = 0, written = 0; room && at < count; at++) {
        int64_t *same = &latest[(uint64_t)numbers[at] % REMEMBERED];
        bool is_repeat = at > 0 && numbers[*same] == numbers[at];
        texts[at] =
            is_repeat ? texts[*same] : write_integer(numbers[at], room + written++ * INTEGER_ROOM);
        *same = at;
    }
    *ids = (thaw_strings){texts, count};
    return room != NULL;
}

bool take_ids(call *self, const char *name, PyObject *value, thaw_strings *ids) {
    if (PyTuple_Check(value)) {
        return take_table_column(self, value, ids);
    }
    if (PyMemoryView_Check(value)) {
        return take_integer_ids(self, value, ids);
    }
    PyObject *all = take_tuple(self, value);
    const char **texts = all ? call_allocate(self, PyTuple_Size(all), sizeof *texts) : NULL;
    char *room = texts ? call_allocate(self, PyTuple_Size(all), INTEGER_ROOM) : NULL;
    *ids = (thaw_strings){texts, room ? PyTuple_Size(all) : 0};
    for (int64_t at = 0; room && at < ids->count; at++) {
        PyObject *id = PyTuple_GetItem(all, at);
        int overflow = !PyLong_CheckExact(id);
        int64_t number = overflow ? 0 : PyLong_AsLongLongAndOverflow(id, &overflow);
        texts[at] = overflow ? NULL : write_integer(number, room + at * INTEGER_ROOM);
        if (!texts[at] && !take_id(self, name, id, &texts[at])) {
            return false;
        }
    }
    return room != NULL;
}

bool take_buffer(call *self, PyObject *value, buffer *taken) {
    Py_buffer view;
    PyObject *held = call_keep(self, PyMemoryView_FromObject(value));
    if (!held || PyObject_GetBuffer(held, &view, PyBUF_SIMPLE) != 0) {
        return false;
    }
    *taken = (buffer){view.buf, view.len};
    PyBuffer_Release(&view);
    return true;
}

static bool take_cells(call *self, PyObject *value, buffer *taken) {
    PyObject *all = take_tuple(self, value);
    Py_ssize_t count = all ? PyTuple_Size(all) : 0;
    const char **texts = all ? call_allocate(self, count, sizeof *texts) : NULL;
    for (Py_ssize_t at = 0; at < count && texts; at++) {
        PyObject *cell = PyTuple_GetItem(all, at);
        texts[at] = NULL;
        if (cell != Py_None && !(PyFloat_CheckExact(cell) && isnan(PyFloat_AsDouble(cell))) &&
            !take_as(self, "cell_text", "a cell", cell, &texts[at])) {
            return false;
        }
    }
    *taken = (buffer){texts, count * (int64_t)sizeof *texts};
    return texts != NULL;
}

static bool take_column(call *self, PyObject *value, int64_t rows, thaw_column *column) {
    int storage = 0;
    PyObject *cells = NULL;
    buffer taken = {0};
    if (!PyArg_ParseTuple(value, "ziO", &column->name, &storage, &cells) ||
        !(storage == THAW_STRINGS ? take_cells : take_buffer)(self, cells, &taken)) {
        return false;
    }
    int64_t size = storage == THAW_STRINGS                            ? (int64_t)sizeof(char *)
                   : storage == THAW_INT32S || storage == THAW_FLOATS ? 4
                                                                      : 8;
    if (taken.size != rows * size) {
        PyErr_SetString(PyExc_ValueError, "the columns differ in length");
        return false;
    }
    column->storage = (thaw_storage)storage;
    column->cells = taken.bytes;
    return true;
}

bool take_frame(call *self, PyObject *value, const thaw_frame **frame) {
    thaw_frame *made = call_allocate(self, 1, sizeof *made);
    *frame = made;
    if (made && PyCapsule_CheckExact(value)) {
        *made = (thaw_frame){.stream = PyCapsule_GetPointer(value, "arrow_array_stream")};
        return made->stream != NULL;
    }
    long long rows = 0;
    PyObject *given = NULL;
    given = made && PyArg_ParseTuple(value, "LO", &rows, &given) ? take_tuple(self, given) : NULL;
    thaw_column *columns = given ? call_allocate(self, PyTuple_Size(given), sizeof *columns) : NULL;
    if (!columns) {
        return false;
    }
    *made = (thaw_frame){columns, (int)PyTuple_Size(given), rows};
    for (int at = 0; at < made->count; at++) {
        if (!take_column(self, PyTuple_GetItem(given, at), rows, &columns[at])) {
            return false;
        }
    }
    return true;
}
