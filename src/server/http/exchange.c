#include "server/http/exchange.h"

#include "server/api/schemas.h"

#include <fcntl.h>
#include <string.h>

enum { MOST_SEGMENTS = 8, USUAL_DIGITS = 15 };

const char *header_of(const exchange *trip, const char *name) {
    return MHD_lookup_connection_value(trip->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result take_argument(void *shared, enum MHD_ValueKind kind, const char *name,
                                     size_t length, const char *value, size_t size) {
    (void)kind;
    request *asked = shared;
    parameter_id id = find_parameter(name, length, asked->route->takes);
    if (id < PARAMETERS) {
        set_parameter(asked, id, value, size);
    } else if (length > 0 && !asked->route->is_public) {
        note_failure(&asked->work, BAD_REQUEST, "this route has no parameter '%.100s'", name);
    }
    return asked->work.failure ? MHD_NO : MHD_YES;
}

/* The path is split before it is decoded, since an id may hold a slash. */
bool read_target(exchange *trip, const char *method) {
    char *segments[MOST_SEGMENTS];
    size_t sizes[MOST_SEGMENTS];
    int count = 0;
    char *rest = trip->path + (*trip->path == '/');
    do {
        segments[count] = strsep(&rest, "/");
        sizes[count] = MHD_http_unescape(segments[count]);
    } while (++count < MOST_SEGMENTS && rest && *rest);
    NEED(find_route(&trip->asked, method, segments, sizes, count));
    MHD_get_connection_values_n(trip->connection, MHD_GET_ARGUMENT_KIND, take_argument,
                                &trip->asked);
    if (strcmp(method, "HEAD") == 0 && is_write(&trip->asked)) {
        return FAIL(&trip->asked.work, WRONG_METHOD, "a HEAD request cannot write");
    }
    const char *version = header_of(trip, "X-API-Version");
    trip->asked.wants_scores = version && strcmp(version, "2") == 0;
    return !trip->asked.work.failure;
}

void handle(exchange *trip) {
    request *asked = &trip->asked;
    OWNED(snapshot) now = snapshot_take(&asked->engine->shown);
    asked->now = now;
    asked->work.trained = now->trained;
    asked->work.context.threads = 1;
    if (asked->route->body) {
        asked->input = read_body(&asked->work, asked->route->body, trip->body, trip->size);
    }
    if (!asked->work.failure && engine_connect(&asked->work, asked->engine)) {
        asked->route->handle(asked);
    }
    json_decref(asked->input);
    asked->input = NULL;
}

/* Takes over `text`, which may be the NULL of a failure. */
static struct MHD_Response *respond_with_text(char *text) {
    struct MHD_Response *response =
        text ? MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY) : NULL;
    free(text);
    return response;
}

/* Jansson writes 16.99 as 16.989999999999998, so all its digits are the last resort. */
static char *write_json(const request *asked) {
    char *text = json_dumps(asked->output, JSON_COMPACT | JSON_REAL_PRECISION(USUAL_DIGITS));
    OWNED(json_t) again = text ? json_loads(text, 0, NULL) : NULL;
    if (!again || json_equal(again, asked->output)) {
        return text;
    }
    free(text);
    return json_dumps(asked->output, JSON_COMPACT);
}

static struct MHD_Response *respond(request *asked) {
    char *text = NULL;
    if (asked->work.failure) {
        asked->media = "text/plain; charset=utf-8";
        return respond_with_text(asprintf(&text, "%s\n", asked->work.context.message) < 0 ? NULL
                                                                                          : text);
    }
    if (asked->file) {
        return MHD_create_response_from_fd64((uint64_t)ftello(asked->file),
                                             fcntl(fileno(asked->file), F_DUPFD_CLOEXEC, 0));
    }
    if (asked->text) {
        text = asked->text;
        asked->text = NULL;
        return respond_with_text(text);
    }
    asked->media = "application/json";
    return respond_with_text(write_json(asked));
}

struct MHD_Response *make_response(exchange *trip, int *status) {
    request *asked = &trip->asked;
    struct MHD_Response *response = respond(asked);
    *status = asked->work.failure ? (int)asked->work.failure : asked->status ? asked->status : 200;
    if (!response) {
        return NULL;
    }
    MHD_add_response_header(response, "Content-Type", asked->media);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    if (strncmp(asked->media, "text/html", strlen("text/html")) == 0) {
        MHD_add_response_header(response, "Content-Security-Policy",
                                "default-src 'self'; img-src data:; frame-ancestors 'none'");
    }
    if (asked->engine->is_stopping || *status == TOO_BUSY) {
        MHD_add_response_header(response, "Connection", "close");
    }
    return response;
}

void exchange_free(exchange *trip) {
    if (trip->asked.file) {
        fclose(trip->asked.file);
    }
    json_decref(trip->asked.output);
    free(trip->asked.text);
    free(trip->body);
    free(trip);
}
