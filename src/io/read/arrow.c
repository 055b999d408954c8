#include "io/read/arrow.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHORT_VIEW = 12, UUID_BYTES = 16 };

typedef struct arrow_cell {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    int64_t at; /* the row, plus the array's offset */
} arrow_cell;

/* An element of one of the cell's buffers, which need not be aligned. */
#define ELEMENT(type, cell, buffer, index)                                                         \
    (*(type *)memcpy(&(type){0}, (const type *)(cell).array->buffers[buffer] + (index),            \
                     sizeof(type)))

thaw_type arrow_type(const struct ArrowSchema *schema) {
    const char *format = schema->dictionary ? schema->dictionary->format : schema->format;
    return strchr("cCsSiIlL", *format) ? THAW_INTEGER
           : strchr("efg", *format)    ? THAW_REAL
                                       : THAW_TEXT;
}

static bool bit_at(const uint8_t *bits, int64_t at) {
    return bits[at / 8] >> at % 8 & 1;
}

bool arrow_has_value(const struct ArrowArray *array, int64_t row) {
    return array->null_count == 0 || array->n_buffers == 0 || !array->buffers[0] ||
           bit_at(array->buffers[0], array->offset + row);
}

static inline int64_t integer_of(arrow_cell cell, char format) {
    switch (format) {
    case 'c':
        return ELEMENT(int8_t, cell, 1, cell.at);
    case 'C':
        return ELEMENT(uint8_t, cell, 1, cell.at);
    case 's':
        return ELEMENT(int16_t, cell, 1, cell.at);
    case 'S':
        return ELEMENT(uint16_t, cell, 1, cell.at);
    case 'i':
        return ELEMENT(int32_t, cell, 1, cell.at);
    case 'I':
        return ELEMENT(uint32_t, cell, 1, cell.at);
    default:
        return ELEMENT(int64_t, cell, 1, cell.at);
    }
}

/* A capital letter in the format means 64-bit offsets. */
static int64_t offset_of(arrow_cell cell, char format, int buffer, int64_t at) {
    return format < 'a' ? ELEMENT(int64_t, cell, buffer, at) : ELEMENT(int32_t, cell, buffer, at);
}

static thaw_status refuse_type(cell_writer *cells, arrow_cell cell) {
    return FAIL(cells->context, THAW_BAD_INPUT,
                "Arrow's type '%.20s' is not read; cast the column, or leave it out",
                cell.schema->format);
}

