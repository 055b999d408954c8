#include "io/divided.h"

#include "base/numbers.h"

/* Brings the bytes of `piece` to the first process's `room`. */
static void fetch_piece(const division *held, const char *own, span piece, char *room) {
    const thaw_team *team = held->team;
    for (int rank = 0; rank < team->size; rank++) {
        span block = block_of(held, rank);
        span part = {MAX(block.first, piece.first), MIN(block.end, piece.end)};
        thaw_parcel sent = {0};
        thaw_parcel received = {0};
        if (span_length(part) > 0 && team->rank == rank) {
            sent = (thaw_parcel){(char *)own + (part.first - block.first), span_length(part), 0};
        }
        if (span_length(part) > 0 && team->rank == 0) {
            received = (thaw_parcel){room + (part.first - piece.first), span_length(part), rank};
        }
        team->swap(team->host, sent, received);
    }
}

static span piece_at(const division *held, int64_t piece) {
    int64_t size = held->first[held->team->size];
    return (span){piece * PIECE_BYTES, MIN((piece + 1) * PIECE_BYTES, size)};
}

static int64_t pieces_in(const division *held) {
    return count_pieces(&(summed_bytes){.size = held->first[held->team->size]});
}

thaw_status divided_sum(thaw_context *context, arena *memory, const division *held,
                        summed_bytes *own) {
    SCRATCH(scratch);
    char *room = NULL;
    ALLOCATE(context, &scratch, room, PIECE_BYTES);
    ALLOCATE(context, memory, own->sums, pieces_in(held) * SUM_DIGITS + 1);
    for (int64_t piece = 0; piece < pieces_in(held); piece++) {
        span place = piece_at(held, piece);
        fetch_piece(held, own->bytes, place, room);
        if (held->team->rank == 0) {
            sum_piece(&(summed_bytes){own->name, room, span_length(place), own->sums}, piece);
        }
    }
    return THAW_OK;
}

thaw_status divided_write(thaw_context *context, const division *held, const void *own,
                          FILE *stream) {
    SCRATCH(scratch);
    char *room = NULL;
    ALLOCATE(context, &scratch, room, PIECE_BYTES);
    for (int64_t piece = 0; piece < pieces_in(held); piece++) {
        span place = piece_at(held, piece);
        fetch_piece(held, own, place, room);
        if (stream) {
            fwrite(room, 1, (size_t)span_length(place), stream);
        }
    }
    return THAW_OK;
}
