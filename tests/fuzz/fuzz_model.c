/* Alters a small model of some registered kind, repairs its checksums so that loading reaches the
 * validation behind them, and asks every question of what loads.
 *
 * The input is a script: one byte chooses the model, and each `edit` after it changes the file. */
#include "fuzz/harness.h"
#include "io/sections.h"
#include "support/job.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_MODELS = 64, MOST_SECTIONS = 1024 };

typedef struct place {
    uint64_t seed; /* of the checksum */
    size_t sum;    /* these three are offsets in the file */
    size_t first;
    size_t end;
    size_t width; /* of an element */
    bool is_real;
} place;

typedef struct specimen {
    char *bytes;
    size_t size;
    size_t body;
    int count;
    place sections[MOST_SECTIONS];
} specimen;

typedef struct edit {
    uint16_t section;
    uint16_t element;
    uint8_t action;
    uint8_t value[8];
} __attribute__((packed)) edit;

static thaw_context context = {.threads = 1};
static specimen specimens[MOST_MODELS];
static int specimen_count;

static void find_sections(specimen *model) {
    memcpy(&model->body, model->bytes, sizeof(uint64_t));
    json_t *header = json_loadb(model->bytes + 8, model->body, 0, NULL);
    model->body += 8;
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(header, name, entry) {
        const char *type = NULL;
        json_int_t first = 0;
        json_int_t end = 0;
        char key[160];
        if (json_unpack(entry, "{s:s,s:[II]}", "dtype", &type, "data_offsets", &first, &end) == 0 &&
            first < end && model->count < MOST_SECTIONS) {
            size_t length = (size_t)snprintf(key, sizeof key, "\"%s\":\"", name);
            const char *found = memmem(model->bytes, model->body, key, length);
            model->sections[model->count++] =
                (place){.seed = hash_text(name, 0),
                        .sum = (size_t)(found - model->bytes) + length,
                        .first = model->body + (size_t)first,
                        .end = model->body + (size_t)end,
                        .width = strtoul(type + 1, NULL, 10) / 8,
                        .is_real = *type == 'F'};
        }
    }
    json_decref(header);
}

static void add_specimen(thaw_train_options options, bool is_rated) {
    thaw_data *data = NULL;
    thaw_model *model = NULL;
    char path[] = "/tmp/thaw-fuzz-XXXXXX";
    close(mkstemp(path));
    insist(!job_data(&context, is_rated, &data) && !thaw_train(&context, data, &options, &model) &&
               !thaw_model_save(&context, model, path),
           &context);
    specimen *added = &specimens[specimen_count++];
    FILE *file = fopen(path, "rbe");
    fseek(file, 0, SEEK_END);
    added->size = (size_t)ftell(file);
    added->bytes = malloc(added->size);
    insist(pread(fileno(file), added->bytes, added->size, 0) == (ssize_t)added->size, &context);
    fclose(file);
    unlink(path);
    find_sections(added);
    thaw_model_free(model);
    thaw_data_free(data);
}

static void write_extreme(const place *part, uint8_t choice, char *element) {
    const double reals[] = {0, -1, NAN, INFINITY, -INFINITY, 3e38, -3e38, 1e-44, 1e300, 1e10};
    const int64_t integers[] = {0, -1, 1, 255, INT32_MAX, INT32_MIN, INT64_MAX, 1 << 20};
    double real = reals[choice % COUNT_OF(reals)];
    float single = fabs(real) == 1e300 ? 1e30F : (float)real;
    const void *value = part->width == sizeof real ? (const void *)&real : &single;
    memcpy(element, part->is_real ? value : &integers[choice % COUNT_OF(integers)], part->width);
}

static void apply(const specimen *model, edit change, char *bytes, size_t *size) {
    const place *part = &model->sections[change.section % model->count];
    char *element = bytes + part->first + change.element * part->width % (part->end - part->first);
    size_t anywhere = (size_t)change.section << 16 | change.element;
    if (change.action == UINT8_MAX) {
        *size = anywhere % model->size;
    } else if (change.action >= 240) {
        bytes[anywhere % model->body] = (char)change.value[0];
    } else if (change.action % 4 == 0) {
        memcpy(element, change.value, part->width);
    } else if (change.action % 4 == 1) {
        *element = (char)(*element + change.value[0] % 9 - 4);
    } else {
        /* One element, or all from there on. */
        const char *end = change.action % 4 == 2 ? element + 1 : bytes + part->end;
        for (; element < end; element += part->width) {
            write_extreme(part, change.value[0], element);
        }
    }
    char sum[SUM_DIGITS + 1];
    snprintf(sum, sizeof sum, "%016" PRIx64,
             XXH3_64bits_withSeed(bytes + part->first, part->end - part->first, part->seed));
    memcpy(bytes + part->sum, sum, SUM_DIGITS);
}

/* The linker sends store_array here. In the mapped file a read past a section would land in the
 * next one, unseen; in a copy AddressSanitizer catches it. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(store_array) __real_store_array, __wrap_store_array;

thaw_status __wrap_store_array(store file, const char *name, element type, void *address_of_pointer,
                               int64_t count) {
    TRY(__real_store_array(file, name, type, address_of_pointer, count));
    if (file.is_loading) {
        const char *mapped = NULL;
        char *copy = NULL;
        ALLOCATE(file.context, file.memory, copy, count * elements[type].size);
        memcpy(&mapped, address_of_pointer, sizeof mapped);
        memcpy(copy, mapped, (size_t)(count * elements[type].size));
        memcpy(address_of_pointer, &copy, sizeof copy);
    }
    return THAW_OK;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void use(const char *path, bool is_altered) {
    thaw_model *model = NULL;
    thaw_view *view = NULL;
    if (!thaw_model_load(&context, path, &model) && !job_view(&context, model, &view)) {
        for (int query = 0; query < JOB_QUERIES; query++) {
            insist(!job_query(&context, model, view, query) || is_altered, &context);
        }
    }
    insist(view || is_altered, &context);
    thaw_view_free(view);
    thaw_model_free(model);
}

int LLVMFuzzerInitialize(const int *count, char ***words) {
    (void)count;
    (void)words;
    for (const model_kind *const *kind = registry; *kind; kind++) {
        thaw_train_options options = {.model = (*kind)->name, .settings = job_settings(*kind)};
        add_specimen(options, true);
        add_specimen(options, false);
    }
    /* Each of these gives ubcf's index other sections. */
    static const char *const variants[] = {"compare=ratings", "missing=zero", "measure=pearson",
                                           "measure=affinity"};
    for (int at = 0; at < COUNT_OF(variants); at++) {
        add_specimen((thaw_train_options){.model = "ubcf", .settings = {variants + at, 1}}, true);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size == 0) {
        return 0;
    }
    const specimen *model = &specimens[bytes[0] % specimen_count];
    size_t length = model->size;
    char *altered = memcpy(malloc(length), model->bytes, length);
    for (size_t at = 1; at + sizeof(edit) <= size; at += sizeof(edit)) {
        edit change;
        memcpy(&change, bytes + at, sizeof change);
        apply(model, change, altered, &length);
    }
    use(as_file(altered, length), size > sizeof(edit));
    free(altered);
    return 0;
}
