#include "entries.h"
#include "model_handle.h"

#define LIST_ENTRY(name) {#name, (DL_FUNC)(void (*)(void))r_##name, 1},

static const R_CallMethodDef entries[] = {FOR_EACH_ENTRY(LIST_ENTRY) // and:
                                          {"release", (DL_FUNC)(void (*)(void))handle_release, 1},
                                          {NULL}};

THAW_API void R_init_thawrec(DllInfo *library);

void R_init_thawrec(DllInfo *library) {
    R_registerRoutines(library, NULL, entries, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
    R_forceSymbols(library, TRUE);
    model_handle_register(library);
}
