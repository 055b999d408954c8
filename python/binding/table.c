/* Reading the library's tables, and those that list what it offers. */
#include "module.h"

#include <math.h>

typedef struct arguments {
    const thaw_table *table;
    const char *name;
    const char *model;
    const char *path;
    bool integers;
    bool json;
    int64_t rows;
} arguments;

#define AT(member) offsetof(arguments, member)

/* clang-format off */
#define TABLE {"table", FIELD_HANDLE, AT(table), REQUIRED, HANDLE_TABLE}
#define NAME {"name", FIELD_TEXT, AT(name), REQUIRED}
/* clang-format on */

static FUNCTION(table_shape) {
    static const field fields[] = {TABLE, {0}};
    CALL(self);
    arguments given = {0};
    PyObject *types =
        unpack(&self, keywords, fields, &given) ? call_keep(&self, PyDict_New()) : NULL;
    for (int at = 0; types && at < thaw_table_columns(given.table); at++) {
        PyObject *type = call_keep(&self, PyLong_FromLong(thaw_table_type(given.table, at)));
        if (!type || PyDict_SetItemString(types, thaw_table_name(given.table, at), type) != 0) {
            return NULL;
        }
    }
    return types ? Py_BuildValue("LO", thaw_table_rows(given.table), types) : NULL;
}

/* Whether an int is written just so; 007 stays text, since 7 is another id. */
static bool is_integer(const char *text, size_t most_digits) {
    const char *digits = text + (*text == '-');
    size_t count = strspn(digits, "0123456789");
    return count > 0 && count <= most_digits && !digits[count] && !(*digits == '0' && text[1]);
}

static PyObject *integer_or_text(const char *text) {
    return is_integer(text, 64) ? PyLong_FromString(text, NULL, 10) : python_text(text);
}

static PyObject *make_cell(const arguments *given, int64_t row, int column) {
    const char *text = thaw_table_text(given->table, row, column);
    if (text) {
        return given->integers ? integer_or_text(text) : python_text(text);
    }
    double number = thaw_table_number(given->table, row, column);
    if (thaw_table_type(given->table, column) == THAW_REAL) {
        return PyFloat_FromDouble(number);
    }
    return isfinite(number) ? PyLong_FromDouble(number) : Py_NewRef(Py_None);
}

/* The column's first `rows` cells, or all. Text that repeats the cell above shares its object. */
static FUNCTION(table_column) {
    static const field fields[] = {
        TABLE, NAME, {"integers", FIELD_FLAG, AT(integers)}, {"rows", FIELD_COUNT, AT(rows)}, {0}};
    CALL(self);
    arguments given = {.rows = INT64_MAX};
    if (!unpack(&self, keywords, fields, &given)) {
        return NULL;
    }
    int column = thaw_table_find(given.table, given.name);
    if (column < 0) {
        return PyErr_Format(PyExc_KeyError, "%s", given.name);
    }
    int64_t rows = Py_MIN(given.rows, thaw_table_rows(given.table));
    PyObject *cells = PyList_New(rows);
    PyObject *cell = NULL;
    const char *above = NULL;
    for (int64_t row = 0; cells && row < rows; row++) {
        const char *text = thaw_table_text(given.table, row, column);
        cell = text && text == above ? Py_NewRef(cell) : make_cell(&given, row, column);
        above = text;
        if (!cell || PyList_SetItem(cells, row, cell) != 0) {
            Py_CLEAR(cells);
        }
    }
    return cells;
}

static bool copy_integers(const thaw_table *table, int column, int64_t *cells) {
    enum { SAFE_DIGITS = 18 };
    for (int64_t row = 0; row < thaw_table_rows(table); row++) {
        const char *text = thaw_table_text(table, row, column);
        if (!text || !is_integer(text, SAFE_DIGITS)) {
            return false;
        }
        int64_t size = 0; /* read here, since strtoll takes several times as long */
        for (const char *digit = text + (*text == '-'); *digit; digit++) {
            size = 10 * size + (*digit - '0');
        }
        cells[row] = *text == '-' ? -size : size;
    }
    return true;
}

/* A real column as the bytes of doubles or, with `integers`, one of ids as those of int64s. None
 * if the cells are not all such. */
static FUNCTION(table_numbers) {
    static const field fields[] = {TABLE, NAME, {"integers", FIELD_FLAG, AT(integers)}, {0}};
    CALL(self);
    arguments given = {0};
    if (!unpack(&self, keywords, fields, &given)) {
        return NULL;
    }
    int column = thaw_table_find(given.table, given.name);
    if (!given.integers && thaw_table_type(given.table, column) != THAW_REAL) {
        return Py_NewRef(Py_None);
    }
    PyObject *bytes =
        call_keep(&self, PyByteArray_FromStringAndSize(NULL, 8 * thaw_table_rows(given.table)));
    if (!bytes) {
        return NULL;
    }
    void *cells = PyByteArray_AsString(bytes);
    if (given.integers) {
        return Py_NewRef(copy_integers(given.table, column, cells) ? bytes : Py_None);
    }
    thaw_table_numbers(given.table, column, cells);
    return Py_NewRef(bytes);
}

static FUNCTION(save_table) {
    static const field fields[] = {
        TABLE, {"path", FIELD_PATH, AT(path), REQUIRED}, {"json", FIELD_FLAG, AT(json)}, {0}};
    CALL(self);
    arguments given = {0};
    return unpack(&self, keywords, fields, &given) &&
                   RUN(&self, thaw_table_save, given.table, given.json ? THAW_JSON : THAW_CSV,
                       given.path)
               ? Py_NewRef(Py_None)
               : NULL;
}

static thaw_status make_listing(thaw_context *context, const arguments *given, thaw_table **table) {
    return strcmp(given->name, "models") == 0     ? thaw_list_models(context, table)
           : strcmp(given->name, "measures") == 0 ? thaw_list_measures(context, table)
           : strcmp(given->name, "splits") == 0   ? thaw_list_splits(context, table)
                                                  : thaw_list_options(context, given->model, table);
}

static FUNCTION(listing) {
    static const field fields[] = {NAME, {"model", FIELD_TEXT, AT(model)}, {0}};
    CALL(self);
    arguments given = {0};
    thaw_table *table = NULL;
    if (unpack(&self, keywords, fields, &given)) {
        RUN(&self, make_listing, &given, &table);
    }
    return handle_wrap(HANDLE_TABLE, table, NULL);
}

PyMethodDef table_functions[] = {ENTRY(table_shape), ENTRY(table_column), ENTRY(table_numbers),
                                 ENTRY(save_table),  ENTRY(listing),      {0}};
