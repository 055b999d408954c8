/* Mapping a safetensors file, and reading its header. */
#include "base/numbers.h"
#include "io/sections.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_HEADER = 1 << 24 };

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
