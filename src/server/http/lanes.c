#include "server/http/lanes.h"

#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { TRAINING_NICENESS = 10, IDLE_NANOSECONDS = 100000000, NANOSECONDS = 1000000000 };

/* A request that fails by its own fault is undone alone. */
static bool write_one(task *group, exchange *trip) {
    task *own = &trip->asked.work;
    NEED(execute(group, "SAVEPOINT request", NULL));
    own->position = group->position + 1;
    handle(trip);
    if (own->failure >= BROKEN) {
        return FAIL(group, own->failure, "%s", own->context.message);
    }
    if (own->failure) {
        NEED(execute(group, "ROLLBACK TO request", NULL));
    } else {
        group->position++;
    }
    return execute(group, "RELEASE request", NULL);
}

static bool commit(task *group, exchange *first) {
    NEED(execute(group, "BEGIN IMMEDIATE", NULL));
    int64_t before = group->position = log_position(group);
    for (exchange *trip = first; trip; trip = trip->next) {
        NEED(write_one(group, trip));
    }
    return group->position == before ||
           (execute(group, "UPDATE log SET position = ?1", ARGUMENTS(NUMBER(group->position))) &&
            execute(group, "COMMIT", NULL));
}

/* One sync makes the whole group durable. */
static void write_group(engine *shared, exchange *first) {
    task group = {0};
    if (engine_connect(&group, shared)) {
        commit(&group, first);
        database_abandon(group.database);
    }
    for (exchange *trip = first; trip && group.failure; trip = trip->next) {
        note_failure(&trip->asked.work, group.failure, "%s", group.context.message);
    }
}

static void show_items(engine *shared) {
    task work = {0};
    if (!engine_connect(&work, shared) || !snapshot_refresh(&work, &shared->shown)) {
        engine_say(shared, "stored items, but cannot show them yet: %s", work.context.message);
    }
}

static void wait_a_while(lane *self) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + IDLE_NANOSECONDS) / NANOSECONDS;
    until.tv_nsec = (until.tv_nsec + IDLE_NANOSECONDS) % NANOSECONDS;
    pthread_cond_timedwait(&self->has_news, &self->guard, &until);
}

/* Takes the requests that are handled as a group, or else one; there may be none. False at the end.
 */
static bool take(lane *self, exchange **taken) {
    pthread_mutex_lock(&self->guard);
    if (!self->first && !self->is_closed) {
        wait_a_while(self);
    }
    *taken = self->first;
    self->first =
        *taken && self->id != LANE_WRITE && self->id != LANE_CATALOGUE ? (*taken)->next : NULL;
    if (self->first) {
        (*taken)->next = NULL;
    } else {
        self->end = &self->first;
    }
    bool goes_on = *taken || !self->is_closed;
    pthread_mutex_unlock(&self->guard);
    return goes_on;
}

/* The caller holds the guard. */
static void enqueue(lane *self, exchange *trip) {
    trip->next = NULL;
    *self->end = trip;
    self->end = &trip->next;
    pthread_cond_signal(&self->has_news);
}

/* By the time a write is acknowledged, it also shows. */
static void pass_on(const lane *self, exchange *trip) {
    const task *done = &trip->asked.work;
    if (self->id == LANE_WRITE && done->changes_catalogue && !done->failure) {
        pthread_mutex_lock(&self->catalogue->guard);
        enqueue(self->catalogue, trip);
        pthread_mutex_unlock(&self->catalogue->guard);
    } else {
        MHD_resume_connection(trip->connection);
    }
}

static void *serve(void *shared) {
    lane *self = shared;
    if (self->id == LANE_TRAINING) { /* on Linux this holds for one thread, and those it starts */
        setpriority(PRIO_PROCESS, (id_t)gettid(), TRAINING_NICENESS);
    }
    for (exchange *taken = NULL; take(self, &taken);) {
        if (taken && self->id == LANE_WRITE) {
            write_group(self->engine, taken);
        } else if (taken && self->id == LANE_CATALOGUE) {
            show_items(self->engine);
        } else if (taken) {
            handle(taken);
        } else if (self->id == LANE_TRAINING) {
            engine_retrain_if_due(self->engine);
        }
        for (exchange *next = NULL; taken; taken = next) {
            next = taken->next;
            pass_on(self, taken);
        }
    }
    return NULL;
}

bool lane_open(task *work, lane lanes[LANES], lane_id id, engine *shared) {
    lane *self = &lanes[id];
    *self = (lane){id,
                   shared,
                   &lanes[LANE_CATALOGUE],
                   PTHREAD_MUTEX_INITIALIZER,
                   PTHREAD_COND_INITIALIZER,
                   .end = &self->first};
    for (; self->count < (id == LANE_SLOW ? MOST_LANE_THREADS : 1); self->count++) {
        if (pthread_create(&self->threads[self->count], NULL, serve, self) != 0) {
            return FAIL(work, BROKEN, "cannot start a thread");
        }
    }
    return true;
}

bool lane_submit(lane *self, exchange *trip) {
    pthread_mutex_lock(&self->guard);
    bool is_open = !self->is_closed;
    if (is_open) {
        MHD_suspend_connection(trip->connection);
        enqueue(self, trip);
    }
    pthread_mutex_unlock(&self->guard);
    return is_open;
}

void lane_close(lane *self) {
    if (self->count > 0) {
        pthread_mutex_lock(&self->guard);
        self->is_closed = true;
        pthread_mutex_unlock(&self->guard);
        pthread_cond_broadcast(&self->has_news);
    }
    while (self->count > 0) {
        pthread_join(self->threads[--self->count], NULL);
    }
}
