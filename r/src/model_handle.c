#include "model_handle.h"

#include "arguments.h"

#include <R_ext/Altrep.h>

/* Its first member is the model's handle, and its second the bytes once they are made. */
static R_altrep_class_t lazy_bytes;

static int64_t write_bytes(SEXP lazy, void *bytes, int64_t room) {
    thaw_context context = {0};
    int64_t size = 0;
    const thaw_model *model = handle_content(R_altrep_data1(lazy), MODEL);
    if (thaw_model_to_bytes(&context, model, bytes, room, &size) != THAW_OK) {
        Rf_errorcall(R_NilValue, "%s", context.message);
    }
    return size;
}

static R_xlen_t length_of(SEXP lazy) {
    SEXP bytes = R_altrep_data2(lazy);
    return Rf_isNull(bytes) ? write_bytes(lazy, NULL, 0) : XLENGTH(bytes);
}

static void *bytes_of(SEXP lazy, Rboolean is_writable) {
    (void)is_writable;
    if (Rf_isNull(R_altrep_data2(lazy))) {
        SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, length_of(lazy)));
        write_bytes(lazy, RAW(bytes), XLENGTH(bytes));
        R_set_altrep_data2(lazy, bytes);
        UNPROTECT(1);
    }
    return RAW(R_altrep_data2(lazy));
}

void model_handle_register(DllInfo *library) {
    lazy_bytes = R_make_altraw_class("lazy_bytes", "thawrec", library);
    R_set_altrep_Length_method(lazy_bytes, length_of);
    R_set_altvec_Dataptr_method(lazy_bytes, bytes_of);
}

SEXP call_end_model(call *this_call, thaw_status status, thaw_model *model) {
    SEXP handle = PROTECT(call_end_handle(this_call, status, MODEL, model));
    R_SetExternalPtrProtected(handle, R_new_altrep(lazy_bytes, handle, R_NilValue));
    UNPROTECT(1);
    return handle;
}

/* A handle that was read back is empty, and has the bytes as a plain vector. */
static void reload(SEXP handle, SEXP arguments) {
    SEXP saved = TYPEOF(handle) == EXTPTRSXP ? R_ExternalPtrProtected(handle) : R_NilValue;
    if (TYPEOF(saved) != RAWSXP || !is_handle(handle)) {
        Rf_errorcall(R_NilValue, "this is not a model from train() or load_model()");
    }
    call this_call;
    thaw_model *model = NULL;
    const Rbyte *bytes = RAW(saved);
    R_xlen_t size = XLENGTH(saved);
    handle_watch(handle);
    thaw_context *context = call_begin(&this_call, arguments);
    this_call.result = handle;
    thaw_status status = thaw_model_from_bytes(context, bytes, size, &model);
    call_end_model(&this_call, status, model);
}

const thaw_model *model_argument(SEXP arguments) {
    SEXP handle = argument(arguments, "model");
    if (!handle_content(handle, MODEL)) {
        reload(handle, arguments);
    }
    return handle_content(handle, MODEL);
}
