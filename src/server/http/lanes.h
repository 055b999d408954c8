/* The threads that answer requests which must wait, while their connections are suspended. */
#pragma once

#include "server/http/exchange.h"

enum { MOST_LANE_THREADS = 4 };

typedef struct lane {
    lane_id id;
    engine *engine;
    struct lane *catalogue;
    pthread_mutex_t guard;
    pthread_cond_t has_news;
    exchange *first;
    exchange **end;
    bool is_closed;
    int count;
    pthread_t threads[MOST_LANE_THREADS];
} lane;

/* Opens lanes[id]. Close it even after a failure, and before those that follow it. */
bool lane_open(task *work, lane lanes[LANES], lane_id id, engine *shared);

/* Suspends the connection, and resumes it once the request is handled. False if it is closed. */
bool lane_submit(lane *self, exchange *trip);

/* Handles what waits, and ends the threads. Accepts a zeroed lane. */
void lane_close(lane *self);
