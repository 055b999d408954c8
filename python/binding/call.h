/* One call from Python into the library: what it borrows, its callbacks, and its failure. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "thaw.h"

#include <string.h>

typedef struct call {
    thaw_context context;
    PyObject *kept;     /* a list of whatever the arguments point into */
    PyObject *progress; /* the caller's `progress`, borrowed; NULL if not given */
    PyObject *reporter; /* made at the first thing to report, so that a quick call pays nothing */
    PyThreadState *thread;
    double next_report;
    PyObject *raised[3]; /* the exception of a callback, held until the library returns */
} call;

void call_close(call *self);

/* Declares a call that lets go of what it holds when its scope ends. */
#define CALL(name) __attribute__((cleanup(call_close))) call name = {0}

/* Runs a library function without the GIL. False, with an exception set, if it fails. */
#define RUN(self, function, ...)                                                                   \
    (call_leave(self), call_return(self, function(&(self)->context, __VA_ARGS__)))

void call_leave(call *self);
bool call_return(call *self, thaw_status status);

/* Takes over a new reference, which may be NULL, for the length of the call, and returns it. */
PyObject *call_keep(call *self, PyObject *made);

/* Memory for the length of the call; NULL, with an exception set, if there is none. */
void *call_allocate(call *self, Py_ssize_t count, size_t size);

/* A str from the library's text. */
PyObject *python_text(const char *text);
