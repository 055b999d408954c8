/* What requests are answered from: a model and its catalogue. A snapshot never changes; a new one
 * takes its place, and the old one lives until its last request ends. */
#pragma once

#include "server/store/generation.h"

#include <pthread.h>

typedef struct snapshot {
    atomic_int holders;
    generation *trained;
    thaw_view *catalogue;
    int64_t position; /* of the log when it was made */
} snapshot;

typedef struct showcase {
    pthread_mutex_t taking;   /* guards `current`, briefly */
    pthread_mutex_t building; /* one snapshot is made at a time, so that none goes back in time */
    snapshot *current;
    _Atomic double rests_until; /* on the steady clock */
} showcase;

#define SHOWCASE_INITIALIZER                                                                       \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER }

/* The caller holds the current snapshot, which may be NULL at the start. */
snapshot *snapshot_take(showcase *shown);

/* Lets go of it. Accepts NULL. */
void release_snapshot(snapshot **held);

/* Brings the catalogue up to date with the log. */
bool snapshot_refresh(task *work, showcase *shown);

/* The same if there have been writes, but seldom enough to take little of the server's time. */
bool snapshot_tend(task *work, showcase *shown);

/* Starts to serve another model. A failure leaves the old one serving. */
bool snapshot_install(task *work, showcase *shown, const model_file *file);
