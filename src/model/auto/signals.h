/* What the members say of each item for one user: the inputs of `auto`'s two blends. */
#pragma once

#include "model/auto/content.h"
#include "model/auto/members.h"

/* Signals that do not apply to the data are left out, and the rest close ranks. */
typedef enum signal_name {
    /* Of the item alone: */
    SIGNAL_LIKERS,
    SIGNAL_RATERS,
    SIGNAL_SCARCITY, /* 1 with no history, falling as it grows */
    SIGNAL_UNTRAINED,
    SIGNAL_APPEAL_LOG,
    SIGNAL_APPEAL_COUNT,
    SIGNAL_ITEM_BIAS,
    SIGNAL_HEAT_QUICK,
    SIGNAL_HEAT_SLOW,
    SIGNAL_AGE,
    /* Of the item for this user, and summed for all items at once: */
    SIGNAL_EASE,
    SIGNAL_EASE_OPINION, /* from the history weighted by how far each rating is above the usual */
    SIGNAL_NEIGHBOURS,
    SIGNAL_CONTEMPORARY,
    SIGNAL_LATEST_EASE,
    SIGNAL_AFFINITY,
    SIGNAL_CSRNET,
    SIGNAL_CONTENT, /* the first of several */
    /* Products with the item's factors: */
    SIGNAL_FACTORS = SIGNAL_CONTENT + MOST_CONTENT_SIGNALS,
    SIGNAL_FACTOR_SUM, /* from the plain sum of the history's factors */
    SIGNAL_PEERS,      /* from the user's attributes alone */
    SIGNAL_LATEST_FACTORS,
    SIGNAL_TASTE, /* the expected rating beyond both biases */
    SIGNALS,
    FIRST_SUM = SIGNAL_EASE,
    FIRST_PRODUCT = SIGNAL_FACTORS,
} signal_name;

/* Inputs that follow the signals: for both blends, what is known of the user... */
enum { CONTEXT_LENGTH, CONTEXT_SCARCITY, CONTEXT_BIAS, CONTEXTS };
/* ...and for ratings, more of the pair. */
enum {
    PAIR_RATING,
    PAIR_DOUBT,
    PAIR_VOTE,
    PAIR_MEAN,
    PAIR_SPREAD,
    PAIR_ITEM_MEAN,
    PAIR_CSRNET,
    PAIR_INPUTS
};

_Static_assert(SIGNALS <= 32 && SIGNALS + CONTEXTS + PAIR_INPUTS <= BLEND_MOST_INPUTS,
               "too many inputs");

/* Sets plan->signals. */
void choose_signals(const dataset *data, members *plan);

static inline bool has_signal(const members *fitted, signal_name signal) {
    return fitted->signals >> signal & 1;
}

/* How many of the signals before this one there are. */
static inline int32_t signal_place(const members *fitted, signal_name signal) {
    return __builtin_popcount(fitted->signals & ((1U << signal) - 1));
}

/* The members, extended to a catalogue. */
typedef struct signal_source {
    const members *fitted;
    const catalogue *items;
    const kernels *kernel;
    const void *habits;
    const void *tastes;
    const guest_extension *csrnet;
    content_index content;
    dense item_signals;           /* FIRST_SUM x items */
    packed_matrix coarse_signals; /* the same in 8 bits */
    int32_t *fresh;               /* the fresh items, and their factors from pack_factors */
    packed_matrix coarse_fresh;
} signal_source;

THAW_CHECKED thaw_status signals_extend(thaw_context *context, arena *memory, const members *fitted,
                                        const catalogue *items, signal_source *source);
