#include "eval/metrics.h"

#include "base/numbers.h"

#include <math.h>

static const metric_kind kinds[METRIC_KINDS] = {
    [METRIC_RMSE] = {"rmse", -1},
    [METRIC_MAE] = {"mae", -1},
    [METRIC_SMAPE] = {"smape", -1},
    [METRIC_ACCURACY] = {"accuracy", 1, true},
    [METRIC_LIKED_PRECISION] = {"precision", 1, true},
    [METRIC_LIKED_RECALL] = {"recall", 1, true},
    [METRIC_LIKED_F1] = {"f1", 1, true},
    [METRIC_AUC] = {"auc", 1, true},
    [METRIC_INTERVAL_COVERAGE] = {"interval_coverage", 0, true},
    [METRIC_INTERVAL_WIDTH] = {"interval_width", 0},
    [METRIC_NEW_LIKED] = {"new_liked", 0, true},
    [METRIC_NDCG] = {"ndcg", 1, true},
    [METRIC_PRECISION] = {"precision", 1, true},
    [METRIC_RECALL] = {"recall", 1, true},
    [METRIC_F1] = {"f1", 1, true},
    [METRIC_MAP] = {"map", 1, true},
    [METRIC_MRR] = {"mrr", 1, true},
    [METRIC_HIT_RATE] = {"hit_rate", 1, true},
    [METRIC_TP] = {"tp", 1},
    [METRIC_FP] = {"fp", -1},
    [METRIC_FN] = {"fn", -1},
    [METRIC_TN] = {"tn", 1},
    [METRIC_TPR] = {"tpr", 1, true},
    [METRIC_FPR] = {"fpr", -1, true},
    [METRIC_COVERAGE] = {"coverage", 0, true},
    [METRIC_NOVELTY] = {"novelty", 0},
    [METRIC_NEW_SHOWN] = {"new_shown", 0, true},
};

const metric_kind *kind_of_metric(int32_t metric) {
    return &kinds[metric < PLAIN_METRICS ? metric
                                         : PLAIN_METRICS + (metric - PLAIN_METRICS) % LIST_METRICS];
}

metric_label metric_name(const plan *rules, int32_t metric) {
    metric_label label;
    const char *name = kind_of_metric(metric)->name;
    if (metric < PLAIN_METRICS) {
        snprintf(label.text, sizeof label.text, "%s", name);
    } else {
        snprintf(label.text, sizeof label.text, "%s@%d", name,
                 rules->lengths.at[(metric - PLAIN_METRICS) / LIST_METRICS]);
    }
    return label;
}

int32_t main_metric(const plan *rules) {
    return metric_number(rules->asks_lists ? METRIC_NDCG : METRIC_RMSE, rules->main_length);
}

static void add(term *total, double sum, double count) {
    total->sum += sum;
    total->count += count;
}

/* A user's own ratio, which counts once where it is defined. */
static void add_ratio(term *total, double above, double below) {
    if (below > 0) {
        add(total, above / below, 1);
    }
}

static void mark_rating(const script *marked, int64_t at, term *terms) {
    const source *all = &marked->setting->all;
    const answers *given = marked->given;
    double truth = all->data.matrix.value[marked->paper->pairs[at]];
    double error = fabs(given->rating[at] - truth);
    bool is_liked = truth >= all->liked_from;
    bool is_expected = given->rating[at] >= all->liked_from;
    add(&terms[METRIC_RMSE], error * error, 1);
    add(&terms[METRIC_MAE], error, 1);
    add(&terms[METRIC_SMAPE], error > 0 ? 2 * error / (fabs(truth) + fabs(given->rating[at])) : 0,
        1);
    add(&terms[METRIC_ACCURACY], is_liked == is_expected, 1);
    add(&terms[METRIC_LIKED_PRECISION], is_liked && is_expected, is_expected);
    add(&terms[METRIC_LIKED_RECALL], is_liked && is_expected, is_liked);
    add(&terms[METRIC_LIKED_F1], 2 * (is_liked && is_expected), is_liked + is_expected);
    if (given->low && given->high && given->low[at] <= given->high[at]) {
        add(&terms[METRIC_INTERVAL_COVERAGE], given->low[at] <= truth && truth <= given->high[at],
            1);
        add(&terms[METRIC_INTERVAL_WIDTH], given->high[at] - given->low[at], 1);
    }
}

