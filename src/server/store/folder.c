#include "server/store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* A server that was killed while it saved a model left the half of one. */
static void remove_leftovers(const char *folder) {
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        if (fnmatch(".thaw-*.tmp", entry->d_name, 0) == 0) {
            unlinkat(dirfd(listing), entry->d_name, 0);
        }
    }
    if (listing) {
        closedir(listing);
    }
}

bool folder_claim(task *work, const char *folder, int *lock) {
    bool exists = mkdir(folder, 0700) == 0 || errno == EEXIST;
    *lock = exists ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (*lock < 0) {
        return FAIL(work, BROKEN, "%s: %s; --data names another folder", folder, strerror(errno));
    }
    if (flock(*lock, LOCK_EX | LOCK_NB) != 0) {
        return FAIL(work, CONFLICT,
                    "another server is using %s; a second one needs --read-only or its own --data",
                    folder);
    }
    remove_leftovers(folder);
    /* So that the folder itself outlasts a loss of power. */
    int parent = openat(*lock, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
    return true;
}

static model_file name_file(const char *folder, int number, uint64_t origin) {
    model_file file = {number, origin};
    snprintf(file.path, sizeof file.path, "%s/model-%06d-%016" PRIx64 ".thaw", folder, number,
             origin);
    return file;
}

model_file folder_newest(const char *folder, int limit) {
    model_file newest = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        char *rest = NULL;
        bool is_model = fnmatch("model-[0-9]*-????????????????.thaw", entry->d_name, 0) == 0;
        long number = is_model ? strtol(entry->d_name + strlen("model-"), &rest, 10) : 0;
        if (rest && number > newest.number && number < limit) {
            newest = name_file(folder, (int)number, strtoull(rest + 1, NULL, 16));
        }
    }
    if (listing) {
        closedir(listing);
    }
    return newest;
}

bool folder_add(task *work, const char *folder, const thaw_model *model, uint64_t origin,
                model_file *added) {
    *added = name_file(folder, folder_newest(folder, INT_MAX).number + 1, origin);
    thaw_status status = thaw_model_save(&work->context, model, added->path);
    if (status == THAW_FILE_ERROR && means_no_room(errno)) {
        work->failure = DISK_FULL;
    }
    return succeeds(work, status);
}

void folder_prune(const char *folder, int limit) {
    for (model_file old = folder_newest(folder, limit); old.number;
         old = folder_newest(folder, old.number)) {
        unlink(old.path);
    }
}

/* A model file begins with the checksums of all its sections. */
uint64_t stamp_of(const char *path) {
    enum { START = 1 << 20 };
    char *bytes = malloc(START);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = bytes && file >= 0 ? read(file, bytes, START) : -1;
    if (file >= 0) {
        close(file);
    }
    uint64_t stamp = size < 0 ? 0 : XXH3_64bits(bytes, (size_t)size);
    free(bytes);
    return stamp;
}
