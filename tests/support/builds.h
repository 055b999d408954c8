/* The builds of the kernels, so that a test can try each. */
#pragma once

#include "kernel/kernels.h"

enum { MOST_BUILDS = 4 };

/* Lists those that run here: a test-only one with AVX-512's lane count, then the library's from
 * narrowest to widest. Returns how many. Unsets THAW_CPU. */
int list_builds(const kernels *builds[MOST_BUILDS]);
