#include "eval/scorecard.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

/* Differences this small, for their size, are rounding. */
static const double ROUNDING = 1e-9;

typedef struct judging {
    const study *setting;
    int32_t scenario;
    const entrant *models;
    scorecard *card;
    int32_t metrics;
    int32_t *next; /* for each fold: its next examinee */
    /* By model, then by metric: */
    term *own;         /* one user's */
    term *totals;      /* everyone's */
    double *users;     /* how many have a term */
    term *parts;       /* the same, for each part in turn */
    double *influence; /* for each model */
} judging;

static int64_t cell_count(const judging *job) {
    return (int64_t)job->card->models * job->metrics;
}

static void add_terms(const term *added, int64_t count, term *totals) {
    for (int64_t at = 0; at < count; at++) {
        totals[at].sum += added[at].sum;
        totals[at].count += added[at].count;
    }
}

/* Marks the user's scripts in one fold into `terms`; false if the fold does not test them. */
static bool mark_user(const judging *job, int32_t user, int32_t number, term *terms) {
    const study *setting = job->setting;
    const exam *paper = &setting->exams[job->scenario][number];
    if (job->next[number] == paper->count || paper->users[job->next[number]].user != user) {
        return false;
    }
    for (int32_t model = 0; model < job->card->models; model++) {
        script marked = {.setting = setting,
                         .which = &setting->scenarios[job->scenario],
                         .part = &setting->folds[number],
                         .paper = paper,
                         .given = &job->models[model].answers[job->scenario][number],
                         .examinee = job->next[number]};
        mark_script(&marked, terms + (int64_t)model * job->metrics);
    }
    job->next[number]++;
    return true;
}

static double value_of(int32_t metric, term total) {
    double mean = total.count > 0 ? total.sum / total.count : NAN;
    return metric == METRIC_RMSE ? sqrt(mean) : mean;
}

static void find_values(const judging *job) {
    const scorecard *card = job->card;
    int32_t folds = job->setting->rules.folds;
    for (int32_t user = 0; user < count_of(&job->setting->all.data, THAW_USERS); user++) {
        for (int32_t number = 0; number < folds; number++) {
            /* Users are numbered by a hash, so these groups are random. */
            int32_t part = folds > 1 ? number : user % card->parts;
            mark_user(job, user, number, job->parts + part * cell_count(job));
        }
    }
    for (int32_t part = 0; part < card->parts; part++) {
        add_terms(job->parts + part * cell_count(job), cell_count(job), job->totals);
    }
    for (int64_t at = 0; at < cell_count(job); at++) {
        int32_t metric = (int32_t)(at % job->metrics);
        figure *found = &figures_of(card, metric)[at / job->metrics];
        found->value = value_of(metric, job->totals[at]);
        for (int32_t part = 0; part < card->parts; part++) {
            found->parts[part] = value_of(metric, job->parts[part * cell_count(job) + at]);
        }
    }
}

/* How far one user's terms move the value, to first order. */
static double influence_of(int32_t metric, term own, term total) {
    double mean = total.sum / total.count;
    double influence = (own.sum - mean * own.count) / total.count;
    return metric == METRIC_RMSE && mean > 0 ? influence / (2 * sqrt(mean)) : influence;
}

/* Until finish_margins, the margins hold sums of squares, and a model's own is its variance. */
static void add_influences(const judging *job, int32_t metric) {
    figure *figures = figures_of(job->card, metric);
    for (int32_t a = 0; a < job->card->models; a++) {
        int64_t at = (int64_t)a * job->metrics + metric;
        job->influence[a] = influence_of(metric, job->own[at], job->totals[at]);
        job->users[at] += job->own[at].count > 0;
        for (int32_t b = 0; b <= a; b++) {
            double moved = job->influence[a] - (a == b ? 0 : job->influence[b]);
            figures[a].margins[b] += moved * moved;
        }
    }
}

/* The 97.5th percentile of Student's t: exact up to 4 degrees of freedom, and then by the
 * Cornish-Fisher expansion, which is within 0.02% from there on. */
static double t_percentile(double freedom) {
    static const double exact[] = {12.706205, 4.302653, 3.182446, 2.776445};
    if (freedom <= COUNT_OF(exact)) {
        return exact[(int)freedom - 1];
    }
    double x = 1 / freedom;
    return 1.959964 + x * (2.372271 + x * (2.822499 + x * (2.555850 + x * 1.589534)));
}

static double half_width(double squares, double users) {
    return users < 2 ? INFINITY : t_percentile(users - 1) * sqrt(squares * users / (users - 1));
}

static void finish_margins(const judging *job, int32_t metric) {
    figure *figures = figures_of(job->card, metric);
    const double *users = job->users + metric;
    for (int64_t a = 0; a < job->card->models; a++) {
        for (int64_t b = 0; b <= a; b++) {
            double fewer = MIN(users[a * job->metrics], users[b * job->metrics]);
            figures[a].margins[b] = half_width(figures[a].margins[b], fewer);
            figures[b].margins[a] = figures[a].margins[b];
        }
        double own = figures[a].margins[a];
        double most = kind_of_metric(metric)->is_share ? 1 : INFINITY;
        figures[a].low = isfinite(own) ? MAX(figures[a].value - own, 0) : NAN;
        figures[a].high = isfinite(own) ? MIN(figures[a].value + own, most) : NAN;
    }
}

