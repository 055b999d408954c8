#include "model/auto/rough.h"

#include "base/best.h"
#include "base/sort.h"

#include <string.h>

enum {
    MOST_LISTS = 1500,
    LEADERS = 6, /* of the trained and of the untrained items in each list */
    ROWS_AT_ONCE = 128,
};

/* Below 1, the fit cares for less likely items too. */
static const float SHARPNESS = 0.8F;
/* The share of the leaders that the margins cover. */
static const double COVERED = 0.998;
/* The lists of users with no history repeat a few leaders, and none shows the rounding to 8 bits.
 */
static const float LEAST_MARGIN = 0.3F;

typedef struct imitation {
    const kernels *kernel;
    const members *plan;
    const examples *lists;
    const blend *network;
    int32_t signals;
    /* Of one list. The last column of the centred `terms` is the network's score. */
    dense terms;
    float scores[BLEND_BATCH];
    float shares[BLEND_BATCH];
    int32_t every[BLEND_BATCH];
} imitation;

/* The share of the user's likes that each candidate stands for. False for an empty list. */
static bool find_shares(imitation *job, int64_t list) {
    signal_set signals = example_signals(job->lists, list);
    const float *weights = example_row(job->lists, list, WEIGHT_ROW);
    float total = 0;
    job->kernel->blend_signals(job->network, &signals, job->scores);
    for (int at = 0; at < BLEND_BATCH; at++) {
        job->shares[at] = SHARPNESS * (job->scores[at] - job->scores[0]);
    }
    job->kernel->exponentiate(job->shares, BLEND_BATCH, 0);
    for (int at = 0; at < BLEND_BATCH; at++) {
        total += weights[at] * job->shares[at];
    }
    for (int at = 0; total > 0 && at < BLEND_BATCH; at++) {
        job->shares[at] *= weights[at] / total;
    }
    return total > 0;
}

static float mean_of(const imitation *job, const float *values) {
    float mean = 0;
    for (int at = 0; at < BLEND_BATCH; at++) {
        mean += job->shares[at] * values[at];
    }
    return mean;
}

static void fill_terms(const imitation *job, int64_t list) {
    const float multiples[ROUGH_TERMS] = {
        1, *example_row(job->lists, list, job->signals + CONTEXT_LENGTH),
        *example_row(job->lists, list, job->signals + CONTEXT_SCARCITY)};
    for (int32_t input = 0; input < job->signals; input++) {
        const float *given = example_row(job->lists, list, input);
        bool is_product = input >= signal_place(job->plan, FIRST_PRODUCT);
        float values[BLEND_BATCH];
        for (int at = 0; at < BLEND_BATCH; at++) {
            values[at] = is_product ? given[at] * fabsf(given[at]) : given[at];
        }
        float mean = mean_of(job, values);
        for (int at = 0; at < BLEND_BATCH; at++) {
            for (int term = 0; term < ROUGH_TERMS; term++) {
                dense_row(job->terms, at)[term * job->signals + input] =
                    multiples[term] * (values[at] - mean);
            }
        }
    }
    float mean = mean_of(job, job->scores);
    for (int at = 0; at < BLEND_BATCH; at++) {
        dense_row(job->terms, at)[job->terms.columns - 1] = job->scores[at] - mean;
    }
}

static int64_t list_stride(const imitation *job) {
    return MAX(divide_up(job->lists->batches, MOST_LISTS), 1);
}

