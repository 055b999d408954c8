/* A finished evaluation, and the tables that are made from it. */
#pragma once

#include "data/table.h"
#include "eval/scorecard.h"

enum { MOST_SENTENCES = 8 };

struct thaw_evaluation {
    arena memory;
    study setting;
    int32_t count;
    entrant *models;
    scorecard *cards; /* for each scenario */
    int32_t sentence_count;
    const char *sentences[MOST_SENTENCES];
};

THAW_CHECKED thaw_status write_verdict(thaw_context *context, thaw_evaluation *done);

/* The scenario of that kind in which newcomers reveal the nearest to `level`, or -1. */
int32_t nearest_scenario(const study *setting, bool new_user, bool new_item, int32_t level);

/* The level shown beside 0 where there is no room for all. */
enum { TYPICAL_LEVEL = 5 };

/* Begins a table in `memory` and fills it. */
typedef thaw_status table_maker(thaw_context *context, arena *memory, const thaw_evaluation *done,
                                thaw_table **table);

/* Those of thaw_evaluation_table. */
table_maker tabulate_metrics, tabulate_summary, tabulate_comparisons, tabulate_folds,
    tabulate_predictions, tabulate_lists, tabulate_curves, tabulate_facts;

/* For the report: `label,count` of the ratings or events, and `row,column,density,mean` of users
 * and items in bands, the most active first. */
table_maker tabulate_distribution, tabulate_heat;
