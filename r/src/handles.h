/* The library's handles as external pointers, which the garbage collector frees. */
#pragma once

#include "thaw.h"

#define R_NO_REMAP
#include <Rinternals.h>

typedef enum handle_kind { DATA, MODEL, VIEW, TABLE, EVALUATION, TUNING } handle_kind;

/* An empty one. */
SEXP handle_new(void);

bool is_handle(SEXP value);

/* Has the collector free its content. One that was read from a file needs this again. */
void handle_watch(SEXP handle);

/* Takes over `content`, which may be NULL. Allocates nothing, so it cannot raise an error. */
void handle_fill(SEXP handle, handle_kind kind, void *content);

/* NULL unless it is a handle of that kind and still holds something. */
void *handle_content(SEXP handle, handle_kind kind);

/* Frees the content now, since the collector cannot see how large it is. */
SEXP handle_release(SEXP handle);
