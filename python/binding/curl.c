/* A library that only depends on libcurl, so that a repaired wheel holds a copy. Downloads load it
 * where the system has none. */
#include <curl/curl.h>

const char *bundled_curl_version(void);

__attribute__((visibility("default"))) const char *bundled_curl_version(void) {
    return curl_version();
}
