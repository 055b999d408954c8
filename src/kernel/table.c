#include "kernel/variant.h"

#define KERNEL_ENTRY(name) .name = VARIANT(name),

const kernels VARIANT(kernels) = {.lanes = LANES, KERNELS(KERNEL_ENTRY)};
