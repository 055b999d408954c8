#include "server/http/listener.h"

#include "server/api/handlers.h"
#include "server/http/guard.h"
#include "server/store/moments.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LARGEST_BODY = 8 << 20,
    MOST_BUFFERED = 256 << 20,
    MOST_CONNECTIONS = 1000,
    SPARE_CONNECTIONS = 1000, /* on which to say that there are too many */
    QUICK_BODY = 32 << 10,    /* a larger one takes too long to parse among quick requests */
};

static void count_connection(void *shared, struct MHD_Connection *connection, void **is_spare,
                             enum MHD_ConnectionNotificationCode news) {
    (void)connection;
    listener *self = shared;
    if (news == MHD_CONNECTION_NOTIFY_CLOSED) {
        self->connections--;
    } else if (++self->connections > MOST_CONNECTIONS) {
        *is_spare = self;
    }
}

static void *begin_exchange(void *shared, const char *target, struct MHD_Connection *connection) {
    listener *self = shared;
    size_t length = target ? strcspn(target, "?") : 0;
    exchange *trip = calloc(1, sizeof *trip + length + 1);
    if (trip) {
        snprintf(trip->path, length + 1, "%s", target ? target : "");
        trip->asked.engine = self->engine;
        trip->connection = connection;
        trip->began = steady_now();
        self->in_flight++;
    }
    return trip;
}

static void drop_body(listener *self, exchange *trip) {
    self->buffered -= trip->size;
    free(trip->body);
    trip->body = NULL;
    trip->size = 0;
}

static void end_exchange(void *shared, struct MHD_Connection *connection, void **trip,
                         enum MHD_RequestTerminationCode how) {
    (void)connection;
    (void)how;
    listener *self = shared;
    if (*trip) {
        drop_body(self, *trip);
        exchange_free(*trip);
        *trip = NULL;
        self->in_flight--;
    }
}

static bool check_size(task *work, unsigned long long size) {
    return size <= LARGEST_BODY ||
           FAIL(work, TOO_LARGE, "the body is larger than %d MB", LARGEST_BODY >> 20);
}

static unsigned long long declared_size(const exchange *trip) {
    const char *length = header_of(trip, "Content-Length");
    return length ? strtoull(length, NULL, 10) : 0;
}

static bool read_head(listener *self, exchange *trip, const char *method) {
    task *work = &trip->asked.work;
    if (MHD_get_connection_info(trip->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
            ->socket_context) {
        return FAIL(work, TOO_BUSY, "there are more than %d connections", MOST_CONNECTIONS);
    }
    bool has_target = read_target(trip, method);
    return check_sender(trip, self->key) && has_target && check_purpose(trip, self->key) &&
           check_size(work, declared_size(trip));
}

static bool add_to_body(listener *self, exchange *trip, const char *bytes, size_t size) {
    task *work = &trip->asked.work;
    NEED(!work->failure && check_size(work, trip->size + size));
    if (self->buffered + size > MOST_BUFFERED) {
        return FAIL(work, TOO_BUSY, "more than %d MB of bodies are waiting", MOST_BUFFERED >> 20);
    }
    char *grown = realloc(trip->body, trip->size + size);
    NEED(allocated(work, grown));
    memcpy(grown + trip->size, bytes, size);
    trip->body = grown;
    trip->size += size;
    self->buffered += size;
    return true;
}

static enum MHD_Result send_answer(exchange *trip) {
    int status = 0;
    struct MHD_Response *response = make_response(trip, &status);
    NEED(response);
    count_answer(&trip->asked, status, steady_now() - trip->began);
    enum MHD_Result result = MHD_queue_response(trip->connection, (unsigned)status, response);
    MHD_destroy_response(response);
    return result;
}

/* libmicrohttpd cannot answer in the middle of a body, so the rest of a refused one is read and
 * dropped. One that drags on loses its connection. */
static enum MHD_Result take_body(listener *self, exchange *trip, const char *bytes, size_t *size) {
    if (!add_to_body(self, trip, bytes, *size)) {
        drop_body(self, trip);
    }
    *size = 0;
    return steady_now() - trip->began < 2.0 * self->timeout ? MHD_YES : MHD_NO;
}

static enum MHD_Result dispatch(listener *self, exchange *trip) {
    lane_id id = lane_of(&trip->asked);
    id = id == LANE_QUICK && trip->size > QUICK_BODY ? LANE_SLOW : id;
    trip->stage = ANSWERING;
    if (id == LANE_QUICK) {
        handle(trip);
    } else if (lane_submit(&self->lanes[id], trip)) {
        return MHD_YES;
    } else {
        note_failure(&trip->asked.work, STOPPING, "the server is stopping");
    }
    return send_answer(trip);
}

/* Called for the head, for each piece of the body, at its end, and after a lane has resumed it. */
// NOLINTNEXTLINE(readability-function-size): the parameters are libmicrohttpd's
static enum MHD_Result advance(void *shared, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *bytes,
                               size_t *size, void **state) {
    (void)connection;
    (void)path;
    (void)version;
    listener *self = shared;
    exchange *trip = *state;
    NEED(trip);
    if (trip->stage == READING_HEAD) {
        trip->stage = READING_BODY;
        /* An early answer closes the connection, which is worth it only to avoid a large body. */
        bool goes_on = read_head(self, trip, method) || declared_size(trip) <= QUICK_BODY;
        return goes_on ? MHD_YES : send_answer(trip);
    }
    if (*size > 0) {
        return take_body(self, trip, bytes, size);
    }
    return trip->stage == ANSWERING || trip->asked.work.failure ? send_answer(trip)
                                                                : dispatch(self, trip);
}

bool listener_start(task *work, listener *self, int socket) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    for (lane_id id = LANE_SLOW; id < LANES; id++) {
        NEED(lane_open(work, self->lanes, id, self->engine));
    }
    self->socket = socket;
    int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0); /* the daemon closes it */
    NEED(copy >= 0 || FAIL(work, BROKEN, "cannot start to serve: too many open files"));
    self->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_TURBO, 0, NULL, NULL,
        advance, self, MHD_OPTION_LISTEN_SOCKET, copy, MHD_OPTION_THREAD_POOL_SIZE,
        (unsigned)self->threads, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)(MOST_CONNECTIONS + SPARE_CONNECTIONS), MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)self->timeout, MHD_OPTION_NOTIFY_CONNECTION, count_connection, self,
        MHD_OPTION_URI_LOG_CALLBACK, begin_exchange, self, MHD_OPTION_NOTIFY_COMPLETED,
        end_exchange, self, MHD_OPTION_END);
    return self->daemon || FAIL(work, BROKEN, "cannot start to serve");
}

/* MHD_quiesce_daemon races with the threads that use epoll, and then aborts the process. */
void listener_stop(listener *self) {
    self->engine->is_stopping = true;
    if (self->daemon) {
        shutdown(self->socket, SHUT_RDWR);
    }
    for (double end = steady_now() + self->timeout; self->in_flight > 0 && steady_now() < end;) {
        usleep(1000);
    }
    for (lane_id id = LANE_SLOW; id < LANES; id++) {
        lane_close(&self->lanes[id]);
    }
    if (self->daemon) {
        MHD_stop_daemon(self->daemon);
    }
}
