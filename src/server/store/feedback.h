/* Feedback: the model's events, with the log's laid over them. */
#pragma once

#include "server/store/entities.h"

/* All that one user did with one item in one way. */
typedef struct feedback {
    const char *user;
    const char *item;
    const char *kind; /* as models spell it */
    const char *type; /* as the client did */
    double value;     /* the rating, or the number of events; NaN once deleted */
    double first_time;
    double last_time;
    double due;          /* it counts from this time; NaN: always */
    const char *remarks; /* Labels and Comment in JSON, or NULL */
    int64_t position;
} feedback;

/* Whose feedback, on what. At least one of the two is given. */
typedef struct pair {
    const char *user;
    const char *item;
} pair;

/* What a visitor is shown lasts only for the call. It returns false to end the visit. */
typedef bool feedback_visitor(task *work, const feedback *one, void *shared);

/* Visits the log's rows, deleted and delayed ones too. */
bool visit_logged_feedback(task *work, pair about, feedback_visitor *visit, void *shared);

/* Visits all the feedback that counts now, in no particular order. */
bool visit_feedback(task *work, pair about, feedback_visitor *visit, void *shared);

/* Whether it is neither deleted nor delayed. */
bool counts_now(const feedback *one);

bool is_rating(const char *kind);

/* Whether the model has just what this row of the log says. */
bool is_absorbed(task *work, const feedback *one);

/* Events add to those before them, unless `overwrites`; a rating always replaces. */
bool store_feedback(task *work, feedback added, bool overwrites);

/* Deletes one kind, or with NULL every kind, and counts what went. */
bool delete_feedback(task *work, pair about, const char *kind, size_t *count);
