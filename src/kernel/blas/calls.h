/* What every call of BLAS or LAPACK needs. */
#pragma once

#include "base/parallel.h"

#include <omp.h>

static inline void restore_threads(const int *threads) {
    omp_set_num_threads(*threads);
}

/* OpenBLAS's threads wait for one another at every step, which on a busy machine costs far more
 * than they save on a few milliseconds' work. */
static const double LEAST_THREADED = 1e9;

static inline int swap_threads(const thaw_context *context, double operations) {
    int before = omp_get_max_threads();
    omp_set_num_threads(operations < LEAST_THREADED ? 1 : thread_count(context));
    return before;
}

/* OpenBLAS's OpenMP build takes its thread count from the calling thread's setting. */
#define USE_THREADS_OF(context, operations)                                                        \
    __attribute__((cleanup(restore_threads), unused)) const int threads =                          \
        swap_threads(context, operations)

static inline thaw_status check_lapack(thaw_context *context, int outcome) {
    return outcome == 0 ? THAW_OK
                        : FAIL(context, THAW_BAD_INPUT,
                               "a linear system has no stable solution; try more regularisation");
}
