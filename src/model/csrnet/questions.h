/* What the network is asked: users' histories and candidates, which name rows of its vectors. */
#pragma once

#include "nn/layers.h"

enum { PAIR_SIGNALS = 10 };

typedef struct questions {
    int32_t count; /* of sequences */
    int32_t *first_event;
    int32_t *first_query;
    int32_t *event_item;
    dense event_value; /* the same in every column */
    int32_t *query_user;
    int32_t *query_item;
    dense signals;
    dense prior; /* what the first stage makes of each output */
} questions;

typedef struct question_room {
    int32_t sequences;
    int32_t events;
    int32_t queries;
    int32_t hidden; /* the network's */
    int32_t outputs;
} question_room;

typedef struct past_event {
    int32_t item;
    float value; /* scaled for the network */
} past_event;

/* They start empty. */
THAW_CHECKED thaw_status questions_allocate(thaw_context *context, arena *memory,
                                            question_room room, questions *made);
void questions_clear(questions *asked);

/* Events and queries belong to the sequence that was added last. */
void questions_add_sequence(questions *asked);
void questions_add_event(questions *asked, past_event event);
/* Returns the query's row, whose signals and prior are still to be filled. */
int32_t questions_add_query(questions *asked, int32_t user, int32_t item);

static inline sequences order_of(const questions *asked) {
    return (sequences){asked->count, asked->first_event, asked->first_query};
}
