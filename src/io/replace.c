#include "io/replace.h"

#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_ATTEMPTS = 1000 };

typedef struct replacement {
    const char *path; /* as the user gave it */
    file_writer write;
    const void *content;
    char *target;           /* the path with its links followed */
    const struct stat *old; /* NULL where there is no file yet */
    char *temporary;
} replacement;

static thaw_status refused(thaw_context *context, const replacement *job) {
    return FAIL(context, THAW_FILE_ERROR, "%s: cannot write: %s", job->path, strerror(errno));
}

/* The length of a path's folder, with its last slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Whether the path, like the one behind /dev/stdout, stands for a file that is already open. */
static bool names_descriptor(const char *path) {
    return strncmp(path, "/proc/", strlen("/proc/")) == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

/* realpath would not do: a link may point at a file that does not exist yet. */
static thaw_status follow_links(thaw_context *context, arena *memory, replacement *job) {
    TRY(arena_print(context, memory, &job->target, "%s", job->path));
    for (int hop = 0; hop < MOST_LINKS; hop++) {
        char link[PATH_MAX] = "";
        const char *from = job->target;
        if (names_descriptor(from) || readlink(from, link, sizeof link - 1) < 0) {
            return THAW_OK;
        }
        int folder = link[0] == '/' ? 0 : folder_length(from);
        TRY(arena_print(context, memory, &job->target, "%.*s%s", folder, from, link));
    }
    errno = ELOOP;
    return refused(context, job);
}

/* Writes the content and closes the stream, whatever happens. */
static thaw_status fill(thaw_context *context, const replacement *job, FILE *stream, bool sync) {
    thaw_status status = job->write(context, job->content, stream);
    /* Only here is the file's name known, so this message replaces the writer's. */
    if (ferror(stream)) {
        status = refused(context, job);
    }
    if (status == THAW_OK && (fflush(stream) != 0 || (sync && fsync(fileno(stream)) != 0))) {
        status = refused(context, job);
    }
    if (fclose(stream) != 0 && status == THAW_OK) {
        status = refused(context, job);
    }
    return status;
}

/* mkstemp would not do: its files ignore the umask, which cannot be read safely among threads. */
static thaw_status create_temporary(thaw_context *context, arena *memory, replacement *job,
                                    int *descriptor) {
    static atomic_uint serial;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        TRY(arena_print(context, memory, &job->temporary, "%.*s.thaw-%d-%u.tmp",
                        folder_length(job->target), job->target, getpid(), serial++));
        *descriptor =
            open(job->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, job->old ? 0600 : 0666);
        if (*descriptor >= 0) {
            return THAW_OK;
        }
        if (errno != EEXIST) {
            break;
        }
    }
    return refused(context, job);
}

/* Only root may give a file away. If even the group cannot be kept, ours does not get its rights.
 * A file system without permissions refuses all of this, and loses nothing by it. */
static void copy_permissions(int descriptor, const struct stat *old) {
    bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(descriptor, old->st_mode & (same_group ? 0777 : 0707));
}

static thaw_status fill_and_rename(thaw_context *context, const replacement *job, int descriptor) {
    if (job->old) {
        copy_permissions(descriptor, job->old);
    }
    FILE *stream = fdopen(descriptor, "w");
    if (!stream) {
        thaw_status status = refused(context, job);
        close(descriptor);
        return status;
    }
    TRY(fill(context, job, stream, true));
    TRY(report_progress(context, "Saving", 1, 1));
    return rename(job->temporary, job->target) == 0 ? THAW_OK : refused(context, job);
}

/* Makes the rename outlast a crash. The new file is in place by now, so a failure is no error. */
static void sync_folder(const char *path) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

thaw_status replace_file(thaw_context *context, const char *path, file_writer write,
                         const void *content) {
    SCRATCH(memory);
    struct stat old;
    replacement job = {path, write, content, .old = stat(path, &old) == 0 ? &old : NULL};
    TRY(follow_links(context, &memory, &job));
    if (job.old && (!S_ISREG(old.st_mode) || names_descriptor(job.target))) {
        FILE *stream = fopen(path, "ae");
        return stream ? fill(context, &job, stream, false) : refused(context, &job);
    }
    /* A rename would get past the protection of a read-only file. */
    if (job.old && access(path, W_OK) != 0) {
        return refused(context, &job);
    }
    int descriptor = -1;
    TRY(create_temporary(context, &memory, &job, &descriptor));
    thaw_status status = fill_and_rename(context, &job, descriptor);
    if (status == THAW_OK) {
        sync_folder(job.target);
    } else {
        unlink(job.temporary);
    }
    return status;
}
