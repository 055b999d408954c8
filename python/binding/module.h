/* The functions of thawrec._core, a file at a time. thawrec/_core.pyi has their signatures. */
#pragma once

#include "fields.h"

extern PyMethodDef data_functions[];
extern PyMethodDef model_functions[];
extern PyMethodDef query_functions[];
extern PyMethodDef statistics_functions[];
extern PyMethodDef study_functions[];
extern PyMethodDef table_functions[];

/* An entry of those lists. */
#define ENTRY(name)                                                                                \
    { #name, (PyCFunction)(void (*)(void))(name), METH_VARARGS | METH_KEYWORDS }
