#include "io/read/text.h"

#include "base/numbers.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <uchardet.h>
#include <unistr.h>

/* The fuzzer makes this small, so that its short inputs cross the window's edge. */
#ifndef WINDOW_BYTES
#define WINDOW_BYTES (1 << 20)
#endif

enum { LONGEST_CHARACTER = 4, DETECTOR_BYTES = 1 << 16, EXAMPLE_BYTES = 40 };

static const char utf8[] = "UTF-8";
static const char western[] = "WINDOWS-1252";

int64_t count_lines(const char *text, int64_t size) {
    int64_t count = 0;
    for (int64_t at = 0; at < size; at++) {
        count += text[at] == '\r' || (text[at] == '\n' && (at == 0 || text[at - 1] != '\r'));
    }
    return count;
}

static int64_t line_at(const text_window *window, int64_t offset) {
    return window->line + count_lines(window->text, offset);
}

static int64_t ascii_length(const char *bytes, int64_t size) {
    int64_t at = 0;
    for (uint64_t word = 0; at + 8 <= size; at += 8) {
        memcpy(&word, bytes + at, sizeof word);
        if (word & 0x8080808080808080U) {
            break;
        }
    }
    while (at < size && (signed char)bytes[at] >= 0) {
        at++;
    }
    return at;
}

static thaw_status set_encoding(text_window *window, const char *name) {
    input *file = window->source.file;
    TRY(arena_print(file->context, &file->memory, (char **)&window->encoding, "%s", name));
    if (strcasecmp(name, utf8) != 0) {
        window->converter = iconv_open(utf8, name);
        window->converts = (intptr_t)window->converter != -1;
        if (!window->converts) {
            return FAIL(file->context, file->options.encoding ? THAW_BAD_ARGUMENT : THAW_BAD_INPUT,
                        "the encoding '%s' is not known; give --encoding one that iconv -l lists",
                        name);
        }
    }
    return THAW_OK;
}

/* uchardet tells scripts apart, but on a few accents it picks any Latin code page: to it, "señor"
 * is Nordic. So all of those are taken as the commonest, and the user is shown the outcome. */
static const char *trusted(const char *guess) {
    static const char latin[] =
        " ISO-8859-1 ISO-8859-2 ISO-8859-3 ISO-8859-4 ISO-8859-9 ISO-8859-10 ISO-8859-13 "
        "ISO-8859-15 ISO-8859-16 WINDOWS-1250 WINDOWS-1257 WINDOWS-1258 MAC-CENTRALEUROPE IBM852 "
        "IBM865 VISCII ASCII UTF-8";
    return strstr(latin, guess) ? western : guess;
}

/* `first` is the file's first byte beyond ASCII. If a UTF-8 character starts there the file is
 * UTF-8, and a bad byte further on is an error. uchardet is not asked: it takes UTF-8 with a few
 * accents, such as "Zoë", for a code page. */
static thaw_status detect_encoding(text_window *window, int64_t first) {
    const char *bytes = window->raw + first;
    ucs4_t character = 0;
    if (u8_mbtoucr(&character, (const uint8_t *)bytes, (size_t)(window->raw_size - first)) > 0) {
        return set_encoding(window, utf8);
    }
    bytes -= MIN(first, EXAMPLE_BYTES);
    uchardet_t detector = uchardet_new();
    uchardet_handle_data(detector, bytes,
                         (size_t)MIN(window->raw + window->raw_size - bytes, DETECTOR_BYTES));
    uchardet_data_end(detector);
    thaw_status status = set_encoding(window, trusted(uchardet_get_charset(detector)));
    uchardet_delete(detector);
    return status;
}

static void show_example(const text_window *window, int64_t first) {
    const char *start = window->text + first;
    const char *end = start;
    while (start > window->text && end - start < EXAMPLE_BYTES / 2 && !is_line_end(start[-1])) {
        start--;
    }
    while (end < window->text + window->held && !is_line_end(*end) &&
           (end - start < EXAMPLE_BYTES || (*end & 0xC0) == 0x80)) {
        end++;
    }
    REMARK(window->source.file,
           "this is not UTF-8, and is read as %s: line %lld has '%.*s'. If that is garbled, give "
           "--encoding",
           window->encoding, (long long)line_at(window, first), (int)(end - start), start);
}

