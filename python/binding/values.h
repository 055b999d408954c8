/* Python's ids, columns and buffers as the library takes them. What these give lasts for the call;
 * on failure they set an exception, in which `name` is the argument's. */
#pragma once

#include "fields.h"

/* Sets a TypeError and returns false. */
bool refuse_type(const char *name, const char *wanted, PyObject *value);

bool take_text(const char *name, PyObject *value, const char **text);
bool take_id(call *self, const char *name, PyObject *value, const char **text);
bool take_ids(call *self, const char *name, PyObject *value, thaw_strings *ids);
bool take_buffer(call *self, PyObject *value, buffer *taken);

/* From an Arrow stream's capsule, or (rows, [(heading, thaw_storage, cells), ...]). */
bool take_frame(call *self, PyObject *value, const thaw_frame **frame);

/* An iterable as a tuple, which no other thread can change while the library reads it. */
PyObject *take_tuple(call *self, PyObject *iterable);
