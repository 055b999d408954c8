#include "cli/transfer.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60 };

_Static_assert(sizeof((transfer *)0)->cause >= CURL_ERROR_SIZE, "libcurl writes the cause");

const char *environment_value(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool has_sha256(const uint8_t *bytes, size_t size, const char *expected) {
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    char text[BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + 1] = "";
    sha256_init(&hash);
    sha256_update(&hash, size, bytes);
    sha256_digest(&hash, sizeof digest, digest);
    base16_encode_update(text, sizeof digest, digest);
    return strcmp(text, expected) == 0;
}

void transfer_aim(transfer *job, const char *variable, const char *usual, const char *file) {
    const char *base = environment_value(variable) ? environment_value(variable) : usual;
    int length = (int)strlen(base) - (base[strlen(base) - 1] == '/');
    snprintf(job->url, sizeof job->url, "%.*s/%s", length, base, file);
}

static size_t receive(const char *bytes, size_t one, size_t count, void *shared) {
    (void)one;
    transfer *job = shared;
    size_t room = job->room - job->size;
    count = count < room ? count : room;
    memcpy(job->bytes + job->size, bytes, count);
    job->size += count;
    return count;
}

static int show_progress(void *shared, curl_off_t total, curl_off_t done, curl_off_t to_send,
                         curl_off_t sent) {
    (void)to_send;
    (void)sent;
    const transfer *job = shared;
    thaw_context *context = job->context;
    return context->progress && !context->progress(context->host, job->stage, done, total);
}

#define FIND(library, name) ((__typeof__(&(name)))dlsym(library, #name))

/* Linking libcurl would make every command load some thirty more libraries as it starts. */
thaw_status transfer_request(transfer *job) {
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    library = library ? library : dlopen("libthaw_curl.so", RTLD_NOW); /* the Python wheel's */
    CURL *curl = library ? FIND(library, curl_easy_init)() : NULL;
    if (!curl) {
        snprintf(job->cause, sizeof job->cause, "libcurl is not installed");
        return THAW_FILE_ERROR;
    }
    __typeof__(&curl_easy_setopt) set = FIND(library, curl_easy_setopt);
    set(curl, CURLOPT_URL, job->url);
    set(curl, CURLOPT_USERAGENT, "thaw/" THAW_VERSION);
    set(curl, CURLOPT_FOLLOWLOCATION, 1L);
    set(curl, CURLOPT_MAXREDIRS, 10L);
    set(curl, CURLOPT_FAILONERROR, 1L);
    set(curl, CURLOPT_NOSIGNAL, 1L); /* the alarm is the console's */
    set(curl, CURLOPT_CONNECTTIMEOUT, (long)PATIENCE_SECONDS);
    set(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(curl, CURLOPT_LOW_SPEED_TIME, (long)PATIENCE_SECONDS);
    set(curl, CURLOPT_ERRORBUFFER, job->cause);
    set(curl, CURLOPT_WRITEFUNCTION, receive);
    set(curl, CURLOPT_WRITEDATA, job);
    set(curl, CURLOPT_XFERINFOFUNCTION, show_progress);
    set(curl, CURLOPT_XFERINFODATA, job);
    set(curl, CURLOPT_NOPROGRESS, 0L);
    job->size = 0;
    CURLcode outcome = FIND(library, curl_easy_perform)(curl);
    FIND(library, curl_easy_cleanup)(curl);
    if (job->size == job->room) {
        snprintf(job->cause, sizeof job->cause, "what came is larger than it should be");
        return THAW_FILE_ERROR;
    }
    if (outcome == CURLE_ABORTED_BY_CALLBACK) {
        return THAW_CANCELLED;
    }
    return outcome == CURLE_OK ? THAW_OK : THAW_FILE_ERROR;
}

/* A failure shows when the file is made. */
static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

bool transfer_keep(transfer *job) {
    char temporary[PATH_MAX + 8];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", job->path);
    make_folders(temporary);
    int descriptor = mkstemp(temporary);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    bool is_written = file && fwrite(job->bytes, 1, job->size, file) == job->size;
    if (file && fclose(file) == 0 && is_written && rename(temporary, job->path) == 0) {
        return true;
    }
    snprintf(job->cause, sizeof job->cause, "it cannot be written: %s", strerror(errno));
    if (descriptor >= 0) {
        unlink(temporary);
    }
    return false;
}
