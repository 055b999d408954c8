#include "kernel/kernels.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

extern const kernels kernels_baseline;

#ifdef __x86_64__
extern const kernels kernels_avx2;
extern const kernels kernels_avx512;

static const kernels *usable_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &kernels_avx2 : NULL;
}

static const kernels *usable_avx512(void) {
    bool is_usable = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                     __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    return is_usable ? &kernels_avx512 : NULL;
}
#else
#define usable_avx2() NULL
#define usable_avx512() NULL
#endif

thaw_status kernels_choose(thaw_context *context, const kernels **chosen) {
    const struct {
        const char *name;
        const kernels *table; /* NULL where this CPU cannot run it */
    } builds[] = {
        {"avx512", usable_avx512()}, {"avx2", usable_avx2()}, {"baseline", &kernels_baseline}};
    const char *forced = getenv("THAW_CPU"); // NOLINT(concurrency-mt-unsafe)
    for (int at = 0; at < COUNT_OF(builds); at++) {
        *chosen = builds[at].table;
        if (forced && *forced ? strcmp(forced, builds[at].name) != 0 : !*chosen) {
            continue;
        }
        if (!*chosen) {
            return FAIL(context, THAW_BAD_ARGUMENT,
                        "THAW_CPU is %s, which this CPU cannot run; unset it", forced);
        }
        return THAW_OK;
    }
    return FAIL(context, THAW_BAD_ARGUMENT, "THAW_CPU is '%s'; use baseline, avx2 or avx512",
                forced);
}
