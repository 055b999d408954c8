/* A list of strings in one buffer, and a dictionary built on it. Both start zeroed. */
#pragma once

#include "base/arena.h"

typedef struct texts {
    int64_t count;
    int64_t size; /* of `bytes`, terminators included */
    char *bytes;
    int64_t *start;
} texts;

/* Valid until the next addition. */
static inline const char *text_at(const texts *list, int64_t index) {
    return list->bytes + list->start[index];
}

THAW_CHECKED thaw_status texts_add(thaw_context *context, arena *memory, texts *list,
                                   const char *text);

/* The strings are borrowed until the next addition; the array of them lives in `memory`. */
THAW_CHECKED thaw_status texts_as_strings(thaw_context *context, arena *memory, const texts *list,
                                          thaw_strings *strings);

/* Distinct strings, numbered in the order of their arrival. */
typedef struct names {
    texts list;
    int64_t slot_count; /* 0 or a power of two */
    int32_t *slots;     /* open addressing; a name's index + 1, or 0 */
} names;

static inline int32_t names_count(const names *dictionary) {
    return (int32_t)dictionary->list.count;
}

static inline const char *name_at(const names *dictionary, int32_t index) {
    return text_at(&dictionary->list, index);
}

/* The name's index, or -1. O(1). */
int32_t names_find(const names *dictionary, const char *name);

/* Finds the name or adds it. */
THAW_CHECKED thaw_status names_add(thaw_context *context, arena *memory, names *dictionary,
                                   const char *name, int32_t *index);

/* The same for many names, several times faster where the dictionary outgrows the cache. */
THAW_CHECKED thaw_status names_add_all(thaw_context *context, arena *memory, names *dictionary,
                                       thaw_strings added, int32_t *indices);

/* names_add_all for strings of which many may be at the same address, as the ids of pairs are. */
THAW_CHECKED thaw_status names_add_repeated(thaw_context *context, arena *memory, names *dictionary,
                                            thaw_strings added, int32_t *indices);

/* Adds every name of `from`, in order. */
THAW_CHECKED thaw_status names_copy(thaw_context *context, arena *memory, const names *from,
                                    names *to);

/* The indices in the order of the names' bytes: a numbering that owes nothing to arrival. */
THAW_CHECKED thaw_status names_alphabetical(thaw_context *context, arena *memory,
                                            const names *dictionary, int32_t **order);

uint64_t hash_text(const char *text, uint64_t seed);
