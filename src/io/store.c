#include "io/store.h"

#include "io/sections.h"

#include <math.h>
#include <string.h>

enum { LARGE_FILE = 32 << 20 };

static section_name full_name(store file, const char *name) {
    section_name full;
    snprintf(full.text, sizeof full.text, "%s%s", file.prefix, name);
    return full;
}

store store_part(store file, const char *name) {
    size_t used = strlen(file.prefix);
    snprintf(file.prefix + used, sizeof file.prefix - used, "%s.", name);
    return file;
}

thaw_status store_require(store file, const char *name, bool condition) {
    return condition ? THAW_OK : refuse_section(file.context, full_name(file, name));
}

store store_by_user(store file, const int64_t *start, int64_t width) {
    file.user_start = start;
    file.user_width = width;
    return file;
}

thaw_status store_defer(store file, dataset *data) {
    sections *all = file.sections;
    char *path = NULL;
    if (!file.is_loading || all->body_size < LARGE_FILE) {
        return THAW_OK;
    }
    TRY(arena_print(file.context, file.memory, &path, "%s", all->path));
    ALLOCATE(file.context, file.memory, all->later, 1);
    all->later->path = path;
    data->unchecked = all->later;
    return deferred_open(file.context, file.memory, count_of(data, THAW_USERS), all->later);
}

thaw_status store_settle(store file, const dataset *data) {
    file.sections->later = NULL;
    return check_every_user(file.context, data);
}

thaw_status store_check_rows(store file, row_rules rules) {
    deferred *later = file.user_width ? file.sections->later : NULL;
    rules.name = full_name(file, "index");
    if (!later) {
        return file.is_loading ? check_rows(file.context, &rules, 0, rules.matrix.rows) : THAW_OK;
    }
    RESERVE(file.context, file.memory, later->rules, later->rules_count + 1);
    later->rules[later->rules_count++] = rules;
    return THAW_OK;
}

static thaw_status defer_section(store file, summed_bytes summed, element type) {
    deferred *later = file.sections->later;
    deferred_array array = {summed, file.user_start, file.user_width * elements[type].size};
    TRY(arena_print(file.context, file.memory, &array.section.sums, "%s", summed.sums));
    ALLOCATE(file.context, file.memory, array.is_piece_checked, count_pieces(&summed));
    RESERVE(file.context, file.memory, later->arrays, later->array_count + 1);
    later->arrays[later->array_count++] = array;
    return THAW_OK;
}

static bool has_shape(const json_t *sizes, const int64_t *shape, int dimensions) {
    bool is_same = json_array_size(sizes) == (size_t)dimensions;
    for (int at = 0; is_same && at < dimensions; at++) {
        const json_t *size = json_array_get(sizes, at);
        is_same = json_is_integer(size) && json_integer_value(size) == shape[at];
    }
    return is_same;
}

static thaw_status locate_section(store file, const char *name, const int64_t *shape,
                                  int dimensions, section *wanted) {
    sections *all = file.sections;
    const char *type = "";
    json_t *sizes = NULL;
    json_int_t first = 0;
    json_int_t end = 0;
    int unpacked = json_unpack(all->header, "{s:{s:s,s:o,s:[II!]}}", wanted->name.text, "dtype",
                               &type, "shape", &sizes, "data_offsets", &first, &end);
    int64_t size = elements[wanted->type].size;
    TRY(store_require(file, name,
                      unpacked == 0 && strcmp(type, elements[wanted->type].name) == 0 &&
                          has_shape(sizes, shape, dimensions) && first >= 0 && first <= end &&
                          first % size == 0 && (end - first) % size == 0 &&
                          (end - first) / size == wanted->count));
    if (end > all->body_size) {
        return FAIL(file.context, THAW_BAD_INPUT, "it is truncated: section '%s' is cut off",
                    wanted->name.text);
    }
    wanted->bytes = all->body + first;
    all->claimed += end - first;
    return THAW_OK;
}

static thaw_status find_section(store file, const char *name, section *wanted) {
    TRY(locate_section(file, name, &wanted->count, 1, wanted));
    summed_bytes summed = {wanted->name, wanted->bytes, size_of(wanted)};
    int unpacked = json_unpack(file.sections->header, "{s:{s:s}}", "__metadata__",
                               wanted->name.text, &summed.sums);
    TRY(store_require(file, name,
                      unpacked == 0 &&
                          (int64_t)strlen(summed.sums) == count_pieces(&summed) * SUM_DIGITS));
    if (file.user_width && file.sections->later) {
        return defer_section(file, summed, wanted->type);
    }
    return check_pieces(file.context, &summed, 0, count_pieces(&summed));
}

thaw_status store_tensor(store file, const char *name, const int64_t *shape, int dimensions,
                         const float **values) {
    section part = {.name = full_name(file, name), .type = ELEMENT_F32, .count = 1};
    for (int at = 0; at < dimensions; at++) {
        part.count *= shape[at];
    }
    if (locate_section(file, name, shape, dimensions, &part) != THAW_OK) {
        return FAIL(file.context, THAW_BAD_INPUT,
                    "its tensor '%s' is missing, cut off, or not float32 of the right shape",
                    part.name.text);
    }
    *values = part.bytes;
    return THAW_OK;
}

thaw_status store_array(store file, const char *name, element type, void *address_of_pointer,
                        int64_t count) {
    section part = {.name = full_name(file, name), .type = type, .count = count};
    if (file.is_loading) {
        TRY(find_section(file, name, &part));
        memcpy(address_of_pointer, &part.bytes, sizeof part.bytes);
        return THAW_OK;
    }
    sections *all = file.sections;
    memcpy(&part.bytes, address_of_pointer, sizeof part.bytes);
    summed_bytes summed = {part.name, part.bytes, size_of(&part)};
    if (file.holders) {
        TRY(divide_as_held(file.context, file.memory, file.holders, summed.size, &part.held));
        part.count = part.held.first[file.holders->size] / elements[type].size;
    }
    TRY(file.holders ? divided_sum(file.context, file.memory, &part.held, &summed)
                     : sum_pieces(file.context, file.memory, &summed));
    part.sums = summed.sums;
    RESERVE(file.context, file.memory, all->list, all->count + 1);
    all->list[all->count++] = part;
    return THAW_OK;
}

bool store_has(store file, const char *name, const void *pointer) {
    return file.is_loading ? json_object_get(file.sections->header, full_name(file, name).text)
                           : pointer;
}

/* The value is copied, since its owner may be gone by the time the file is written. */
static thaw_status store_word(store file, const char *name, element type, void *value) {
    int64_t *word = NULL;
    if (!file.is_loading) {
        ALLOCATE(file.context, file.memory, word, 1);
        memcpy(word, value, sizeof *word);
    }
    TRY(store_array(file, name, type, &word, 1));
    if (file.is_loading) {
        memcpy(value, word, sizeof *word);
    }
    return THAW_OK;
}

thaw_status store_real(store file, const char *name, double *value) {
    TRY(store_word(file, name, ELEMENT_F64, value));
    return store_require(file, name, isfinite(*value));
}

thaw_status store_size(store file, const char *name, int64_t *value, int64_t most) {
    TRY(store_word(file, name, ELEMENT_I64, value));
    return store_require(file, name, *value >= 0 && *value <= most);
}

thaw_status store_count(store file, const char *name, int32_t *value, int32_t most) {
    int64_t wide = *value;
    TRY(store_size(file, name, &wide, most));
    if (file.is_loading) {
        *value = (int32_t)wide;
    }
    return THAW_OK;
}
