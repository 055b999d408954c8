#include "support/builds.h"

#include "base/numbers.h"
#include "support/check.h"

#include <stdlib.h>

extern const kernels kernels_wide;

int list_builds(const kernels *builds[MOST_BUILDS]) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    int count = 0;
    builds[count++] = &kernels_wide;
    for (int at = 0; at < COUNT_OF(names); at++) {
        setenv("THAW_CPU", names[at], 1);
        count += kernels_choose(test_context, &builds[count]) == THAW_OK;
    }
    unsetenv("THAW_CPU");
    assert_true(count >= 2);
    return count;
}
