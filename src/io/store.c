#include "io/store.h"

#include "base/numbers.h"
#include "data/texts.h"
#include "io/divided.h"
#include "io/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors is little-endian");

enum { HEADER_ALIGNMENT = 64, LONGEST_HEADER = 1 << 24, LARGE_FILE = 32 << 20 };

static const struct {
    const char *name;
    int64_t size;
} elements[] = {{"U8", 1}, {"I16", 2}, {"I32", 4}, {"I64", 8}, {"F32", 4}, {"F64", 8}};

typedef struct section {
    section_name name;
    element type;
    int64_t count;
    const void *bytes;
    const char *sums; /* when saving */
    division held;    /* when saving, if `bytes` has only this process's part */
} section;

typedef struct sections {
    json_t *header;
    /* When saving: */
    section *list;
    int count;
    /* When loading: */
    const char *body;
    int64_t body_size;
    int64_t claimed;
    const char *path;
    deferred *later; /* NULL unless checks are being deferred */
} sections;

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

static int64_t size_of(const section *part) {
    return part->count * elements[part->type].size;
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

/* Wider elements first: the layout allows no gaps, and this aligns every array. */
static void order_by_width(sections *all) {
    for (int next = 1; next < all->count; next++) {
        section moved = all->list[next];
        int at = next;
        for (; at > 0 && elements[all->list[at - 1].type].size < elements[moved.type].size; at--) {
            all->list[at] = all->list[at - 1];
        }
        all->list[at] = moved;
    }
}

static bool fill_header(sections *all) {
    all->header = json_pack("{s:{s:s,s:s}}", "__metadata__", "format", "thaw", "format_version",
                            format_number(FORMAT_VERSION).text);
    json_t *metadata = json_object_get(all->header, "__metadata__");
    int failures = 0;
    json_int_t first = 0;
    for (const section *part = all->list; part < all->list + all->count; part++) {
        json_int_t end = first + size_of(part);
        failures |= json_object_set_new(metadata, part->name.text, json_string(part->sums));
        failures |= json_object_set_new(
            all->header, part->name.text,
            json_pack("{s:s,s:[I],s:[II]}", "dtype", elements[part->type].name, "shape",
                      (json_int_t)part->count, "data_offsets", first, end));
        first = end;
    }
    return !failures;
}

/* All but the first process of a team have no stream, and only send it their parts. */
static thaw_status write_body(thaw_context *context, const sections *all, FILE *stream) {
    for (const section *part = all->list; part < all->list + all->count; part++) {
        TRY(report_progress(context, "Saving", part - all->list, all->count));
        if (part->held.team) {
            TRY(divided_write(context, &part->held, part->bytes, stream));
        } else if (stream && part->count > 0) {
            fwrite(part->bytes, (size_t)size_of(part), 1, stream);
        }
    }
    return THAW_OK;
}

static thaw_status write_sections(thaw_context *context, const void *content, FILE *stream) {
    const sections *all = content;
    size_t text_size = json_dumpb(all->header, NULL, 0, JSON_COMPACT);
    uint64_t size = divide_up((int64_t)text_size + 8, HEADER_ALIGNMENT) * HEADER_ALIGNMENT - 8;
    fwrite(&size, sizeof size, 1, stream);
    if ((text_size == 0 || json_dumpf(all->header, stream, JSON_COMPACT) != 0) && !ferror(stream)) {
        return FAIL(context, THAW_NO_MEMORY, "out of memory");
    }
    fprintf(stream, "%*s", (int)(size - text_size), "");
    return write_body(context, all, stream);
}

static ssize_t fill_sink(void *shared, const char *bytes, size_t size) {
    byte_sink *sink = shared;
    if (sink->size < sink->room) {
        memcpy(sink->bytes + sink->size, bytes, MIN(size, (size_t)(sink->room - sink->size)));
    }
    sink->size += (int64_t)size;
    return (ssize_t)size;
}

static thaw_status write_to_sink(thaw_context *context, const sections *all, byte_sink *sink) {
    FILE *stream = fopencookie(sink, "w", (cookie_io_functions_t){.write = fill_sink});
    if (!stream) {
        return FAIL(context, THAW_NO_MEMORY, "out of memory");
    }
    thaw_status status = write_sections(context, all, stream);
    fclose(stream);
    return status;
}

/* To the sink if there is one, and otherwise to the path. */
static thaw_status save(thaw_context *context, const char *path, byte_sink *sink,
                        store_function describe, void *content) {
    SCRATCH(scratch);
    sections all = {0};
    TRY(describe((store){.context = context, .memory = &scratch, .sections = &all}, content));
    order_by_width(&all);
    if (team_rank(context->team) > 0) {
        return write_body(context, &all, NULL);
    }
    thaw_status status = !fill_header(&all) ? FAIL(context, THAW_NO_MEMORY, "out of memory")
                         : sink             ? write_to_sink(context, &all, sink)
                                            : replace_file(context, path, write_sections, &all);
    json_decref(all.header);
    return status;
}

thaw_status store_save(thaw_context *context, const char *path, store_function describe,
                       void *content) {
    return save(context, path, NULL, describe, content);
}

thaw_status store_save_bytes(thaw_context *context, byte_sink *sink, store_function describe,
                             void *content) {
    return save(context, NULL, sink, describe, content);
}

thaw_status mapping_copy(thaw_context *context, const void *bytes, int64_t size, mapping *mapped) {
    if (size <= 8) {
        return FAIL(context, THAW_BAD_INPUT, "these bytes are too few to be a thaw model");
    }
    void *copy =
        mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED) {
        return FAIL(context, THAW_NO_MEMORY, "out of memory");
    }
    *mapped = (mapping){memcpy(copy, bytes, (size_t)size), (size_t)size};
    return THAW_OK;
}

