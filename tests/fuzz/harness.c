#include "fuzz/harness.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

const char *as_file(const void *bytes, size_t size) {
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0) {
        descriptor = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    if (ftruncate(descriptor, (off_t)size) != 0 ||
        pwrite(descriptor, bytes, size, 0) != (ssize_t)size) {
        abort();
    }
    return path;
}

void insist(bool condition, const thaw_context *context) {
    if (!condition) {
        fprintf(stderr, "unexpected outcome: %s\n", context->message);
        abort();
    }
}
