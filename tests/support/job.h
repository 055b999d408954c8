/* A small job for each kind of model, for the fuzzers and for the test of failed allocations. */
#pragma once

#include "data/log.h"
#include "model/kind.h"

/* Makes ratings with times, or else events of several kinds, and attributes of every type. */
THAW_CHECKED thaw_status job_data(thaw_context *context, bool is_rated, thaw_data **data);

/* Settings that make the kind quick to train. They last until the next call. */
thaw_strings job_settings(const model_kind *kind);

enum { JOB_QUERIES = 9 };

/* Opens a view with a new user and a new item in it. */
THAW_CHECKED thaw_status job_view(thaw_context *context, const thaw_model *model, thaw_view **view);

/* Asks one of the JOB_QUERIES questions, and reads every cell of the answer. */
THAW_CHECKED thaw_status job_query(thaw_context *context, const thaw_model *model,
                                   const thaw_view *view, int query);