static void find_margins(const judging *job) {
    int32_t folds = job->setting->rules.folds;
    memset(job->next, 0, (size_t)folds * sizeof *job->next);
    for (int32_t user = 0; user < count_of(&job->setting->all.data, THAW_USERS); user++) {
        bool is_tested = false;
        for (int32_t number = 0; number < folds; number++) {
            is_tested |= mark_user(job, user, number, job->own);
        }
        for (int32_t metric = 0; is_tested && metric < job->metrics; metric++) {
            add_influences(job, metric);
        }
        memset(job->own, 0, is_tested ? (size_t)cell_count(job) * sizeof *job->own : 0);
    }
    for (int32_t metric = 0; metric < job->metrics; metric++) {
        finish_margins(job, metric);
    }
}

/* Adds the fold's coverage at each length; `top_rank` is room for each item's best rank. */
static void add_coverage(const study *setting, const exam *paper, const answers *given,
                         int32_t *top_rank, term *terms) {
    int32_t items = count_of(&setting->all.data, THAW_ITEMS);
    bool has_lists = false;
    for (int32_t item = 0; item < items; item++) {
        top_rank[item] = INT32_MAX;
    }
    for (int32_t next = 0; given->lists && next < paper->count; next++) {
        for (int32_t place = 0; place < given->lengths[next]; place++) {
            int32_t item = given->lists[(int64_t)next * setting->longest + place].item;
            top_rank[item] = MIN(top_rank[item], place + 1);
            has_lists = true;
        }
    }
    for (int32_t length = 0; has_lists && length < setting->rules.lengths.count; length++) {
        double shown = 0;
        for (int32_t item = 0; item < items; item++) {
            shown += top_rank[item] <= setting->rules.lengths.at[length];
        }
        add_terms(&(term){shown / paper->catalogue, 1}, 1, &terms[length]);
    }
}

static void find_coverage(const judging *job, int32_t model, int32_t *top_rank) {
    const study *setting = job->setting;
    term terms[MOST_COUNTS] = {0};
    for (int32_t number = 0; number < setting->rules.folds; number++) {
        add_coverage(setting, &setting->exams[job->scenario][number],
                     &job->models[model].answers[job->scenario][number], top_rank, terms);
    }
    for (int32_t length = 0; length < setting->rules.lengths.count; length++) {
        int32_t metric = metric_number(METRIC_COVERAGE, length);
        figures_of(job->card, metric)[model].value = value_of(metric, terms[length]);
    }
}

static thaw_status allocate_figures(thaw_context *context, arena *memory, int64_t count,
                                    scorecard *card) {
    double *room = NULL;
    ALLOCATE(context, memory, card->figures, count);
    ALLOCATE(context, memory, room, count * (card->models + card->parts));
    for (int64_t at = 0; at < count; at++) {
        card->figures[at].margins = room + at * (card->models + card->parts);
        card->figures[at].parts = card->figures[at].margins + card->models;
    }
    return THAW_OK;
}

thaw_status scorecard_make(thaw_context *context, arena *memory, const study *setting,
                           int32_t scenario_index, const entrant *models, int32_t count,
                           scorecard *card) {
    SCRATCH(scratch);
    int32_t folds = setting->rules.folds;
    int32_t *top_rank = NULL;
    *card = (scorecard){.models = count, .parts = folds > 1 ? folds : LONE_FOLD_GROUPS};
    judging job = {setting, scenario_index, models, card, metric_count(&setting->rules)};
    TRY(allocate_figures(context, memory, cell_count(&job), card));
    ALLOCATE(context, &scratch, job.next, folds);
    ALLOCATE(context, &scratch, job.own, cell_count(&job));
    ALLOCATE(context, &scratch, job.totals, cell_count(&job));
    ALLOCATE(context, &scratch, job.users, cell_count(&job));
    ALLOCATE(context, &scratch, job.parts, cell_count(&job) * card->parts);
    ALLOCATE(context, &scratch, job.influence, count);
    ALLOCATE(context, &scratch, top_rank, count_of(&setting->all.data, THAW_ITEMS));
    find_values(&job);
    find_margins(&job);
    for (int32_t model = 0; model < count; model++) {
        find_coverage(&job, model, top_rank);
    }
    return THAW_OK;
}

int32_t best_model(const scorecard *card, int32_t metric) {
    const figure *figures = figures_of(card, metric);
    int direction = kind_of_metric(metric)->direction;
    int32_t best = -1;
    for (int32_t model = 0; direction && model < card->models; model++) {
        if (!isnan(figures[model].value) &&
            (best < 0 || direction * (figures[model].value - figures[best].value) > 0)) {
            best = model;
        }
    }
    return best;
}

bool are_distinct(const scorecard *card, int32_t metric, int32_t a, int32_t b) {
    const figure *figures = figures_of(card, metric);
    return fabs(figures[a].value - figures[b].value) >
           figures[a].margins[b] + ROUNDING * fabs(figures[a].value);
}
