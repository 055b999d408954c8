/* The one path to a top-N list: profile, score, filter, select, and fill from popularity. */
#pragma once

#include "query/view.h"

enum { USUAL_LENGTH = 10 };

/* What a kind of list (recommendations, similar items, ...) supplies. */
typedef struct list_source {
    const thaw_view *view;
    const thaw_list_request *request;
    thaw_side asker;  /* the side that request->ids belong to */
    thaw_side listed; /* the side that is listed */
    const char *stage;
    const char *listed_heading;
    const float *popularity; /* for each of the listed side */
    void *shared;
    /* Makes one thread's scorer. */
    thaw_status (*begin)(const struct list_source *source, thaw_context *context, arena *memory,
                         void **scorer);
    /* Scores the listed side, and gives -INFINITY to whatever this asker must not be shown. */
    void (*score)(const struct list_source *source, void *scorer, const profile *asker,
                  ranking *scores);
    /* Optional. */
    void (*explain)(void *scorer, const profile *asker, int32_t listed, reason *why);
} list_source;

THAW_CHECKED thaw_status make_lists(thaw_context *context, const list_source *source,
                                    thaw_table **lists);

/* What fills a list of that side: an item's popularity, or the share of the items a user has. */
THAW_CHECKED thaw_status side_popularity(thaw_context *context, arena *memory,
                                         const thaw_view *view, thaw_side side,
                                         const float **popularity);
