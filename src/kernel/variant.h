/* For the files that are built once for each kind of CPU: their names and their vectors. The
 * build sets KERNEL_VARIANT and VECTOR_BYTES. */
#pragma once

#include "kernel/kernels.h"

#define JOIN_NAMES(name, variant) name##_##variant
#define NAME_IN(name, variant) JOIN_NAMES(name, variant)
#define VARIANT(name) NAME_IN(name, KERNEL_VARIANT)

#define KERNEL_DECLARATION(name) name##_kernel VARIANT(name);
KERNELS(KERNEL_DECLARATION)

enum { LANES = VECTOR_BYTES / 4, DOUBLE_LANES = VECTOR_BYTES / 8 };

/* A pointer to one of these may point into any array of its elements, aligned or not. */
#define VECTOR_OF(type, lanes)                                                                     \
    type __attribute__((vector_size((lanes) * sizeof(type)), aligned(sizeof(type))))

typedef VECTOR_OF(float, LANES) floats;
typedef VECTOR_OF(int32_t, LANES) integers;
typedef VECTOR_OF(double, DOUBLE_LANES) doubles;
