#include "cli/files.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

static bool is_same_file(const char *input, const struct stat *output) {
    struct stat facts;
    int failed = is_standard(input) ? fstat(STDIN_FILENO, &facts) : stat(input, &facts);
    return !failed && facts.st_dev == output->st_dev && facts.st_ino == output->st_ino;
}

/* How many inputs are the given file or, if that is NULL, standard input. */
static int count_inputs(const call *this_call, const struct stat *file) {
    int count = 0;
    for (int id = 0; id < OPTION_COUNT; id++) {
        thaw_strings paths = this_call->values[id];
        for (int64_t at = 0; option_specs[id].kind == VALUE_INPUT && at < paths.count; at++) {
            count += file ? is_same_file(paths.at[at], file) : is_standard(paths.at[at]);
        }
    }
    return count;
}

/* The path with its links followed, even to a file that is yet to be made. */
static bool resolve(const char *given, char resolved[PATH_MAX]) {
    char path[PATH_MAX];
    char folder[PATH_MAX];
    snprintf(path, sizeof path, "%s", given);
    while (!realpath(path, resolved)) {
        char link[PATH_MAX] = "";
        const char *slash = strrchr(path, '/');
        size_t name = slash ? (size_t)(slash + 1 - path) : 0;
        memcpy(folder, path, sizeof folder);
        if (errno != ENOENT || !realpath(dirname(folder), resolved)) {
            return false;
        }
        if (readlink(path, link, sizeof link - 1) < 0) {
            size_t used = strlen(resolved);
            snprintf(resolved + used, PATH_MAX - used, "/%s", path + name);
            break;
        }
        size_t kept = link[0] == '/' ? 0 : name;
        snprintf(path + kept, sizeof path - kept, "%s", link);
    }
    return true;
}

/* A file is replaced by a new one beside it, so its folder must be writable too. Sets errno. */
static bool can_write(const char *path) {
    struct stat facts;
    char resolved[PATH_MAX];
    if (stat(path, &facts) != 0) {
        if (errno != ENOENT || path[strlen(path) - 1] == '/') {
            return false;
        }
        snprintf(resolved, sizeof resolved, "%s", path);
    } else if (S_ISDIR(facts.st_mode)) {
        errno = EISDIR;
        return false;
    } else if (access(path, W_OK) != 0) {
        return false;
    } else if (!S_ISREG(facts.st_mode) || !realpath(path, resolved)) {
        return true;
    }
    return access(dirname(resolved), W_OK | X_OK) == 0;
}

/* Whether the option is given and names a file to write. Only results may go to standard output. */
static bool is_output(const call *this_call, option_id id) {
    return given(this_call, id) && option_specs[id].kind == VALUE_OUTPUT &&
           !(id == OPTION_OUTPUT && value_is(this_call, id, "-"));
}

static bool is_same_output(const char *one, const char *other) {
    char resolved[2][PATH_MAX];
    return resolve(one, resolved[0]) && resolve(other, resolved[1]) &&
           strcmp(resolved[0], resolved[1]) == 0;
}

static thaw_status check_output(call *this_call, option_id id) {
    const char *path = value_of(this_call, id);
    struct stat facts;
    if (is_standard(path)) {
        return MISUSE(this_call, "%s needs a file, and cannot be -", option_label(id).text);
    }
    bool exists = stat(path, &facts) == 0;
    bool is_replaced = !exists || S_ISREG(facts.st_mode); /* a pipe or a device is added to */
    for (option_id other = 0; is_replaced && other < id; other++) {
        if (is_output(this_call, other) && is_same_output(value_of(this_call, other), path)) {
            return MISUSE(this_call, "%s and %s name the same file", option_label(other).text,
                          option_label(id).text);
        }
    }
    if (exists && is_replaced && count_inputs(this_call, &facts) > 0) {
        return MISUSE(this_call, "%s is an input, and would be overwritten", path);
    }
    if (!can_write(path)) {
        return STOP(this_call, THAW_FILE_ERROR, "%s: cannot write: %s", path, strerror(errno));
    }
    return THAW_OK;
}

thaw_status check_files(call *this_call) {
    if (count_inputs(this_call, NULL) > 1) {
        return MISUSE(this_call, "only one input can be - (standard input)");
    }
    if (this_call->context.team && count_inputs(this_call, NULL) > 0) {
        return MISUSE(this_call, "several processes cannot share standard input; name a file");
    }
    for (option_id id = 0; id < OPTION_COUNT && is_first_process(this_call); id++) {
        STEP(is_output(this_call, id) ? check_output(this_call, id) : THAW_OK);
    }
    return THAW_OK;
}