static float half_to_float(uint16_t bits) {
    int exponent = bits >> 10 & 31;
    float fraction = (float)(bits & 1023);
    float size = exponent == 31  ? (fraction > 0 ? NAN : INFINITY)
                 : exponent == 0 ? ldexpf(fraction, -24)
                                 : ldexpf(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
}

static thaw_status write_string(cell_writer *cells, arrow_cell cell) {
    int64_t first = offset_of(cell, *cell.schema->format, 1, cell.at);
    int64_t size = offset_of(cell, *cell.schema->format, 1, cell.at + 1) - first;
    return size ? write_text(cells, (const char *)cell.array->buffers[2] + first, size) : THAW_OK;
}

/* A view is a size, and then either the text or its start, its buffer and its offset. */
static thaw_status write_view(cell_writer *cells, arrow_cell cell) {
    int32_t size = ELEMENT(int32_t, cell, 1, 4 * cell.at);
    if (size <= SHORT_VIEW) {
        return write_text(cells, (const char *)cell.array->buffers[1] + 16 * cell.at + 4, size);
    }
    const char *bytes = cell.array->buffers[2 + ELEMENT(int32_t, cell, 1, 4 * cell.at + 2)];
    return write_text(cells, bytes + ELEMENT(int32_t, cell, 1, 4 * cell.at + 3), size);
}

/* In hexadecimal, and with a UUID's hyphens if it has a UUID's size. */
static thaw_status write_fixed_bytes(cell_writer *cells, arrow_cell cell) {
    int64_t size = strtol(cell.schema->format + 2, NULL, 10);
    for (int64_t at = 0; at < size; at++) {
        uint8_t byte = ELEMENT(uint8_t, cell, 1, size * cell.at + at);
        char text[] = {'-', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
        bool has_hyphen = size == UUID_BYTES && at >= 4 && at <= 10 && at % 2 == 0;
        TRY(write_text(cells, text + !has_hyphen, 2 + has_hyphen));
    }
    return THAW_OK;
}

/* The format is "d:PRECISION,SCALE[,BITS]". */
static thaw_status write_scaled(cell_writer *cells, arrow_cell cell) {
    char *rest = strchr(cell.schema->format, ',');
    int64_t scale = rest ? strtol(rest + 1, &rest, 10) : 0;
    int64_t bits = rest && *rest ? strtol(rest + 1, NULL, 10) : 128;
    if (bits > 128) {
        return refuse_type(cells, cell);
    }
    __int128 value = bits == 128 ? ELEMENT(__int128, cell, 1, cell.at)
                                 : integer_of(cell, bits == 32 ? 'i' : 'l');
    if (scale < 0 || scale > 27 || value > UINT64_MAX || value < -(__int128)UINT64_MAX) {
        return scale ? write_double(cells, (double)((long double)value / powl(10, scale)))
                     : refuse_type(cells, cell); /* it may be an id, which must not be rounded */
    }
    return write_decimal(cells, value < 0, (uint64_t)(value < 0 ? -value : value), (int)scale);
}

/* The format's second letter: a date, a timestamp, a time of day or a duration; its third: unit. */
static thaw_status write_temporal(cell_writer *cells, arrow_cell cell) {
    char kind = cell.schema->format[1];
    char unit = cell.schema->format[2];
    if (kind == 'i') {
        return refuse_type(cells, cell);
    }
    bool is_narrow = unit == 'D' || (kind == 't' && (unit == 's' || unit == 'm'));
    int64_t count = integer_of(cell, is_narrow ? 'i' : 'l') * (unit == 'D' ? 86400 : 1);
    int64_t in_second = unit == 'm' ? 1000 : unit == 'u' ? 1000000 : unit == 'n' ? 1000000000 : 1;
    int64_t whole = count / in_second;
    double seconds = (double)whole + (double)(count % in_second) / (double)in_second;
    return kind == 'd' || kind == 's' ? write_time(cells, seconds) : write_double(cells, seconds);
}

// NOLINTNEXTLINE(misc-no-recursion)
static thaw_status write_nested(cell_writer *cells, arrow_cell cell) {
    const char *format = cell.schema->format + 1;
    bool is_struct = *format == 's';
    int64_t first = 0;
    int64_t count = cell.schema->n_children;
    if (*format == 'w') {
        count = strtol(format + 2, NULL, 10);
        first = cell.at * count;
    } else if (*format == 'v') {
        first = offset_of(cell, format[1], 1, cell.at);
        count = offset_of(cell, format[1], 2, cell.at);
    } else if (strchr("lLm", *format)) {
        first = offset_of(cell, *format, 1, cell.at);
        count = offset_of(cell, *format, 1, cell.at + 1) - first;
    } else if (!is_struct) {
        return refuse_type(cells, cell);
    }
    for (int64_t at = 0, begun = cells->size; at < count; at++) {
        int64_t child = is_struct ? at : 0;
        TRY(write_text(cells, "|", cells->size > begun));
        TRY(arrow_write(cells, cell.schema->children[child], cell.array->children[child],
                        is_struct ? cell.at : first + at));
    }
    return THAW_OK;
}

// NOLINTNEXTLINE(misc-no-recursion)
thaw_status arrow_write(cell_writer *cells, const struct ArrowSchema *schema,
                        const struct ArrowArray *array, int64_t row) {
    arrow_cell cell = {schema, array, array->offset + row};
    if (row < 0 || row >= array->length) {
        return FAIL(cells->context, THAW_BAD_INPUT, "an index points outside its Arrow array");
    }
    if (*schema->format == 'n' || !arrow_has_value(array, row)) {
        return THAW_OK;
    }
    if (schema->dictionary) {
        return arrow_write(cells, schema->dictionary, array->dictionary,
                           integer_of(cell, *schema->format));
    }
    switch (*schema->format) {
    case 'c':
    case 'C':
    case 's':
    case 'S':
    case 'i':
    case 'I':
    case 'l':
        return write_integer(cells, integer_of(cell, *schema->format));
    case 'L':
        return write_decimal(cells, false, ELEMENT(uint64_t, cell, 1, cell.at), 0);
    case 'b':
        return bit_at(array->buffers[1], cell.at) ? write_text(cells, "true", 4)
                                                  : write_text(cells, "false", 5);
    case 'e':
        return write_float(cells, half_to_float(ELEMENT(uint16_t, cell, 1, cell.at)));
    case 'f':
        return write_float(cells, ELEMENT(float, cell, 1, cell.at));
    case 'g':
        return write_double(cells, ELEMENT(double, cell, 1, cell.at));
    case 'd':
        return write_scaled(cells, cell);
    case 'u':
    case 'U':
    case 'z':
    case 'Z':
        return write_string(cells, cell);
    case 'v':
        return write_view(cells, cell);
    case 'w':
        return write_fixed_bytes(cells, cell);
    case 't':
        return write_temporal(cells, cell);
    case '+':
        return write_nested(cells, cell);
    default:
        return refuse_type(cells, cell);
    }
}
