#include "io/read/cells.h"

#include "base/times.h"
#include "io/read/input.h"

#include <math.h>
#include <string.h>
#include <unistr.h>

enum { MOST_DECIMALS = 27, LONGEST_NUMBER = 32 };

static inline thaw_status make_room(cell_writer *cells, int64_t more) {
    if (cells->size + more > cells->room) {
        RESERVE(cells->context, &cells->memory, cells->bytes, 2 * (cells->size + more));
        cells->room = 2 * (cells->size + more);
    }
    return THAW_OK;
}

thaw_status end_cell(cell_writer *cells) {
    TRY(make_room(cells, 1));
    cells->bytes[cells->size++] = '\0';
    return THAW_OK;
}

thaw_status write_text(cell_writer *cells, const char *text, int64_t size) {
    if (size < 0 || size > LONGEST_FIELD) {
        return FAIL(cells->context, THAW_BAD_INPUT, "a cell is longer than %d MB",
                    LONGEST_FIELD >> 20);
    }
    TRY(make_room(cells, size + 1));
    char *copy = cells->bytes + cells->size;
    bool is_plain = true;
    for (int64_t at = 0; at < size; at++) {
        copy[at] = text[at];
        is_plain &= (signed char)text[at] > 0;
    }
    if (!is_plain && (memchr(text, 0, size) || u8_check((const uint8_t *)text, size))) {
        return FAIL(cells->context, THAW_BAD_INPUT, "a cell holds a NUL, or is not UTF-8 text");
    }
    cells->size += size;
    return THAW_OK;
}

thaw_status write_decimal(cell_writer *cells, bool is_negative, uint64_t digits, int decimals) {
    for (; decimals > 0 && digits % 10 == 0; decimals--) {
        digits /= 10;
    }
    int places = 1;
    for (uint64_t rest = digits; rest >= 10; rest /= 10) {
        places++;
    }
    places = MAX(places, decimals + 1);
    TRY(make_room(cells, LONGEST_NUMBER));
    cells->bytes[cells->size] = '-'; /* or else a digit replaces it */
    cells->size += is_negative + places + (decimals > 0);
    char *next = cells->bytes + cells->size;
    for (int place = 0; place < places; place++) {
        if (place == decimals && place > 0) {
            *--next = '.';
        }
        *--next = (char)('0' + digits % 10);
        digits /= 10;
    }
    return THAW_OK;
}

thaw_status write_integer(cell_writer *cells, int64_t value) {
    return write_decimal(cells, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

/* Takes the fewest decimals that read back as the same number, or else 18 digits, which always do.
 * The C library's formatting is ten times slower. */
static thaw_status write_real(cell_writer *cells, double value, bool is_single) {
    double size = fabs(value);
    if (size < 1e18 && size == (double)(int64_t)size) {
        return write_integer(cells, (int64_t)value);
    }
    long double scale = 10;
    for (int decimals = 1; size < 1e16 && decimals <= MOST_DECIMALS; decimals++) {
        double rough = size * (double)scale;
        if (rough >= 1e17) {
            return write_decimal(cells, value < 0, (uint64_t)(size * scale + 0.5L), decimals);
        }
        double digits = (double)(int64_t)(rough + 0.5);
        double read = digits / (double)scale;
        if (digits < 1e15 && decimals <= 22 && (is_single ? (float)read : read) == size) {
            return write_decimal(cells, value < 0, (uint64_t)digits, decimals);
        }
        scale *= 10;
    }
    number_text written = isnan(value) ? (number_text){""} : format_number(value);
    return write_text(cells, written.text, (int64_t)strlen(written.text));
}

thaw_status write_double(cell_writer *cells, double value) {
    return write_real(cells, value, false);
}

thaw_status write_float(cell_writer *cells, float value) {
    return write_real(cells, value, true);
}

thaw_status write_time(cell_writer *cells, double unix_seconds) {
    if (!cells->writes_dates || !(fabs(unix_seconds) < 1e12)) {
        return write_double(cells, unix_seconds);
    }
    number_text written = format_date(unix_seconds);
    return write_text(cells, written.text, (int64_t)strlen(written.text));
}
