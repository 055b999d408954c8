#include "cli/download.h"

#include "cli/transfer.h"

#include <stdlib.h>
#include <string.h>

enum { WEIGHTS_BYTES = 102469840 };

static const char weights_sha256[] =
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb";

static bool is_genuine(const transfer *job) {
    return has_sha256(job->bytes, job->size, weights_sha256);
}

static bool is_cached(transfer *job) {
    FILE *file = fopen(job->path, "rbe");
    if (!file) {
        return false;
    }
    job->size = fread(job->bytes, 1, job->room, file);
    fclose(file);
    return is_genuine(job);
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
    thaw_status outcome = transfer_request(job);
    if ((outcome == THAW_OK || job->size > WEIGHTS_BYTES) && !is_genuine(job)) {
        snprintf(job->cause, sizeof job->cause, "what came fails its checksum");
    } else if (outcome == THAW_OK && transfer_keep(job)) {
        return THAW_OK;
    }
    snprintf(context->message, sizeof context->message,
             "cannot fetch %.300s into %.200s: %s. Get that file another way and name it with "
             "--set backbone=PATH, or do without it: --set backbone=random",
             job->url, job->path, job->cause);
    return outcome == THAW_CANCELLED ? THAW_CANCELLED : THAW_FILE_ERROR;
}

static thaw_status refuse(thaw_context *context, thaw_status status, const char *message) {
    snprintf(context->message, sizeof context->message, "%s", message);
    return status;
}

thaw_status download_file(thaw_context *context, const char *name, const char **path) {
    static _Thread_local transfer job;
    const char *cache = environment_value("XDG_CACHE_HOME");
    const char *home = cache && *cache == '/' ? cache : environment_value("HOME");
    if (strcmp(name, THAW_IMAGENET_WEIGHTS) != 0) {
        return refuse(context, THAW_BAD_ARGUMENT, "the command does not know that file");
    }
    job = (transfer){context, "Fetching ResNet-50", .room = WEIGHTS_BYTES + 1};
    if (!home || snprintf(job.path, sizeof job.path, "%s%s/thaw/%s.safetensors", home,
                          home == cache ? "" : "/.cache", name) >= (int)sizeof job.path) {
        return refuse(context, THAW_FILE_ERROR,
                      "there is no cache to keep ResNet-50's weights in; set XDG_CACHE_HOME");
    }
    transfer_aim(&job, "HF_ENDPOINT", "https://huggingface.co",
                 THAW_IMAGENET_WEIGHTS "/resolve/main/model.safetensors");
    job.bytes = malloc(job.room);
    thaw_status status = job.bytes ? fetch(&job) : refuse(context, THAW_NO_MEMORY, "out of memory");
    free(job.bytes);
    *path = job.path;
    return status;
}