/* Least squares. `weights` comes zeroed, and as long as a row of the terms. */
static thaw_status solve(thaw_context *context, imitation *job, float *weights) {
    SCRATCH(scratch);
    int32_t unknowns = job->terms.columns - 1;
    dense gram = {0};
    TRY(dense_allocate(context, &scratch, unknowns, unknowns + 1, &gram));
    for (int64_t list = 0; list < job->lists->batches; list += list_stride(job)) {
        if (find_shares(job, list)) {
            fill_terms(job, list);
            job->kernel->add_outer_products(
                job->terms, (weighted_rows){BLEND_BATCH, job->every, job->shares}, gram);
        }
    }
    for (int32_t row = 0; row < unknowns; row++) {
        weights[row] = dense_row(gram, row)[unknowns];
        dense_row(gram, row)[unknowns] = 0;
        dense_row(gram, row)[row] = dense_row(gram, row)[row] * 1.001F + 0.01F;
    }
    gram.columns = unknowns;
    job->kernel->factorise(gram);
    job->kernel->solve_factorised(gram, NULL, weights);
    return THAW_OK;
}

/* By how much the network's score passes the rough one, for the leaders of some lists. */
typedef struct shortfalls {
    int64_t count;
    float values[MOST_LISTS * LEADERS];
    keyed order[2 * MOST_LISTS * LEADERS];
} shortfalls;

/* With -1 as the last weight, a row of the terms gives by how much the rough score is too high. */
static void add_shortfalls(const imitation *job, int64_t list, const float *weights,
                           bool is_untrained, shortfalls *seen) {
    const float *untrained =
        example_row(job->lists, list, signal_place(job->plan, SIGNAL_UNTRAINED));
    scored room[LEADERS];
    best leaders = {.entries = room, .capacity = LEADERS};
    for (int at = 0; at < BLEND_BATCH; at++) {
        if (job->shares[at] > 0 && (untrained[at] > 0) == is_untrained) {
            best_offer(&leaders, (scored){job->scores[at], at});
        }
    }
    for (int at = 0; at < leaders.count; at++, seen->count++) {
        float excess = 0;
        job->kernel->score_rows(job->terms, &room[at].index, 1, weights, &excess);
        seen->values[seen->count] = -excess;
        seen->order[seen->count] = (keyed){key_of_number(-excess), seen->count};
    }
}

static float margin_of(shortfalls *seen) {
    if (seen->count == 0) {
        return WIDEST_MARGIN;
    }
    sort_keyed(seen->order, seen->order + seen->count, seen->count);
    float margin = seen->values[seen->order[(int64_t)(COVERED * (double)seen->count)].index];
    return MAX(margin, LEAST_MARGIN);
}

static thaw_status find_margins(thaw_context *context, imitation *job, const float *weights,
                                rough_blend *rough) {
    SCRATCH(scratch);
    shortfalls(*seen)[2] = NULL; /* as the margins are */
    ALLOCATE(context, &scratch, seen, 2);
    for (int64_t list = 0; list < job->lists->batches; list += list_stride(job)) {
        bool has_history = *example_row(job->lists, list, job->signals + CONTEXT_LENGTH) > 0;
        if (find_shares(job, list)) {
            fill_terms(job, list);
            add_shortfalls(job, list, weights, false, &seen[has_history][0]);
            add_shortfalls(job, list, weights, true, &seen[has_history][1]);
        }
    }
    for (int at = 0; at < 4; at++) {
        rough->margins[at / 2][at % 2] = margin_of(&seen[at / 2][at % 2]);
    }
    return THAW_OK;
}

thaw_status rough_fit(thaw_context *context, const members *plan, const examples *lists,
                      const blend *network, rough_blend *rough) {
    SCRATCH(scratch);
    imitation job = {NULL, plan, lists, network, signal_place(plan, SIGNALS)};
    float *weights = NULL;
    TRY(kernels_choose(context, &job.kernel));
    TRY(dense_allocate(context, &scratch, BLEND_BATCH, ROUGH_TERMS * job.signals + 1, &job.terms));
    ALLOCATE(context, &scratch, weights, job.terms.stride);
    for (int at = 0; at < BLEND_BATCH; at++) {
        job.every[at] = at;
    }
    TRY(solve(context, &job, weights));
    for (signal_name signal = 0; signal < SIGNALS; signal++) {
        for (int term = 0; term < ROUGH_TERMS && has_signal(plan, signal); term++) {
            rough->weights[term][signal] = weights[term * job.signals + signal_place(plan, signal)];
        }
    }
    weights[job.terms.columns - 1] = -1;
    return find_margins(context, &job, weights, rough);
}