/* Sums over the top of a list. */
typedef struct tally {
    double shown;
    double hits;
    double gain;
    double ideal_gain;
    double precisions; /* at each hit */
    double reciprocal_rank;
    double surprise;
    double new_items;
} tally;

static void tally_place(const script *marked, int32_t liked, listed_item entry, tally *top) {
    const fold *part = marked->part;
    top->shown++;
    double discount = entry.is_hit || top->shown <= liked ? 1 / log2(top->shown + 1) : 0;
    top->ideal_gain += top->shown <= liked ? discount : 0;
    if (entry.is_hit) {
        top->hits++;
        top->gain += discount;
        top->precisions += top->hits / top->shown;
        top->reciprocal_rank = MAX(top->reciprocal_rank, 1 / top->shown);
    }
    top->surprise += log2((part->trained_users + 1.0) / (part->trained_raters[entry.item] + 1.0));
    top->new_items += part->is_new[THAW_ITEMS][entry.item];
}

/* `terms` is placed so that the ids of the list metrics index those of this length. */
static void mark_top(const tally *top, const examinee *asked, term *terms) {
    double liked = asked->liked;
    double misses = top->shown - top->hits;
    double is_counted = liked > 0;
    add_ratio(&terms[METRIC_NDCG], top->gain, top->ideal_gain);
    add_ratio(&terms[METRIC_PRECISION], top->hits, top->shown);
    add_ratio(&terms[METRIC_RECALL], top->hits, liked);
    add_ratio(&terms[METRIC_F1], 2 * top->hits, top->shown + liked);
    add_ratio(&terms[METRIC_MAP], top->precisions, MIN(top->shown, liked));
    add(&terms[METRIC_MRR], top->reciprocal_rank, is_counted);
    add(&terms[METRIC_HIT_RATE], top->hits > 0, is_counted);
    add(&terms[METRIC_TP], top->hits, 1);
    add(&terms[METRIC_FP], misses, 1);
    add(&terms[METRIC_FN], liked - top->hits, 1);
    add(&terms[METRIC_TN], asked->eligible - liked - misses, 1);
    add_ratio(&terms[METRIC_TPR], top->hits, liked);
    add_ratio(&terms[METRIC_FPR], misses, asked->eligible - liked);
    add_ratio(&terms[METRIC_NOVELTY], top->surprise, top->shown);
}

static void mark_list(const script *marked, const examinee *asked, term *terms) {
    const study *setting = marked->setting;
    const counts *lengths = &setting->rules.lengths;
    const listed_item *list = marked->given->lists + (int64_t)marked->examinee * setting->longest;
    int32_t length = marked->given->lengths[marked->examinee];
    tally top = {0};
    for (int32_t next = 0, place = 0; next < lengths->count; next++) {
        for (; place < MIN(length, lengths->at[next]); place++) {
            tally_place(marked, asked->liked, list[place], &top);
        }
        mark_top(&top, asked, terms + (int64_t)next * LIST_METRICS);
        if (marked->which->is_pool) {
            add_ratio(&terms[metric_number(METRIC_NEW_SHOWN, next)], top.new_items, top.shown);
        }
    }
}

void mark_script(const script *marked, term *terms) {
    const source *all = &marked->setting->all;
    const examinee *asked = &marked->paper->users[marked->examinee];
    double new_liked = 0;
    for (int64_t at = asked->first; at < asked->first + asked->count; at++) {
        int64_t pair = marked->paper->pairs[at];
        if (marked->given->rating && all->pairs[pair].is_rated) {
            mark_rating(marked, at, terms);
        }
        new_liked += all->pairs[pair].is_liked &&
                     marked->part->is_new[THAW_ITEMS][member_of(all, pair, THAW_ITEMS)];
    }
    if (marked->given->auc) {
        term own = marked->given->auc[marked->examinee];
        add(&terms[METRIC_AUC], own.sum, own.count);
    }
    if (gets_list(marked->setting, asked)) {
        mark_list(marked, asked, terms);
        add_ratio(&terms[METRIC_NEW_LIKED], new_liked, marked->which->is_pool ? asked->liked : 0);
    }
}
