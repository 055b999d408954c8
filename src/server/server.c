#include "server/server.h"

#include "server/http/listener.h"
#include "server/store/moments.h"

#include <errno.h>
#include <netdb.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_TIMEOUT = 30, TEND_NANOSECONDS = 200000000, LONGEST_KEY = 4096, LAST_PORT = 65535 };

typedef struct server {
    const server_options *options;
    char folder[PATH_MAX];
    char key[LONGEST_KEY + 2];
    int socket;
    engine state;
    listener door;
} server;

static bool load_key(task *work, const char *path, char *key, size_t room) {
    if (!path) {
        const char *value = getenv("THAW_API_KEY");
        snprintf(key, room, "%s", value ? value : "");
        return true;
    }
    FILE *file = fopen(path, "re");
    NEED(file || FAIL(work, BROKEN, "%s: %s", path, strerror(errno)));
    size_t size = fread(key, 1, room - 1, file);
    fclose(file);
    return (size > 0 && strlen(key) == size) ||
           FAIL(work, BROKEN, "%s must hold the key, as plain text in UTF-8", path);
}

/* An editor's byte-order mark and line end are no part of the key. */
static bool read_key(task *work, server *self) {
    static const char blanks[] = " \t\r\n";
    NEED(load_key(work, self->options->key_path, self->key, sizeof self->key));
    if (!*self->key) {
        return true;
    }
    size_t size = strlen(self->key);
    char *key = self->key + (strncmp(self->key, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    key += strspn(key, blanks);
    for (size_t end = strlen(key); end > 0 && strchr(blanks, key[end - 1]);) {
        key[--end] = '\0';
    }
    self->door.key = key;
    return (*key && !strpbrk(key, "\r\n") && size <= LONGEST_KEY) ||
           FAIL(work, BROKEN, "the API key must be one line of 1 to %d bytes", LONGEST_KEY);
}

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET6) {
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    }
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static bool bind_to(task *work, server *self, const struct addrinfo *found, const char *address) {
    if (!self->door.key && !is_loopback(found->ai_addr)) {
        return FAIL(work, BAD_REQUEST,
                    "other machines could reach %s, so it needs an API key: set THAW_API_KEY or "
                    "give --key-file",
                    address);
    }
    const int yes = 1;
    self->socket = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return (self->socket >= 0 &&
            setsockopt(self->socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
            bind(self->socket, found->ai_addr, found->ai_addrlen) == 0 &&
            listen(self->socket, SOMAXCONN) == 0) ||
           FAIL(work, BROKEN, "cannot listen on %s: %s", address, strerror(errno));
}

static bool open_socket(task *work, server *self) {
    const char *address = self->options->address ? self->options->address : "127.0.0.1:8088";
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : address;
    if (!*port || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > LAST_PORT) {
        return FAIL(work, BAD_REQUEST, "--listen needs HOST:PORT, not '%s'", address);
    }
    char host[NI_MAXHOST] = "127.0.0.1";
    int bracket = *address == '[';
    if (colon && colon - address > 2L * bracket) {
        snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracket,
                 address + bracket);
    }
    struct addrinfo *found = NULL;
    int code = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    NEED(code == 0 || FAIL(work, BROKEN, "cannot listen on %s: %s", address, gai_strerror(code)));
    bool is_bound = bind_to(work, self, found, address);
    freeaddrinfo(found);
    return is_bound;
}

static void announce(const server *self) {
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getsockname(self->socket, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    bool is_ipv6 = address.ss_family == AF_INET6;
    engine_say(&self->state, "serving at http://%s%s%s:%s with its data in %s", is_ipv6 ? "[" : "",
               host, is_ipv6 ? "]" : "", port, self->state.folder);
}

static bool read_schedule(task *work, const char *text, double *seconds) {
    return strcmp(text, "never") == 0 || (parse_duration(text, seconds) && *seconds > 0) ||
           FAIL(work, BAD_REQUEST,
                "--retrain-every needs a duration such as 30m, 6h or 1d, or never; not '%s'", text);
}

static int count_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static bool serve(task *work, server *self, const sigset_t *stops) {
    const char *schedule = self->options->retrain_every;
    NEED(read_schedule(work, schedule ? schedule : "1d", &self->state.retrain_every));
    NEED(read_key(work, self) && open_socket(work, self) && engine_open(work, &self->state));
    NEED(listener_start(work, &self->door, self->socket));
    announce(self);
    while (sigtimedwait(stops, NULL, &(struct timespec){.tv_nsec = TEND_NANOSECONDS}) < 0) {
        engine_tend(&self->state);
    }
    engine_say(&self->state, "stopping");
    return true;
}

thaw_status server_run(thaw_context *context, const server_options *options) {
    server self = {.options = options,
                   .socket = -1,
                   .state = {.model_path = options->model_path,
                             .folder = options->folder ? options->folder : self.folder,
                             .is_read_only = options->is_read_only,
                             .host = context,
                             .lock = -1,
                             .shown = SHOWCASE_INITIALIZER,
                             .guard = PTHREAD_MUTEX_INITIALIZER},
                   .door = {.engine = &self.state,
                            .threads = context->threads ? context->threads : count_cores(),
                            .timeout = options->timeout ? options->timeout : USUAL_TIMEOUT}};
    snprintf(self.folder, sizeof self.folder, "%s.data", options->model_path);
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stops, NULL); /* in every thread that follows, too */
    signal(SIGPIPE, SIG_IGN);
    umask(077);
    json_object_seed(0);

    task work = {.context.threads = context->threads};
    serve(&work, &self, &stops);
    listener_stop(&self.door);
    engine_close(&self.state);
    if (self.socket >= 0) {
        close(self.socket);
    }
    memcpy(context->message, work.context.message, sizeof context->message);
    return !work.failure                 ? THAW_OK
           : work.failure == BAD_REQUEST ? THAW_BAD_ARGUMENT
                                         : THAW_BAD_INPUT;
}