static void add_sums(const signal_reader *reader, const float *weights, float *scores) {
    int32_t rows[FIRST_PRODUCT];
    float chosen[FIRST_PRODUCT];
    int32_t count = 0;
    for (signal_name signal = FIRST_SUM; signal < FIRST_PRODUCT; signal++) {
        rows[count] = (int32_t)signal - FIRST_SUM;
        chosen[count] = weights[signal];
        count += has_signal(reader->source->fitted, signal);
    }
    reader->source->kernel->add_rows(reader->sums, (weighted_rows){count, rows, chosen}, scores);
}

/* The products' directions add up to one among the habits' factors and one among the tastes'. */
static float weight_of_factor(const signal_reader *reader, const float *weights, int32_t factor) {
    int32_t habits = reader->habits->gram.columns;
    if (factor >= habits) {
        return weights[SIGNAL_TASTE] * direction_of(reader, SIGNAL_TASTE)[factor - habits];
    }
    float sum = 0;
    for (int signal = FIRST_PRODUCT; signal < SIGNAL_TASTE; signal++) {
        sum += weights[signal] * direction_of(reader, signal)[factor];
    }
    return sum;
}

static void add_item_signals(const signal_source *source, const float *weights, float *scores) {
    int32_t rows[FIRST_SUM];
    for (int32_t row = 0; row < FIRST_SUM; row++) {
        rows[row] = row;
    }
    source->kernel->add_packed_rows(source->coarse_signals,
                                    (weighted_rows){FIRST_SUM, rows, weights}, NULL,
                                    (float *const[2]){scores});
}

/* The trained items' table has a fresh item as training left it, so those are summed apart. */
static void add_products(const signal_reader *reader, const float *weights, float *scores) {
    const signal_source *source = reader->source;
    const catalogue *items = source->items;
    int32_t total =
        reader->habits->gram.columns + (reader->tastes ? reader->tastes->gram.columns : 0);
    memset(reader->of_fresh, 0, (size_t)dense_stride(items->fresh_count) * sizeof *scores);
    for (int32_t at = 0; at < items->fresh_count; at++) {
        reader->of_fresh[at] = scores[source->fresh[at]];
    }
    for (int32_t first = 0; first < total; first += ROWS_AT_ONCE) {
        int32_t rows[ROWS_AT_ONCE];
        float chosen[ROWS_AT_ONCE];
        weighted_rows some = {0, rows, chosen};
        for (int32_t row = first; row < MIN(first + ROWS_AT_ONCE, total); row++) {
            rows[some.count] = row;
            chosen[some.count] = weight_of_factor(reader, weights, row);
            some.count += chosen[some.count] != 0;
        }
        source->kernel->add_packed_rows(source->fitted->coarse, some, NULL,
                                        (float *const[2]){scores});
        source->kernel->add_packed_rows(source->coarse_fresh, some, NULL,
                                        (float *const[2]){reader->of_fresh});
    }
    for (int32_t at = 0; at < items->fresh_count; at++) {
        scores[source->fresh[at]] = reader->of_fresh[at];
    }
}

void rough_score(const rough_blend *rough, const signal_reader *reader, float *scores) {
    float weights[SIGNALS];
    for (int signal = 0; signal < SIGNALS; signal++) {
        weights[signal] = rough->weights[0][signal] +
                          rough->weights[1][signal] * reader->context[CONTEXT_LENGTH] +
                          rough->weights[2][signal] * reader->context[CONTEXT_SCARCITY];
    }
    add_sums(reader, weights, scores);
    add_item_signals(reader->source, weights, scores);
    add_products(reader, weights, scores);
}