/* Moves what it can of the first `size` raw bytes to the text. The first `ascii` need no check. */
static thaw_status decode(text_window *window, int64_t ascii, int64_t size) {
    input *file = window->source.file;
    size_t room = (size_t)size * (window->converts ? 4 : 1);
    RESERVE(file->context, &file->memory, window->text, window->held + (int64_t)room + 1);
    char *from = window->raw;
    char *start = window->text + window->held;
    char *to = start;
    if (window->converts) {
        size_t left = (size_t)size;
        iconv(window->converter, &from, &left, &to, &room);
        ascii = 0;
    } else {
        to = mempcpy(to, from, (size_t)size);
        from += size;
    }
    const char *bad =
        (const char *)u8_check((uint8_t *)start + ascii, (size_t)(to - start - ascii));
    from -= bad && !window->converts ? to - bad : 0;
    const char *end = bad ? bad : to;
    const char *nul = memchr(start, '\0', (size_t)(end - start));
    window->held = end - window->text;
    window->raw_size -= from - window->raw;
    memmove(window->raw, from, (size_t)window->raw_size);
    if (nul) {
        return REFUSE(file, line_at(window, nul - window->text),
                      "there is a NUL byte, so this is not text; or if it is UTF-16 without a "
                      "byte-order mark, give --encoding UTF-16LE");
    }
    if ((bad && window->converts) ||
        window->raw_size >= (window->source.is_ended ? 1 : LONGEST_CHARACTER)) {
        return REFUSE(file, line_at(window, window->held),
                      "this is not valid %s, as the text before it is; mend the line, or give "
                      "--encoding",
                      window->encoding);
    }
    return THAW_OK;
}

static thaw_status read_more(text_window *window) {
    int64_t count = 0;
    TRY(bytes_read(&window->source, window->raw + window->raw_size, WINDOW_BYTES, &count));
    window->raw_size += count;
    int64_t ascii = ascii_length(window->raw, window->raw_size);
    if (window->encoding || ascii == window->raw_size) {
        return decode(window, ascii, window->raw_size);
    }
    if (window->raw_size - ascii < LONGEST_CHARACTER && !window->source.is_ended) {
        return decode(window, ascii, ascii);
    }
    int64_t first = window->held + ascii;
    TRY(detect_encoding(window, ascii));
    TRY(decode(window, ascii, window->raw_size));
    if (window->converts) {
        show_example(window, MIN(first, window->held));
    }
    return THAW_OK;
}

/* Holds a byte back, so that CRLF is never cut and the last window is never empty. */
static int64_t whole_lines(const text_window *window) {
    const char *text = window->text;
    int64_t size = MAX(window->held - 1, 0);
    while (size > 0 &&
           !(text[size - 1] == '\n' || (text[size - 1] == '\r' && text[size] != '\n'))) {
        size--;
    }
    return size;
}

thaw_status text_advance(text_window *window, int64_t used, int64_t lines) {
    window->held -= used;
    window->line += lines;
    memmove(window->text, window->text + used, (size_t)window->held);
    int64_t kept = window->size - used;
    do {
        if (window->held > LONGEST_ROW) {
            bool is_one_line = window->size < LONGEST_ROW / 2;
            return REFUSE(window->source.file, line_at(window, is_one_line ? window->size : 0),
                          "the row is longer than %d MB; is a quotation mark never closed?",
                          LONGEST_ROW >> 20);
        }
        TRY(read_more(window));
        window->size = whole_lines(window);
    } while (window->size <= kept && !window->source.is_ended);
    window->is_last = window->source.is_ended;
    if (window->is_last) {
        if (window->held > 0 && !is_line_end(window->text[window->held - 1])) {
            window->text[window->held++] = '\n';
        }
        window->size = window->held;
    }
    return THAW_OK;
}

thaw_status text_open(input *file, text_window *window) {
    *window = (text_window){.line = 1};
    TRY(bytes_open(file, &window->source));
    RESERVE(file->context, &file->memory, window->raw, WINDOW_BYTES + LONGEST_CHARACTER);
    RESERVE(file->context, &file->memory, window->text, 1);
    TRY(file->options.encoding ? set_encoding(window, file->options.encoding) : THAW_OK);
    TRY(text_advance(window, 0, 0));
    if (window->size >= 3 && memcmp(window->text, "\xEF\xBB\xBF", 3) == 0) {
        window->size -= 3;
        window->held -= 3;
        memmove(window->text, window->text + 3, (size_t)window->held);
    }
    return THAW_OK;
}

thaw_status text_close(text_window *window, thaw_status status) {
    if (window->converts) {
        iconv_close(window->converter);
    }
    return bytes_close(&window->source, status);
}
