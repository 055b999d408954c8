#include "data/texts.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

thaw_status texts_add(thaw_context *context, arena *memory, texts *list, const char *text) {
    int64_t size = (int64_t)strlen(text) + 1;
    RESERVE(context, memory, list->bytes, list->size + size);
    RESERVE(context, memory, list->start, list->count + 1);
    memcpy(list->bytes + list->size, text, (size_t)size);
    list->start[list->count++] = list->size;
    list->size += size;
    return THAW_OK;
}

uint64_t hash_text(const char *text, uint64_t seed) {
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* The slot that holds the name, or the empty one where it belongs. */
static int32_t *find_slot(const names *dictionary, const char *name, uint64_t hash) {
    uint64_t mask = (uint64_t)dictionary->slot_count - 1;
    uint64_t at = hash & mask;
    while (dictionary->slots[at] &&
           strcmp(name_at(dictionary, dictionary->slots[at] - 1), name) != 0) {
        at = (at + 1) & mask;
    }
    return &dictionary->slots[at];
}

int32_t names_find(const names *dictionary, const char *name) {
    return dictionary->slot_count ? *find_slot(dictionary, name, hash_text(name, 0)) - 1 : -1;
}

static thaw_status double_slots(thaw_context *context, arena *memory, names *dictionary) {
    int64_t count = MAX(2 * dictionary->slot_count, 16);
    RESERVE(context, memory, dictionary->slots, count);
    memset(dictionary->slots, 0, (size_t)count * sizeof *dictionary->slots);
    dictionary->slot_count = count;
    for (int32_t index = 0; index < names_count(dictionary); index++) {
        uint64_t at = hash_text(name_at(dictionary, index), 0);
        while (dictionary->slots[at & (uint64_t)(count - 1)]) {
            at++;
        }
        dictionary->slots[at & (uint64_t)(count - 1)] = index + 1;
    }
    return THAW_OK;
}

static thaw_status add_hashed(thaw_context *context, arena *memory, names *dictionary,
                              const char *name, uint64_t hash, int32_t *index) {
    if (3 * dictionary->list.count >= dictionary->slot_count) {
        TRY(double_slots(context, memory, dictionary));
    }
    int32_t *slot = find_slot(dictionary, name, hash);
    if (!*slot) {
        if (names_count(dictionary) >= INT32_MAX / 2) {
            return FAIL(context, THAW_BAD_INPUT, "more than %d distinct ids", INT32_MAX / 2);
        }
        TRY(texts_add(context, memory, &dictionary->list, name));
        *slot = names_count(dictionary);
    }
    *index = *slot - 1;
    return THAW_OK;
}

thaw_status names_add(thaw_context *context, arena *memory, names *dictionary, const char *name,
                      int32_t *index) {
    return add_hashed(context, memory, dictionary, name, hash_text(name, 0), index);
}

enum { LOOK_AHEAD = 64 };

/* A search reads a slot, then an offset, then the text. Each step is taken for a group of names
 * before the next, so that their cache misses overlap. The first slot is nearly always right. */
thaw_status names_add_all(thaw_context *context, arena *memory, names *dictionary,
                          thaw_strings added, int32_t *indices) {
    for (int64_t first = 0; first < added.count; first += LOOK_AHEAD) {
        int count = (int)MIN(LOOK_AHEAD, added.count - first);
        int guesses = names_count(dictionary) > 0 ? count : 0;
        uint64_t mask = (uint64_t)dictionary->slot_count - 1;
        uint64_t hashes[LOOK_AHEAD];
        for (int at = 0; at < count; at++) {
            hashes[at] = hash_text(added.at[first + at], 0);
        }
        for (int at = 0; at < guesses; at++) {
            indices[first + at] = MAX(dictionary->slots[hashes[at] & mask], 1) - 1;
            __builtin_prefetch(&dictionary->list.start[indices[first + at]]);
        }
        for (int at = 0; at < guesses; at++) {
            const char *guess = name_at(dictionary, indices[first + at]);
            __builtin_prefetch(guess);
            __builtin_prefetch(guess + 31); /* strcmp loads this far at once */
        }
        for (int at = 0; at < count; at++) {
            TRY(add_hashed(context, memory, dictionary, added.at[first + at], hashes[at],
                           &indices[first + at]));
        }
    }
    return THAW_OK;
}

enum { MOST_REMEMBERED = 1 << 14, REMEMBERED_AT_ONCE = 1 << 18 };

/* At most REMEMBERED_AT_ONCE. Only the strings whose address was not seen lately are read. */
static thaw_status add_by_address(thaw_context *context, arena *memory, names *dictionary,
                                  thaw_strings added, int32_t *indices) {
    SCRATCH(scratch);
    uint64_t slots = (uint64_t)MIN(added.count, MOST_REMEMBERED);
    int32_t *latest = NULL; /* by a hash of the address: a place in `unseen` */
    const char **unseen = NULL;
    int32_t *found = NULL;
    int32_t count = 0;
    ALLOCATE(context, &scratch, latest, (int64_t)slots);
    ALLOCATE_UNSET(context, &scratch, unseen, added.count);
    ALLOCATE_UNSET(context, &scratch, found, added.count);
    for (int64_t at = 0; at < added.count; at++) {
        uint64_t hash = (uintptr_t)added.at[at] * 0x9e3779b97f4a7c15U >> 32;
        int32_t *place = &latest[hash * slots >> 32];
        if (count == 0 || unseen[*place] != added.at[at]) {
            *place = count;
            unseen[count++] = added.at[at];
        }
        indices[at] = *place;
    }
    TRY(names_add_all(context, memory, dictionary, (thaw_strings){unseen, count}, found));
    for (int64_t at = 0; at < added.count; at++) {
        indices[at] = found[indices[at]];
    }
    return THAW_OK;
}

thaw_status names_add_repeated(thaw_context *context, arena *memory, names *dictionary,
                               thaw_strings added, int32_t *indices) {
    for (int64_t first = 0; first < added.count; first += REMEMBERED_AT_ONCE) {
        thaw_strings some = {added.at + first, MIN(REMEMBERED_AT_ONCE, added.count - first)};
        TRY(add_by_address(context, memory, dictionary, some, indices + first));
    }
    return THAW_OK;
}

thaw_status names_copy(thaw_context *context, arena *memory, const names *from, names *to) {
    for (int32_t at = 0; at < names_count(from); at++) {
        int32_t index = 0;
        TRY(names_add(context, memory, to, name_at(from, at), &index));
    }
    return THAW_OK;
}

static int compare_names(const void *a, const void *b, void *dictionary) {
    return strcmp(name_at(dictionary, *(const int32_t *)a),
                  name_at(dictionary, *(const int32_t *)b));
}

thaw_status names_alphabetical(thaw_context *context, arena *memory, const names *dictionary,
                               int32_t **order) {
    int32_t count = names_count(dictionary);
    ALLOCATE(context, memory, *order, count);
    for (int32_t at = 0; at < count; at++) {
        (*order)[at] = at;
    }
    qsort_r(*order, (size_t)count, sizeof **order, compare_names, (void *)dictionary);
    return THAW_OK;
}

thaw_status texts_as_strings(thaw_context *context, arena *memory, const texts *list,
                             thaw_strings *strings) {
    const char **lines = NULL;
    ALLOCATE(context, memory, lines, list->count);
    for (int64_t at = 0; at < list->count; at++) {
        lines[at] = text_at(list, at);
    }
    *strings = (thaw_strings){lines, list->count};
    return THAW_OK;
}
