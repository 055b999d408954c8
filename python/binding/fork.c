#include "fork.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Linux's PF_FORKNOEXEC, and how far after the command's name the flags stand in proc(5)'s stat. */
enum { FORKED_WITHOUT_EXEC = 0x40, FIELDS_TO_FLAGS = 7 };

static bool has_lost_threads;

static bool was_forked(void) {
    char line[512] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    const char *at = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file) {
        fclose(file);
    }
    for (int field = 0; at && field < FIELDS_TO_FLAGS; field++) {
        at = strchr(at + 1, ' ');
    }
    return at && strtoul(at, NULL, 10) & FORKED_WITHOUT_EXEC;
}

static bool came_after_openmp(void) {
    Dl_info unused;
    struct link_map *loaded = NULL;
    dladdr1(&has_lost_threads, &unused, (void **)&loaded, RTLD_DL_LINKMAP);
    while (loaded && !strstr(loaded->l_name, "/libgomp.so")) {
        loaded = loaded->l_prev;
    }
    return loaded != NULL;
}

__attribute__((constructor)) static void look_back(void) {
    has_lost_threads = came_after_openmp() && was_forked();
}

bool may_have_lost_threads(void) {
    return has_lost_threads;
}
