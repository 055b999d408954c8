#include "handles.h"

static const char names[][16] = {"thaw_data",       "thaw_model",  "thaw_view", "thaw_table",
                                 "thaw_evaluation", "thaw_tuning", "thaw_table"};

static void free_handle(handle_kind kind, void *handle) {
    switch (kind) {
    case HANDLE_DATA:
        thaw_data_free(handle);
        break;
    case HANDLE_MODEL:
        thaw_model_free(handle);
        break;
    case HANDLE_VIEW:
        thaw_view_free(handle);
        break;
    case HANDLE_TABLE:
        thaw_table_free(handle);
        break;
    case HANDLE_EVALUATION:
        thaw_evaluation_free(handle);
        break;
    case HANDLE_TUNING:
        thaw_tuning_free(handle);
        break;
    case HANDLE_TRIALS:
        break;
    }
}

/* The name's address tells the kind. */
static void destroy(PyObject *capsule) {
    const char *name = PyCapsule_GetName(capsule);
    handle_kind kind = HANDLE_DATA;
    while (names[kind] != name) {
        kind++;
    }
    free_handle(kind, PyCapsule_GetPointer(capsule, name));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

PyObject *handle_wrap(handle_kind kind, void *handle, PyObject *owner) {
    PyObject *capsule = PyErr_Occurred() ? NULL : PyCapsule_New(handle, names[kind], destroy);
    if (!capsule) {
        free_handle(kind, handle);
        return NULL;
    }
    PyCapsule_SetContext(capsule, Py_XNewRef(owner));
    return capsule;
}

void *handle_unwrap(handle_kind kind, PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, names[kind]);
}

void handle_disown(PyObject *capsule) {
    PyCapsule_SetDestructor(capsule, NULL);
    PyCapsule_SetName(capsule, "spent");
}
