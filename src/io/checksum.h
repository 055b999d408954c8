/* A section's checksum: one for each piece of it, so that a part can be checked alone. */
#pragma once

#include "base/arena.h"

enum { PIECE_BYTES = 1 << 20, SUM_DIGITS = 16 };

typedef struct section_name {
    char text[128];
} section_name;

typedef struct summed_bytes {
    section_name name;
    const char *bytes;
    int64_t size;
    char *sums; /* SUM_DIGITS for each piece */
} summed_bytes;

/* At least 1. */
int64_t count_pieces(const summed_bytes *section);

/* Writes one piece's sum at its place in `sums`. Here `bytes` and `size` are that piece's alone. */
void sum_piece(const summed_bytes *alone, int64_t piece);

/* Sets `sums`. */
THAW_CHECKED thaw_status sum_pieces(thaw_context *context, arena *memory, summed_bytes *section);

/* Checks those in [first, end), on every thread. */
THAW_CHECKED thaw_status check_pieces(thaw_context *context, const summed_bytes *section,
                                      int64_t first, int64_t end);

THAW_CHECKED thaw_status refuse_section(thaw_context *context, section_name name);
