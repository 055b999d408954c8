#include "handles.h"

#include <string.h>

/* The tag is a raw vector of this mark and the kind, so no other package's pointer passes. */
static const char mark[] = "thawrec";

static Rbyte *kind_of(SEXP handle) {
    return RAW(R_ExternalPtrTag(handle)) + sizeof mark;
}

bool is_handle(SEXP value) {
    SEXP tag = TYPEOF(value) == EXTPTRSXP ? R_ExternalPtrTag(value) : R_NilValue;
    return TYPEOF(tag) == RAWSXP && XLENGTH(tag) == sizeof mark + 1 &&
           memcmp(RAW(tag), mark, sizeof mark) == 0;
}

static void finalize(SEXP handle) {
    void *content = R_ExternalPtrAddr(handle);
    R_ClearExternalPtr(handle);
    switch ((handle_kind)*kind_of(handle)) {
    case DATA:
        thaw_data_free(content);
        break;
    case MODEL:
        thaw_model_free(content);
        break;
    case VIEW:
        thaw_view_free(content);
        break;
    case TABLE:
        thaw_table_free(content);
        break;
    case EVALUATION:
        thaw_evaluation_free(content);
        break;
    case TUNING:
        thaw_tuning_free(content);
        break;
    }
}

void handle_watch(SEXP handle) {
    R_RegisterCFinalizer(handle, finalize);
}

SEXP handle_new(void) {
    SEXP tag = PROTECT(Rf_allocVector(RAWSXP, sizeof mark + 1));
    memcpy(RAW(tag), mark, sizeof mark);
    SEXP handle = PROTECT(R_MakeExternalPtr(NULL, tag, R_NilValue));
    handle_fill(handle, DATA, NULL);
    handle_watch(handle);
    UNPROTECT(2);
    return handle;
}

void handle_fill(SEXP handle, handle_kind kind, void *content) {
    *kind_of(handle) = (Rbyte)kind;
    R_SetExternalPtrAddr(handle, content);
}

void *handle_content(SEXP handle, handle_kind kind) {
    return is_handle(handle) && *kind_of(handle) == kind ? R_ExternalPtrAddr(handle) : NULL;
}

SEXP handle_release(SEXP handle) {
    if (is_handle(handle)) {
        finalize(handle);
    }
    return R_NilValue;
}
