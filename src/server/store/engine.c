#include "server/store/engine.h"

#include "server/store/gather.h"
#include "server/store/moments.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

void engine_say(const engine *self, const char *format, ...) {
    char line[2 * sizeof self->last_error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (self->host->notice) {
        flockfile(stderr);
        self->host->notice(self->host->host, line);
        funlockfile(stderr);
    }
}

static void disconnect(void *connection) {
    database_close(connection);
}

static bool connect_as(task *work, engine *self, database_access access) {
    work->database = pthread_getspecific(self->connections);
    if (work->database || (database_open(work, self->folder, access) &&
                           pthread_setspecific(self->connections, work->database) == 0)) {
        return true;
    }
    database_close(work->database);
    work->database = NULL;
    return allocated(work, NULL);
}

bool engine_connect(task *work, engine *self) {
    return connect_as(work, self, self->is_read_only ? DATABASE_READER : DATABASE_WRITER);
}

/* Frees the model as soon as its copy is saved. */
static bool adopt(task *work, engine *self, thaw_model **model, uint64_t origin) {
    OWNED(snapshot) before = snapshot_take(&self->shown);
    model_file added;
    NEED(folder_add(work, self->folder, *model, origin, &added));
    thaw_model_free(*model);
    *model = NULL;
    if (!snapshot_install(work, &self->shown, &added)) {
        unlink(added.path);
        return false;
    }
    folder_prune(self->folder, before ? before->trained->file.number : added.number - 1);
    database_tidy(work->database);
    return true;
}

/* The stamp comes first: should the file change in between, the next start takes it again. */
static bool load_users_file(task *work, const engine *self, thaw_model **model, uint64_t *origin) {
    *origin = stamp_of(self->model_path);
    return thaw_model_load(&work->context, self->model_path, model) == THAW_OK ||
           FAIL(work, UNUSABLE, "%s", work->context.message);
}

static bool adopt_users_model(task *work, engine *self, thaw_model **model, uint64_t origin) {
    NEED(adopt(work, self, model, origin));
    OWNED(snapshot) now = snapshot_take(&self->shown);
    engine_say(self, "loaded %s (model: %s, feedback: %s)", self->model_path,
               fact_of(now->trained, "model"), fact_of(now->trained, "feedback"));
    return true;
}

bool engine_reload(task *work, engine *self) {
    OWNED(thaw_model) model = NULL;
    uint64_t origin = 0;
    return load_users_file(work, self, &model, &origin) &&
           adopt_users_model(work, self, &model, origin);
}

static bool is_serving(engine *self) {
    OWNED(snapshot) now = snapshot_take(&self->shown);
    return now != NULL;
}

/* The user's file is the newest only if it has changed since the server last took it. */
static bool choose_model(task *work, engine *self) {
    model_file file = folder_newest(self->folder, INT_MAX);
    self->last_tried = file.number;
    if (!self->is_read_only && file.number && file.origin != stamp_of(self->model_path)) {
        task attempt = *work;
        if (!engine_reload(&attempt, self)) {
            engine_say(self, "%s; serving an earlier model", attempt.context.message);
        }
    }
    for (; file.number && !is_serving(self); file = folder_newest(self->folder, file.number)) {
        task attempt = *work;
        if (!snapshot_install(&attempt, &self->shown, &file)) {
            engine_say(self, "%s; trying an earlier model", attempt.context.message);
        }
    }
    if (self->is_read_only && !is_serving(self)) {
        return FAIL(work, BROKEN, "%s has no usable model for a replica to serve", self->folder);
    }
    return is_serving(self) || engine_reload(work, self);
}

/* A GPU that cannot retrain the model should show now, and not a day later. */
static bool check_device(task *work, engine *self) {
    OWNED(snapshot) now = snapshot_take(&self->shown);
    thaw_train_options options = {.model = fact_of(now->trained, "model")};
    work->context.device = self->host->device;
    return succeeds(work, thaw_train_check(&work->context, &options));
}

bool engine_open(task *work, engine *self) {
    OWNED(thaw_model) first = NULL;
    uint64_t origin = 0;
    if (access(self->folder, F_OK) != 0) { /* a mistyped name should leave no folder behind */
        NEED(load_users_file(work, self, &first, &origin));
        NEED(!self->is_read_only ||
             FAIL(work, BROKEN, "a replica needs its primary's folder, and there is no %s",
                  self->folder));
    }
    NEED(self->is_read_only || folder_claim(work, self->folder, &self->lock));
    self->has_connections = pthread_key_create(&self->connections, disconnect) == 0;
    return allocated(work, self->has_connections ? self : NULL) &&
           connect_as(work, self, self->is_read_only ? DATABASE_READER : DATABASE_OWNER) &&
           (first ? adopt_users_model(work, self, &first, origin) : choose_model(work, self)) &&
           check_device(work, self);
}

void engine_close(engine *self) {
    release_snapshot(&self->shown.current);
    if (self->has_connections) {
        database_close(pthread_getspecific(self->connections));
        pthread_key_delete(self->connections);
    }
    if (self->lock >= 0) {
        close(self->lock);
    }
}

static bool is_wanted(void *shared, const char *stage, int64_t done, int64_t total) {
    (void)stage;
    (void)done;
    (void)total;
    return !((engine *)shared)->is_stopping;
}

static bool train(task *work, thaw_model **model) {
    OWNED(thaw_data) data = NULL;
    if (strcmp(fact_of(work->trained, "stripped"), "yes") == 0) {
        return FAIL(work, CONFLICT, "a model made with --strip cannot be retrained");
    }
    NEED(succeeds(work, thaw_data_new(&work->context, &data)) && gather_everything(work, data));
    thaw_status status = thaw_retrain(&work->context, work->trained->model, data, model);
    data = NULL;
    return succeeds(work, status);
}

bool engine_retrain(task *work, engine *self) {
    OWNED(thaw_model) model = NULL;
    self->is_training = true;
    self->wants_training = false;
    work->context = (thaw_context){.threads = self->host->threads,
                                   .progress = is_wanted,
                                   .host = self,
                                   .fetch = self->host->fetch,
                                   .device = self->host->device};
    double start = steady_now();
    bool is_done = train(work, &model) && adopt(work, self, &model, work->trained->file.origin);
    pthread_mutex_lock(&self->guard);
    snprintf(self->last_error, sizeof self->last_error, "%s", is_done ? "" : work->context.message);
    pthread_mutex_unlock(&self->guard);
    self->last_attempt = time_now();
    self->trainings[!is_done]++;
    self->is_training = false;
    if (is_done) {
        engine_say(self, "retrained in %.1f s", steady_now() - start);
    } else {
        engine_say(self, "retraining failed, and the old model serves: %s", work->context.message);
    }
    return is_done;
}

void engine_retrain_if_due(engine *self) {
    OWNED(snapshot) now = snapshot_take(&self->shown);
    task work = {.trained = now->trained};
    bool is_due = self->retrain_every > 0 && now->position > now->trained->absorbed &&
                  time_now() > fmax(now->trained->saved, self->last_attempt) + self->retrain_every;
    if (!self->is_read_only && (is_due || self->wants_training) && engine_connect(&work, self)) {
        engine_retrain(&work, self);
    }
}

void engine_tend(engine *self) {
    task work = {0};
    model_file newest = self->is_read_only ? folder_newest(self->folder, INT_MAX) : (model_file){0};
    if (engine_connect(&work, self) && newest.number > self->last_tried) {
        self->last_tried = newest.number;
        snapshot_install(&work, &self->shown, &newest);
    }
    if (work.failure || !snapshot_tend(&work, &self->shown)) {
        engine_say(self, "cannot catch up with the log: %s", work.context.message);
    }
}
