/* For kernels that keep part of a row in registers. */
#pragma once

#include "base/numbers.h"
#include "kernel/variant.h"

enum { PANEL = 8 }; /* vectors */

/* Calls `function` with a constant first argument: the vectors in `columns`, at most a panel. */
/* clang-format off */
#define WITH_PANEL(columns, function, ...)                                                         \
    switch (divide_up(columns, LANES)) {                                                           \
    case 1: function(1, __VA_ARGS__); break;                                                       \
    case 2: function(2, __VA_ARGS__); break;                                                       \
    case 3: function(3, __VA_ARGS__); break;                                                       \
    case 4: function(4, __VA_ARGS__); break;                                                       \
    case 5: function(5, __VA_ARGS__); break;                                                       \
    case 6: function(6, __VA_ARGS__); break;                                                       \
    case 7: function(7, __VA_ARGS__); break;                                                       \
    default: function(PANEL, __VA_ARGS__);                                                         \
    }
/* clang-format on */
