/* A model's handle outlives saveRDS and the like. R saves no pointer's address, but it does save
 * the value that a pointer protects. That is the model's file as a raw vector, whose bytes are
 * made only when R first asks for them. */
#pragma once

#include "call.h"

#include <R_ext/Rdynload.h>

void model_handle_register(DllInfo *library);

/* call_end_handle, for a model. */
SEXP call_end_model(call *this_call, thaw_status status, thaw_model *model);

/* Reads the argument `model`, and first loads it if it has been through a file. */
const thaw_model *model_argument(SEXP arguments);
