#include "module.h"

static int fill_module(PyObject *module) {
    PyMethodDef *lists[] = {data_functions,
                            model_functions,
                            query_functions,
                            statistics_functions,
                            study_functions,
                            table_functions,
                            NULL};
    for (PyMethodDef **list = lists; *list; list++) {
        if (PyModule_AddFunctions(module, *list) != 0) {
            return -1;
        }
    }
    return PyModule_AddStringConstant(module, "version", thaw_version());
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)fill_module}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "thawrec._core", .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
