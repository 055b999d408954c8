#include "io/checksum.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "data/texts.h"

#include <inttypes.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { PIECES_TO_A_TASK = 16 };

int64_t count_pieces(const summed_bytes *section) {
    return MAX(divide_up(section->size, PIECE_BYTES), 1);
}

/* Seeded with the name and the place, so that two pieces cannot be exchanged. */
static number_text sum_from(const summed_bytes *section, int64_t first, int64_t piece) {
    number_text sum;
    uint64_t bits = XXH3_64bits_withSeed(first ? section->bytes + first : section->bytes,
                                         (size_t)MIN(PIECE_BYTES, section->size - first),
                                         hash_text(section->name.text, 0) + (uint64_t)piece);
    snprintf(sum.text, sizeof sum.text, "%016" PRIx64, bits);
    return sum;
}

static number_text sum_of(const summed_bytes *section, int64_t piece) {
    return sum_from(section, piece * PIECE_BYTES, piece);
}

void sum_piece(const summed_bytes *alone, int64_t piece) {
    memcpy(alone->sums + piece * SUM_DIGITS, sum_from(alone, 0, piece).text, SUM_DIGITS);
}

static thaw_status write_sums(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const summed_bytes *section = shared;
    for (int64_t piece = first; piece < end; piece++) {
        memcpy(section->sums + piece * SUM_DIGITS, sum_of(section, piece).text, SUM_DIGITS);
    }
    return THAW_OK;
}

thaw_status sum_pieces(thaw_context *context, arena *memory, summed_bytes *section) {
    ALLOCATE(context, memory, section->sums, count_pieces(section) * SUM_DIGITS + 1);
    return parallel_run(context, &(parallel_loop){.count = count_pieces(section),
                                                  .grain = PIECES_TO_A_TASK,
                                                  .shared = section,
                                                  .body = write_sums});
}

typedef struct checking {
    const summed_bytes *section;
    int64_t first;
} checking;

static thaw_status compare_sums(void *shared, worker *self, int64_t first, int64_t end) {
    const checking *job = shared;
    for (int64_t piece = job->first + first; piece < job->first + end; piece++) {
        const char *stored = job->section->sums + piece * SUM_DIGITS;
        if (memcmp(stored, sum_of(job->section, piece).text, SUM_DIGITS) != 0) {
            return FAIL(self->context, THAW_BAD_INPUT,
                        "it is damaged: section '%s' fails its checksum", job->section->name.text);
        }
    }
    return THAW_OK;
}

thaw_status check_pieces(thaw_context *context, const summed_bytes *section, int64_t first,
                         int64_t end) {
    return parallel_run(context, &(parallel_loop){.count = end - first,
                                                  .grain = PIECES_TO_A_TASK,
                                                  .shared = &(checking){section, first},
                                                  .body = compare_sums});
}

thaw_status refuse_section(thaw_context *context, section_name name) {
    return FAIL(context, THAW_BAD_INPUT, "it is damaged: section '%s' is not valid", name.text);
}
