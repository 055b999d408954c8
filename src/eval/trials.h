/* One search for a model's best settings, on validation data split from the log it is given. */
#pragma once

#include "eval/proposals.h"
#include "eval/scorecard.h"

/* A thaw_tune_options, checked and with its defaults filled in. */
typedef struct search_goal {
    const thaw_tune_options *asked;
    thaw_protocol validation; /* asks only what the metric needs */
    int64_t length;           /* what `validation.lengths` points to */
    int32_t metric;
    const char *scenario;
    double seconds; /* for one search; 0 for no limit */
} search_goal;

typedef struct trial {
    proposal tried;
    double value; /* NaN if the model failed */
    double low;
    double high;
    double seconds;
} trial;

/* How the chosen settings stand to the defaults. */
typedef struct contest {
    double chosen;
    double defaults;
    bool is_distinct;
} contest;

typedef struct search_result {
    int64_t count;
    trial *trials; /* the defaults are the first */
    int64_t best;
    bool has_options; /* whether there was anything to search */
    contest outcome;
} search_result;

THAW_CHECKED thaw_status run_trials(thaw_context *context, arena *memory, const thaw_data *log,
                                    const search_goal *goal, search_result *found);

/* Compares two models that have sat the study's one scenario: the chosen, then the defaults. */
THAW_CHECKED thaw_status hold_contest(thaw_context *context, const study *setting,
                                      const entrant pair[2], int32_t metric, contest *outcome);
