/* Memory. Every allocation belongs to an arena, which frees them all at once, so a function may
 * return at any point without a leak. An arena is used by one thread at a time. */
#pragma once

#include "base/status.h"

#include <stddef.h>

typedef struct arena {
    struct block *newest;
} arena;

void arena_free(arena *memory);

/* Declares an arena that is freed when its scope ends. */
#define SCRATCH(name) __attribute__((cleanup(arena_free))) arena name = {0}

/* Points `pointer` at `count` zeroed elements, or returns from the caller. */
#define ALLOCATE(context, memory, pointer, count)                                                  \
    do {                                                                                           \
        (pointer) = arena_allocate(context, memory, count, sizeof(__typeof__(*(pointer))));        \
        if (!(pointer)) {                                                                          \
            return THAW_NO_MEMORY;                                                                 \
        }                                                                                          \
    } while (0)

/* The same without the zeros, for working memory that is written before it is read. */
#define ALLOCATE_UNSET(context, memory, pointer, count)                                            \
    do {                                                                                           \
        (pointer) = arena_allocate_unset(context, memory, count, sizeof(__typeof__(*(pointer))));  \
        if (!(pointer)) {                                                                          \
            return THAW_NO_MEMORY;                                                                 \
        }                                                                                          \
    } while (0)

/* Makes room for `count` elements in a growing array that started as NULL, or returns from the
 * caller. The array may move; new elements are not zeroed. Amortised O(1). */
#define RESERVE(context, memory, pointer, count)                                                   \
    do {                                                                                           \
        void *reserved = arena_reserve(context, memory, (void *)(pointer), count,                  \
                                       sizeof(__typeof__(*(pointer))));                            \
        if (!reserved) {                                                                           \
            return THAW_NO_MEMORY;                                                                 \
        }                                                                                          \
        (pointer) = reserved;                                                                      \
    } while (0)

/* Behind the macros. Each sets the message and returns NULL on failure. */
void *arena_allocate(thaw_context *context, arena *memory, int64_t count, size_t size);
void *arena_allocate_unset(thaw_context *context, arena *memory, int64_t count, size_t size);
void *arena_reserve(thaw_context *context, arena *memory, void *array, int64_t count, size_t size);

/* Sets *text to formatted text that lives in the arena. */
THAW_CHECKED PRINTF_LIKE(4) thaw_status
    arena_print(thaw_context *context, arena *memory, char **text, const char *format, ...);

/* Moves everything from one arena to another: how a handle built in scratch memory is kept. */
void arena_adopt(arena *owner, arena *from);

/* Refuses a job that needs more than the machine has. `job` completes "... needs 12 GB". */
THAW_CHECKED thaw_status require_memory(thaw_context *context, double bytes, const char *job);
