/* The sections of a file, as store.c describes them and store_save.c and store_load.c move them. */
#pragma once

#include "io/divided.h"
#include "io/store.h"

#include <jansson.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors is little-endian");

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

static inline int64_t size_of(const section *part) {
    return part->count * elements[part->type].size;
}
