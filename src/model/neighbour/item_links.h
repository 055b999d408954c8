/* The links between similar items that `ibcf` answers from. */
#pragma once

#include "model/neighbour/neighbour.h"

/* In `taste` and `habit`, row j holds the items that feedback on j says something about. */
typedef struct item_links {
    sparse taste; /* j's weight in the item's predicted rating */
    sparse habit; /* how much likelier someone who likes j is to like the item */
    /* The items most similar to j, as neighbour_likeness has them. Without a `start` unless it is
     * asked for, and one of the neighbourhoods compares in just that way. */
    sparse nearest;
    int32_t depth; /* set before fitting: how many of those to keep, at most `k` */
} item_links;

/* Links among the trained items. */
THAW_CHECKED thaw_status links_fit(const training *job, const neighbour_options *options,
                                   item_links *links);

THAW_CHECKED thaw_status links_leave_empty(const training *job, item_links *links);

/* Links between the catalogue's fresh items and the trained ones. O(ratings) if there are any. */
THAW_CHECKED thaw_status links_fold_in(thaw_context *context, arena *memory,
                                       const neighbour_options *options, const catalogue *items,
                                       item_links *links);

THAW_CHECKED thaw_status links_store(store file, const dataset *data, item_links *links);
