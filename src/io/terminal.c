/* Showing users' text on a terminal, where it must not act as a command. */
#include "thaw.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

/* Kept for the life of the process. Null on a system without it, where the host's locale serves. */
static locale_t utf8;

static void load_utf8(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* C0 and C1 controls, line separators, and the marks that reorder text. */
static bool is_control(wchar_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void put(const char *bytes, size_t size, FILE *stream) {
    if (stream) {
        fwrite(bytes, 1, size, stream);
    }
}

/* Shows the first character, moves past it and returns its width. */
static int show_character(const char **text, FILE *stream) {
    char escape[16];
    wchar_t code = 0;
    size_t size = mbrtowc(&code, *text, strnlen(*text, 4), &(mbstate_t){0});
    if (size > 4) {
        size = 1;
        snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)**text);
    } else if (code == '\n' || code == '\t') {
        snprintf(escape, sizeof escape, "\\%c", code == '\n' ? 'n' : 't');
    } else if (is_control(code)) {
        snprintf(escape, sizeof escape, "\\u%04x", (unsigned)code);
    } else {
        put(*text, size, stream);
        *text += size;
        int width = wcwidth(code);
        return width < 0 ? 1 : width;
    }
    put(escape, strlen(escape), stream);
    *text += size;
    return (int)strlen(escape);
}

int64_t thaw_text_show(const char *text, FILE *stream) {
    int64_t width = 0;
    while (text[width] >= ' ' && text[width] <= '~') {
        width++;
    }
    put(text, (size_t)width, stream);
    text += width;
    if (*text) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, load_utf8);
        locale_t host = uselocale(utf8);
        while (*text) {
            width += show_character(&text, stream);
        }
        uselocale(host);
    }
    return width;
}
