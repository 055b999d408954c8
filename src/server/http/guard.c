#include "server/http/guard.h"

#include <arpa/inet.h>
#include <nettle/memops.h>
#include <nettle/sha2.h>
#include <string.h>
#include <strings.h>

static void digest_of(const char *text, uint8_t digest[SHA256_DIGEST_SIZE]) {
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, strlen(text), (const uint8_t *)text);
    sha256_digest(&hash, SHA256_DIGEST_SIZE, digest);
}

/* Digests are compared, so that the time tells nothing of the key. */
static bool is_key(const char *offered, const char *key) {
    uint8_t digests[2][SHA256_DIGEST_SIZE];
    digest_of(offered ? offered : "", digests[0]);
    digest_of(key, digests[1]);
    return memeql_sec(digests[0], digests[1], SHA256_DIGEST_SIZE);
}

static bool has_key(const exchange *trip, const char *key) {
    static const char bearer[] = "Bearer ";
    const char *token = header_of(trip, "Authorization");
    return is_key(header_of(trip, "X-API-Key"), key) ||
           (token && strncasecmp(token, bearer, strlen(bearer)) == 0 &&
            is_key(token + strlen(bearer), key));
}

/* Any other name could be a stranger's that was pointed at this machine. */
static bool names_this_machine(const char *host) {
    char name[INET6_ADDRSTRLEN];
    size_t length = *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    struct in_addr address;
    NEED(length < sizeof name);
    snprintf(name, sizeof name, "%.*s", (int)length, host);
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0 ||
           (inet_pton(AF_INET, name, &address) == 1 &&
            ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

static bool is_from_another_origin(const exchange *trip, const char *host) {
    static const char scheme[] = "http://";
    const char *origin = header_of(trip, "Origin");
    const char *site = header_of(trip, "Sec-Fetch-Site");
    return (origin && (strncmp(origin, scheme, strlen(scheme)) != 0 ||
                       strcasecmp(origin + strlen(scheme), host) != 0)) ||
           (site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0);
}

/* Its failures come before any other, which might tell a stranger something. */
static bool turn_away(exchange *trip, failure kind, const char *message) {
    trip->asked.work.failure = NO_FAILURE;
    return FAIL(&trip->asked.work, kind, "%s", message);
}

bool check_sender(exchange *trip, const char *key) {
    bool is_public = trip->asked.route && trip->asked.route->is_public;
    const char *host = header_of(trip, "Host");
    if (key) {
        return is_public || has_key(trip, key) ||
               turn_away(trip, UNAUTHORISED, "the header X-API-Key is missing or wrong");
    }
    if (!host || !names_this_machine(host)) {
        return turn_away(trip, FORBIDDEN,
                         "without an API key, Host must be localhost or 127.0.0.1");
    }
    return is_public || !is_from_another_origin(trip, host) ||
           turn_away(trip, FORBIDDEN, "without an API key, pages of another origin are refused");
}

static bool says_json(const char *type) {
    static const char json[] = "application/json";
    return type && strncasecmp(type, json, strlen(json)) == 0 && strchr("; ", type[strlen(json)]);
}

bool check_purpose(exchange *trip, const char *key) {
    request *asked = &trip->asked;
    const char *method = asked->route->method;
    bool is_json = says_json(header_of(trip, "Content-Type"));
    if (is_write(asked) && asked->engine->is_read_only) {
        return FAIL(&asked->work, FORBIDDEN, "this server is a read-only replica");
    }
    if (asked->route->body && !is_json) {
        return FAIL(&asked->work, WRONG_MEDIA, "the Content-Type must be application/json");
    }
    /* A link, an image or a form can send a GET or a POST, but none of these headers. */
    bool is_from_a_program = key || is_json || header_of(trip, "X-API-Key") ||
                             header_of(trip, "X-API-Version") ||
                             (strcmp(method, "GET") != 0 && strcmp(method, "POST") != 0);
    return !is_write(asked) || is_from_a_program ||
           FAIL(&asked->work, FORBIDDEN,
                "this request writes, so it needs the header X-API-Key, with any value, or "
                "Content-Type: application/json");
}
