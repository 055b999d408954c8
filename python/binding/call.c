#include "call.h"

#include "cli/download.h"
#include "fork.h"

#include <time.h>

/* Taking the GIL may mean waiting for another thread, so it is not done at every report. */
static const double report_every = 0.05;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

PyObject *python_text(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static PyObject *reporter_of(call *self) {
    if (!self->reporter) {
        PyObject *module = PyImport_ImportModule("thawrec._reporter");
        PyObject *progress = self->progress ? self->progress : Py_None;
        self->reporter = module ? PyObject_CallMethod(module, "Reporter", "(O)", progress) : NULL;
        Py_XDECREF(module);
    }
    return self->reporter;
}

/* Takes what a method of the reporter returned. The first exception is the one that counts. */
static void take_outcome(call *self, PyObject *outcome) {
    if (!outcome && !self->raised[0]) {
        PyErr_Fetch(&self->raised[0], &self->raised[1], &self->raised[2]);
    }
    PyErr_Clear();
    Py_XDECREF(outcome);
}

static bool on_progress(void *host, const char *stage, int64_t done, int64_t total) {
    call *self = host;
    if (!self->raised[0] && seconds_now() >= self->next_report) {
        PyEval_RestoreThread(self->thread);
        take_outcome(self, PyErr_CheckSignals() == 0 && reporter_of(self)
                               ? PyObject_CallMethod(self->reporter, "advance", "NLL",
                                                     python_text(stage), done, total)
                               : NULL);
        self->thread = PyEval_SaveThread();
        self->next_report = seconds_now() + report_every;
    }
    return !self->raised[0];
}

static void on_notice(void *host, const char *text) {
    call *self = host;
    PyEval_RestoreThread(self->thread);
    take_outcome(self, reporter_of(self)
                           ? PyObject_CallMethod(self->reporter, "notice", "N", python_text(text))
                           : NULL);
    self->thread = PyEval_SaveThread();
}

void call_leave(call *self) {
    self->context.progress = on_progress;
    self->context.notice = on_notice;
    self->context.fetch = download_file;
    self->context.host = self;
    self->context.threads = may_have_lost_threads() ? 1 : self->context.threads;
    bool is_watched = self->progress && PyCallable_Check(self->progress);
    self->next_report = is_watched ? 0 : seconds_now() + report_every;
    self->thread = PyEval_SaveThread();
}

bool call_return(call *self, thaw_status status) {
    PyEval_RestoreThread(self->thread);
    if (status != THAW_OK && !self->raised[0]) {
        /* Ctrl-C may be why a read failed. */
        take_outcome(self, PyErr_CheckSignals() == 0 && reporter_of(self)
                               ? PyObject_CallMethod(self->reporter, "fail", "iN", (int)status,
                                                     python_text(self->context.message))
                               : NULL);
    }
    if (self->reporter) {
        take_outcome(self, PyObject_CallMethod(self->reporter, "erase", NULL));
    }
    if (!self->raised[0]) {
        return true;
    }
    PyErr_Restore(self->raised[0], self->raised[1], self->raised[2]);
    self->raised[0] = NULL;
    return false;
}

PyObject *call_keep(call *self, PyObject *made) {
    if (made && !self->kept) {
        self->kept = PyList_New(0);
    }
    bool is_kept = made && self->kept && PyList_Append(self->kept, made) == 0;
    Py_XDECREF(made);
    return is_kept ? made : NULL;
}

void *call_allocate(call *self, Py_ssize_t count, size_t size) {
    PyObject *block =
        call_keep(self, PyByteArray_FromStringAndSize(NULL, (count + 1) * (Py_ssize_t)size));
    return block ? PyByteArray_AsString(block) : NULL;
}

void call_close(call *self) {
    Py_XDECREF(self->kept);
    Py_XDECREF(self->reporter);
}
