#include "io/read/json.h"

#include "base/numbers.h"

#include <jansson.h>
#include <string.h>

enum { LONGEST_KEY = 255, BATCH_FIELDS = 1 << 18 };

typedef struct json_table {
    input *file;
    names keys;
    texts values;
    table_kind kind;
    int64_t open_arrays; /* around the rows */
    bool *is_list;       /* for each key */
    int32_t *key_of;     /* for each value */
    int64_t count;
    struct json_row {
        int64_t line;
        int64_t end; /* in `values` */
    } * rows;
} json_table;

static int64_t skip_over(const text_window *window, int64_t at, const char *bytes) {
    while (at < window->size && strchr(bytes, window->text[at])) {
        at++;
    }
    return at;
}

/* An id may begin with a brace, as a GUID does; an object goes on with a quoted key. Or it may
 * begin with a bracket; an array goes on with a string, or holds nothing but numbers. */
bool is_json(const text_window *window) {
    int64_t first = skip_over(window, 0, " \t\r\n");
    int64_t at = skip_over(window, first, " \t\r\n[");
    if (at == window->size) {
        return false;
    }
    if (window->text[at] != '{') {
        int64_t end = skip_over(window, at, " \t\r\n,0123456789");
        bool are_numbers =
            end == window->size ||
            (window->text[end] == ']' && skip_over(window, end + 1, " \t\r\n") == window->size);
        return at > first && (window->text[at] == '"' || are_numbers);
    }
    at = skip_over(window, at + 1, " \t\r\n");
    return at == window->size || window->text[at] == '"' || window->text[at] == '}';
}

/* NULL for an array or an object. */
static const char *scalar_text(const json_t *value, number_text *space) {
    if (json_is_integer(value)) {
        snprintf(space->text, sizeof space->text, "%lld", (long long)json_integer_value(value));
        return space->text;
    }
    if (json_is_real(value)) {
        *space = format_number(json_real_value(value));
        return space->text;
    }
    if (json_is_boolean(value)) {
        return json_is_true(value) ? "true" : "false";
    }
    return json_is_null(value) ? "" : json_string_value(value);
}

/* Adds to the last value. An array becomes a list, with bars between its members. */
// NOLINTNEXTLINE(misc-no-recursion)
static thaw_status append(json_table *table, json_t *value, int depth) {
    input *file = table->file;
    texts *values = &table->values;
    number_text space;
    const char *text = scalar_text(value, &space);
    if (depth > DEEPEST_JSON) {
        return REFUSE(file, file->line, "the JSON is nested more than %d deep", DEEPEST_JSON);
    }
    if (text) {
        int64_t held = values->size - 1 - values->start[values->count - 1];
        int64_t length = (int64_t)strlen(text) + (held > 0);
        if (held + length > LONGEST_FIELD) {
            return REFUSE(file, file->line, "a field is longer than %d MB", LONGEST_FIELD >> 20);
        }
        RESERVE(file->context, &file->memory, values->bytes, values->size + length);
        stpcpy(stpcpy(values->bytes + values->size - 1, held > 0 ? "|" : ""), text);
        values->size += length;
    }
    for (size_t at = 0; at < json_array_size(value); at++) {
        TRY(append(table, json_array_get(value, at), depth + 1));
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        TRY(append(table, json_object_iter_value(at), depth + 1));
    }
    return THAW_OK;
}

static thaw_status add_value(json_table *table, const char *key, json_t *value, int depth) {
    input *file = table->file;
    int32_t index = 0;
    TRY(names_add(file->context, &file->memory, &table->keys, key, &index));
    if (index == MOST_JSON_KEYS) {
        return REFUSE(file, file->line,
                      "there are more than %d different keys; write one object for each row",
                      MOST_JSON_KEYS);
    }
    RESERVE(file->context, &file->memory, table->key_of, table->values.count + 1);
    table->key_of[table->values.count] = index;
    table->is_list[index] |= json_array_size(value) > 1;
    TRY(texts_add(file->context, &file->memory, &table->values, ""));
    return append(table, value, depth);
}

/* An inner object's keys follow its own: {"user": {"id": 7}} has the column user.id. Those that
 * only give a type, as MongoDB's $oid does, are left out. */
// NOLINTNEXTLINE(misc-no-recursion)
static thaw_status add_object(json_table *table, json_t *object, const char *prefix, int depth) {
    input *file = table->file;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *value = json_object_iter_value(at);
        const char *name = json_object_iter_key(at);
        bool is_type = depth > 1 && *name == '$' && json_object_size(object) == 1;
        char key[LONGEST_KEY + 1];
        if (snprintf(key, sizeof key, "%s%s%s", prefix, depth > 1 && !is_type ? "." : "",
                     is_type ? "" : name) > LONGEST_KEY) {
            return REFUSE(file, file->line, "a key is longer than %d bytes", LONGEST_KEY);
        }
        TRY(json_is_object(value) && depth < DEEPEST_JSON ? add_object(table, value, key, depth + 1)
                                                          : add_value(table, key, value, depth));
    }
    return THAW_OK;
}

