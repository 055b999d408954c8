/* The metrics, as each user's terms. A study's metrics are numbered: first the plain ones, then
 * those of lists, for each length in turn. */
#pragma once

#include "eval/answers.h"

typedef enum metric_id {
    METRIC_RMSE,
    METRIC_MAE,
    METRIC_SMAPE,
    METRIC_ACCURACY,
    METRIC_LIKED_PRECISION,
    METRIC_LIKED_RECALL,
    METRIC_LIKED_F1,
    METRIC_AUC,
    METRIC_INTERVAL_COVERAGE,
    METRIC_INTERVAL_WIDTH,
    METRIC_NEW_LIKED,
    PLAIN_METRICS,
    METRIC_NDCG = PLAIN_METRICS,
    METRIC_PRECISION,
    METRIC_RECALL,
    METRIC_F1,
    METRIC_MAP,
    METRIC_MRR,
    METRIC_HIT_RATE,
    METRIC_TP,
    METRIC_FP,
    METRIC_FN,
    METRIC_TN,
    METRIC_TPR,
    METRIC_FPR,
    METRIC_COVERAGE, /* not a mean over users, so it has no terms */
    METRIC_NOVELTY,
    METRIC_NEW_SHOWN,
    METRIC_KINDS,
    LIST_METRICS = METRIC_KINDS - PLAIN_METRICS,
} metric_id;

typedef struct metric_kind {
    const char *name;
    int direction; /* 1: more is better; -1: less is; 0: neither */
    bool is_share; /* lies between 0 and 1 */
} metric_kind;

static inline int32_t metric_count(const plan *rules) {
    return PLAIN_METRICS + LIST_METRICS * rules->lengths.count;
}

/* `length` is an index into the plan's lengths; a plain metric ignores it. */
static inline int32_t metric_number(metric_id id, int32_t length) {
    return (int32_t)id + (id < PLAIN_METRICS ? 0 : length * LIST_METRICS);
}

const metric_kind *kind_of_metric(int32_t metric);

typedef struct metric_label {
    char text[32];
} metric_label;

/* Such as "rmse" or "ndcg@10". */
metric_label metric_name(const plan *rules, int32_t metric);

/* NDCG at the main length, or RMSE where there are no lists. */
int32_t main_metric(const plan *rules);

/* One user's answers in one exam. */
typedef struct script {
    const study *setting;
    const scenario *which;
    const fold *part;
    const exam *paper;
    const answers *given;
    int32_t examinee;
} script;

/* Adds to `terms`, which has a place for each metric. */
void mark_script(const script *marked, term *terms);