/* `expected` completes "it is not ...". */
static thaw_status map_file(thaw_context *context, const char *path, const char *expected,
                            mapping *mapped) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return FAIL(context, THAW_FILE_ERROR, "%s", strerror(errno));
    }
    struct stat file = {0};
    bool is_possible = fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 8;
    void *bytes =
        is_possible ? mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, descriptor, 0) : NULL;
    int cause = errno;
    close(descriptor);
    if (!is_possible) {
        return FAIL(context, THAW_BAD_INPUT, "it is not %s", expected);
    }
    if (bytes == MAP_FAILED) {
        return FAIL(context, THAW_FILE_ERROR, "%s", strerror(cause));
    }
    *mapped = (mapping){bytes, (size_t)file.st_size};
    return THAW_OK;
}

static thaw_status read_header(thaw_context *context, mapping mapped, const char *expected,
                               sections *all) {
    const char *bytes = mapped.bytes;
    uint64_t size = 0;
    memcpy(&size, bytes, sizeof size);
    if (size > LONGEST_HEADER || size % 8 != 0 || bytes[8] != '{') {
        return FAIL(context, THAW_BAD_INPUT, "it is not %s", expected);
    }
    if (size > mapped.size - 8) {
        return FAIL(context, THAW_BAD_INPUT, "it is truncated: the header is cut off");
    }
    all->header = json_loadb(bytes + 8, size, JSON_REJECT_DUPLICATES, NULL);
    all->body = bytes + 8 + size;
    all->body_size = (int64_t)(mapped.size - 8 - size);
    return THAW_OK;
}

static thaw_status check_format(thaw_context *context, const sections *all) {
    const char *format = "";
    const char *version = "";
    if (json_unpack(all->header, "{s:{s:s,s:s}}", "__metadata__", "format", &format,
                    "format_version", &version) != 0 ||
        strcmp(format, "thaw") != 0) {
        return FAIL(context, THAW_BAD_INPUT, "it is not a thaw model, or its header is damaged");
    }
    if (strcmp(version, format_number(FORMAT_VERSION).text) != 0) {
        return FAIL(context, THAW_BAD_INPUT,
                    "it has format version %s and this thaw reads up to %d; upgrade thaw", version,
                    FORMAT_VERSION);
    }
    return THAW_OK;
}

static thaw_status load_sections(store file, const char *path, store_function describe,
                                 void *content, mapping *mapped) {
    const char *expected = "a thaw model; 'thaw train' makes one";
    TRY(mapped->bytes ? THAW_OK : map_file(file.context, path, expected, mapped));
    TRY(read_header(file.context, *mapped, expected, file.sections));
    TRY(check_format(file.context, file.sections));
    TRY(describe(file, content));
    if (file.sections->claimed != file.sections->body_size) {
        return FAIL(file.context, THAW_BAD_INPUT, "it is damaged: some bytes belong to no section");
    }
    return THAW_OK;
}

static thaw_status finish_loading(store file, const char *path, thaw_status status) {
    json_decref(file.sections->header);
    if (status != THAW_OK) {
        set_message(file.context, "cannot load %s: %s", path, file.context->message);
    }
    return status;
}

thaw_status store_load(thaw_context *context, arena *memory, const char *path,
                       store_function describe, void *content, mapping *mapped) {
    sections all = {.path = path};
    store file = {.context = context, .memory = memory, .is_loading = true, .sections = &all};
    return finish_loading(file, path, load_sections(file, path, describe, content, mapped));
}

static thaw_status import_sections(store file, const char *path, store_function describe,
                                   void *content) {
    __attribute__((cleanup(mapping_close))) mapping mapped = {0};
    const char *expected = "a safetensors file";
    TRY(map_file(file.context, path, expected, &mapped));
    TRY(read_header(file.context, mapped, expected, file.sections));
    return describe(file, content);
}

thaw_status store_import(thaw_context *context, const char *path, store_function describe,
                         void *content) {
    sections all = {0};
    store file = {.context = context, .is_loading = true, .sections = &all};
    return finish_loading(file, path, import_sections(file, path, describe, content));
}

void mapping_close(mapping *mapped) {
    if (mapped->bytes) {
        munmap(mapped->bytes, mapped->size);
    }
    *mapped = (mapping){0};
}