static thaw_status add_row(json_table *table, json_t *row, bool is_in_array) {
    input *file = table->file;
    if (!json_is_object(row) && (table->kind != TABLE_OF_IDS || !is_in_array)) {
        return REFUSE(file, file->line,
                      "each row must be a JSON object, such as {\"user\": \"ann\", \"item\": 7}");
    }
    TRY(json_is_object(row) ? add_object(table, row, "", 1) : add_value(table, "id", row, 1));
    RESERVE(file->context, &file->memory, table->rows, table->count + 1);
    table->rows[table->count++] = (struct json_row){file->line, table->values.count};
    return THAW_OK;
}

/* Database tools and web services wrap the rows, as in {"orders": [...]}. */
static thaw_status add_rows(json_table *table, json_t *value) {
    json_t *inner = json_object_iter_value(json_object_iter(value));
    bool has_rows = table->kind == TABLE_OF_IDS ? json_is_array(inner)
                                                : json_is_object(json_array_get(inner, 0));
    if (json_object_size(value) != 1 || !has_rows) {
        return add_row(table, value, table->open_arrays == 1);
    }
    for (size_t at = 0; at < json_array_size(inner); at++) {
        TRY(add_row(table, json_array_get(inner, at), true));
    }
    return THAW_OK;
}

/* Stops before an object that goes on beyond the window. */
static thaw_status gather_window(json_table *table, const text_window *window, int64_t *used) {
    input *file = table->file;
    for (file->line = window->line;;) {
        int64_t first = skip_over(window, *used, " \t\r\n[],");
        file->line += count_lines(window->text + *used, first - *used);
        for (; *used < first; ++*used) {
            table->open_arrays += (window->text[*used] == '[') - (window->text[*used] == ']');
        }
        if (first == window->size) {
            return THAW_OK;
        }
        json_error_t error;
        json_t *object =
            json_loadb(window->text + first, (size_t)(window->size - first),
                       JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
        if (!object) {
            bool goes_on =
                !window->is_last && json_error_code(&error) == json_error_premature_end_of_input;
            return goes_on ? THAW_OK
                           : REFUSE(file, file->line, "this is not valid JSON: %s", error.text);
        }
        thaw_status status = add_rows(table, object);
        json_decref(object);
        TRY(status);
        file->line += count_lines(window->text + first, error.position);
        *used += error.position;
    }
}

static void spread(const json_table *table, int64_t row, char **fields, text_row *spread_row) {
    *spread_row = (text_row){table->rows[row].line, fields, names_count(&table->keys)};
    for (int column = 0; column < spread_row->count; column++) {
        fields[column] = table->values.bytes + table->values.size - 1;
    }
    for (int64_t at = row ? table->rows[row - 1].end : 0; at < table->rows[row].end; at++) {
        fields[table->key_of[at]] = table->values.bytes + table->values.start[at];
        spread_row->filled++;
    }
}

static thaw_status deliver(const json_table *table, const row_reader *reader) {
    input *file = table->file;
    int width = names_count(&table->keys);
    int64_t batch = MIN(MAX(BATCH_FIELDS / width, SAMPLE_ROWS), table->count);
    text_row *rows = NULL;
    char **fields = NULL;
    ALLOCATE(file->context, &file->memory, rows, batch + 1);
    ALLOCATE(file->context, &file->memory, fields, (batch + 1) * width);
    rows[batch] = (text_row){table->rows[0].line, fields + batch * width, width, width};
    for (int column = 0; column < width; column++) {
        rows[batch].fields[column] = (char *)name_at(&table->keys, column);
    }
    for (int64_t first = 0; first < table->count; first += batch) {
        int count = (int)MIN(batch, table->count - first);
        for (int at = 0; at < count; at++) {
            spread(table, first + at, fields + (int64_t)at * width, &rows[at]);
        }
        table_top top = {width, &rows[batch], rows, MIN(count, SAMPLE_ROWS),
                         .is_list = table->is_list};
        TRY(first == 0 ? reader->recognise(file, reader->shared, &top) : THAW_OK);
        TRY(reader->take(file, reader->shared, rows, count));
    }
    return THAW_OK;
}

thaw_status read_json(input *file, text_window *window, const row_reader *reader) {
    json_table table = {.file = file, .kind = reader->kind};
    ALLOCATE(file->context, &file->memory, table.is_list, MOST_JSON_KEYS);
    for (bool is_done = false; !is_done;) {
        int64_t used = 0;
        TRY(gather_window(&table, window, &used));
        is_done = window->is_last;
        TRY(is_done ? THAW_OK : text_advance(window, used, file->line - window->line));
    }
    if (table.open_arrays > 0) {
        return REFUSE(file, 0, "the JSON array is never closed; is the file cut short?");
    }
    file->line = 0;
    return names_count(&table.keys) > 0 ? deliver(&table, reader) : THAW_OK;
}
