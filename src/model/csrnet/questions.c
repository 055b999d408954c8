#include "model/csrnet/questions.h"

thaw_status questions_allocate(thaw_context *context, arena *memory, question_room room,
                               questions *made) {
    ALLOCATE(context, memory, made->first_event, room.sequences + 1);
    ALLOCATE(context, memory, made->first_query, room.sequences + 1);
    ALLOCATE(context, memory, made->event_item, room.events);
    ALLOCATE(context, memory, made->query_user, room.queries);
    ALLOCATE(context, memory, made->query_item, room.queries);
    TRY(dense_allocate(context, memory, room.events, room.hidden, &made->event_value));
    TRY(dense_allocate(context, memory, room.queries, PAIR_SIGNALS, &made->signals));
    TRY(dense_allocate(context, memory, room.queries, room.outputs, &made->prior));
    questions_clear(made);
    return THAW_OK;
}

void questions_clear(questions *asked) {
    asked->count = 0;
    asked->event_value.rows = 0;
    asked->signals.rows = 0;
    asked->prior.rows = 0;
}

void questions_add_sequence(questions *asked) {
    asked->count++;
    asked->first_event[asked->count] = asked->event_value.rows;
    asked->first_query[asked->count] = asked->prior.rows;
}

void questions_add_event(questions *asked, past_event event) {
    int32_t row = asked->first_event[asked->count]++;
    asked->event_value.rows++;
    asked->event_item[row] = event.item;
    for (int32_t column = 0; column < asked->event_value.columns; column++) {
        dense_row(asked->event_value, row)[column] = event.value;
    }
}

int32_t questions_add_query(questions *asked, int32_t user, int32_t item) {
    int32_t row = asked->first_query[asked->count]++;
    asked->signals.rows++;
    asked->prior.rows++;
    asked->query_user[row] = user;
    asked->query_item[row] = item;
    return row;
}
