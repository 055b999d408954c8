#include "cli/download.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WEIGHTS_BYTES = 102469840, PATIENCE_SECONDS = 60 };

static const char weights_sha256[] =
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb";

/* The file stays in memory until it is known to be right, so the cache never holds part of one. */
typedef struct transfer {
    thaw_context *context;
    char url[PATH_MAX];
    char path[PATH_MAX];
    uint8_t *bytes; /* room for one more than is expected */
    size_t size;
    char cause[CURL_ERROR_SIZE];
} transfer;

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool is_genuine(const transfer *job) {
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    char text[BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + 1] = "";
    sha256_init(&hash);
    sha256_update(&hash, job->size, job->bytes);
    sha256_digest(&hash, sizeof digest, digest);
    base16_encode_update(text, sizeof digest, digest);
    return strcmp(text, weights_sha256) == 0;
}

static bool is_cached(transfer *job) {
    FILE *file = fopen(job->path, "rbe");
    if (!file) {
        return false;
    }
    job->size = fread(job->bytes, 1, WEIGHTS_BYTES + 1, file);
    fclose(file);
    return is_genuine(job);
}

static size_t receive(const char *bytes, size_t one, size_t count, void *shared) {
    (void)one;
    transfer *job = shared;
    size_t room = WEIGHTS_BYTES + 1 - job->size;
    count = count < room ? count : room;
    memcpy(job->bytes + job->size, bytes, count);
    job->size += count;
    return count;
}

static int show_progress(void *shared, curl_off_t total, curl_off_t done, curl_off_t to_send,
                         curl_off_t sent) {
    (void)total;
    (void)to_send;
    (void)sent;
    thaw_context *context = ((transfer *)shared)->context;
    return context->progress &&
           !context->progress(context->host, "Fetching ResNet-50", done, WEIGHTS_BYTES);
}

#define FIND(library, name) ((__typeof__(&(name)))dlsym(library, #name))

/* Linking libcurl would make every command load some thirty more libraries as it starts. */
static CURLcode request(transfer *job) {
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    CURL *curl = library ? FIND(library, curl_easy_init)() : NULL;
    if (!curl) {
        snprintf(job->cause, sizeof job->cause, "libcurl is not installed");
        return CURLE_FAILED_INIT;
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
    return outcome;
}

/* A failure shows when the file is made. */
static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static bool keep(transfer *job) {
    char temporary[PATH_MAX + 8];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", job->path);
    make_folders(temporary);
    int descriptor = mkstemp(temporary);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    bool is_written = file && fwrite(job->bytes, 1, job->size, file) == job->size;
    if (file && fclose(file) == 0 && is_written && rename(temporary, job->path) == 0) {
        return true;
    }
    snprintf(job->cause, sizeof job->cause, "the cache cannot be written: %s", strerror(errno));
    if (descriptor >= 0) {
        unlink(temporary);
    }
    return false;
}

static thaw_status fetch(transfer *job) {
    thaw_context *context = job->context;
    if (is_cached(job)) {
        return THAW_OK;
    }
    if (context->notice) {
        snprintf(context->message, sizeof context->message, "fetching %.400s (102 MB) into %.400s",
                 job->url, job->path);
        context->notice(context->host, context->message);
    }
    CURLcode outcome = request(job);
    if ((outcome == CURLE_OK || job->size > WEIGHTS_BYTES) && !is_genuine(job)) {
        snprintf(job->cause, sizeof job->cause, "what came fails its checksum");
    } else if (outcome == CURLE_OK && keep(job)) {
        return THAW_OK;
    }
    snprintf(context->message, sizeof context->message,
             "cannot fetch %.300s into %.200s: %s. Get that file another way and name it with "
             "--set backbone=PATH, or do without it: --set backbone=random",
             job->url, job->path, job->cause);
    return outcome == CURLE_ABORTED_BY_CALLBACK ? THAW_CANCELLED : THAW_FILE_ERROR;
}

static thaw_status refuse(thaw_context *context, thaw_status status, const char *message) {
    snprintf(context->message, sizeof context->message, "%s", message);
    return status;
}

thaw_status download_file(thaw_context *context, const char *name, const char **path) {
    static transfer job;
    const char *hub = variable("HF_ENDPOINT") ? variable("HF_ENDPOINT") : "https://huggingface.co";
    const char *cache = variable("XDG_CACHE_HOME");
    const char *home = cache && *cache == '/' ? cache : variable("HOME");
    if (strcmp(name, THAW_IMAGENET_WEIGHTS) != 0) {
        return refuse(context, THAW_BAD_ARGUMENT, "the command does not know that file");
    }
    job = (transfer){context};
    if (!home || snprintf(job.path, sizeof job.path, "%s%s/thaw/%s.safetensors", home,
                          home == cache ? "" : "/.cache", name) >= (int)sizeof job.path) {
        return refuse(context, THAW_FILE_ERROR,
                      "there is no cache to keep ResNet-50's weights in; set XDG_CACHE_HOME");
    }
    int length = (int)strlen(hub) - (hub[strlen(hub) - 1] == '/');
    snprintf(job.url, sizeof job.url, "%.*s/%s/resolve/main/model.safetensors", length, hub, name);
    job.bytes = malloc(WEIGHTS_BYTES + 1);
    thaw_status status = job.bytes ? fetch(&job) : refuse(context, THAW_NO_MEMORY, "out of memory");
    free(job.bytes);
    *path = job.path;
    return status;
}
