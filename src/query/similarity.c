/* Similarities straight from data, with no model. */
#include "base/numbers.h"
#include "base/parallel.h"
#include "data/share.h"
#include "data/table.h"
#include "kernel/device.h"
#include "similarity/search.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct comparing {
    const thaw_similarity_request *request;
    const names *ids;
    sparse rows;
    search *index;
    scored *pairs;
    thaw_table *table;
} comparing;

thaw_status thaw_list_measures(thaw_context *context, thaw_table **measures) {
    SCRATCH(memory);
    thaw_table *table = NULL;
    *measures = NULL;
    TRY(table_begin(context, &memory, (const heading[]){{"measure"}, {"summary"}}, 2, &table));
    for (int at = 0; at < MEASURE_COUNT; at++) {
        TRY(table_add_row(context, table,
                          (const cell[]){{measure_names[at]}, {measure_summaries[at]}}));
    }
    *measures = table_finish(table);
    return THAW_OK;
}

static thaw_status check_request(thaw_context *context, const thaw_similarity_request *request,
                                 measure *chosen) {
    if (request->missing && !is_listed(request->missing, "pairwise zero")) {
        return FAIL(context, THAW_BAD_ARGUMENT, "missing is 'pairwise' or 'zero', not '%s'",
                    request->missing);
    }
    if (request->top < 0 || (request->top > 0 && request->a.at) ||
        request->a.count != request->b.count || request->between > THAW_ITEMS) {
        return FAIL(context, THAW_BAD_ARGUMENT, "ask for either a top, or as many `a` as `b`");
    }
    if (uses_device(context) && request->top == 0) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "comparing given pairs has no form for a GPU; a top has one");
    }
    *chosen = MEASURE_BCDCOR;
    while (request->measure && strcasecmp(measure_names[*chosen], request->measure) != 0) {
        if (++*chosen == MEASURE_COUNT) {
            set_message(context, "there is no measure '%s'; the measures are", request->measure);
            for (int at = 0; at < MEASURE_COUNT; at++) {
                set_message(context, "%s%s %s", context->message, at ? "," : "", measure_names[at]);
            }
            return THAW_BAD_ARGUMENT;
        }
    }
    TRY(search_check_device(context, *chosen));
    return thaw_device_check(context);
}

/* Implicit feedback is not centred: its missing entries really are 0. */
static missing treatment_of(const char *asked, const dataset *data) {
    if (asked ? is_listed(asked, "pairwise") : has_ratings(data)) {
        return MISSING_PAIRWISE;
    }
    return has_ratings(data) ? MISSING_CENTRED_ZERO : MISSING_ZERO;
}

static thaw_status add_row(thaw_context *context, thaw_table *table, const char *a, const char *b,
                           scored pair) {
    const cell row[] = {{a}, {b}, {.number = pair.score}, {.number = pair.note}};
    return table_add_row(context, table, row);
}

static thaw_status list_top(thaw_context *context, const comparing *job) {
    SCRATCH(scratch);
    neighbours found = {0};
    int32_t *order = NULL;
    division rows = {0};
    TRY(search_all(context, &scratch, job->index, job->request->top, &found));
    TRY(names_alphabetical(context, &scratch, job->ids, &order));
    TRY(divide_work(context, &scratch, context->team, (row_costs){found.rows}, &rows));
    span own = own_block(&rows, found.rows);
    for (int64_t next = own.first; next < own.end; next++) {
        const scored *nearest = found.entries + (int64_t)order[next] * found.k;
        for (int32_t at = 0; at < found.count[order[next]]; at++) {
            TRY(add_row(context, job->table, name_at(job->ids, order[next]),
                        name_at(job->ids, nearest[at].index), nearest[at]));
        }
    }
    return THAW_OK;
}

static thaw_status begin_pairs(void *shared, worker *self) {
    searcher *finder = NULL;
    TRY(searcher_open(self->context, &self->memory, ((const comparing *)shared)->index, &finder));
    self->local = finder;
    return THAW_OK;
}

static thaw_status compare_pairs(void *shared, worker *self, int64_t first, int64_t end) {
    const comparing *job = shared;
    for (int64_t pair = first; pair < end; pair++) {
        int32_t a = names_find(job->ids, job->request->a.at[pair]);
        int32_t b = names_find(job->ids, job->request->b.at[pair]);
        job->pairs[pair] = a < 0 || b < 0 ? (scored){.score = NAN, .index = -1}
                                          : search_pair(self->local, row_of(&job->rows, a), b);
    }
    return THAW_OK;
}

static thaw_status list_pairs(thaw_context *context, comparing *job) {
    SCRATCH(scratch);
    const thaw_similarity_request *request = job->request;
    int64_t unknown = 0;
    ALLOCATE(context, &scratch, job->pairs, request->a.count);
    division pairs = {0};
    TRY(divide_work(context, &scratch, context->team, (row_costs){request->a.count}, &pairs));
    TRY(parallel_run_own(context, &pairs,
                         &(parallel_loop){.stage = "Comparing",
                                          .count = request->a.count,
                                          .grain = 64,
                                          .shared = job,
                                          .begin = begin_pairs,
                                          .body = compare_pairs}));
    span own = own_block(&pairs, request->a.count);
    for (int64_t pair = own.first; pair < own.end; pair++) {
        unknown += job->pairs[pair].index < 0;
        TRY(add_row(context, job->table, request->a.at[pair], request->b.at[pair],
                    job->pairs[pair]));
    }
    TEAM_ADD(context->team, &unknown, 1);
    if (unknown) {
        notify(context, "pairs with an unknown %s, left empty: %lld", side_name(request->between),
               (long long)unknown);
    }
    return THAW_OK;
}

thaw_status thaw_similarity(thaw_context *context, const thaw_data *data,
                            const thaw_similarity_request *request, thaw_table **similarities) {
    static const heading headings[] = {
        {"a"}, {"b"}, {"similarity", THAW_REAL}, {"overlap", THAW_INTEGER}};
    SCRATCH(memory);
    SCRATCH(scratch);
    dataset built = {0};
    search_options options = {0};
    *similarities = NULL;
    TRY(check_request(context, request, &options.measure));
    TRY(dataset_build(context, &scratch, data, &request->data, &built));
    built.events.time = NULL; /* no need to gather them */
    TRY(dataset_gather(context, &scratch, &built, INT64_MAX, &built));
    options.missing = treatment_of(request->missing, &built);
    options.is_lean = !uses_device(context);
    comparing job = {.request = request, .ids = &built.ids[request->between], .rows = built.matrix};
    if (request->between == THAW_ITEMS) {
        TRY(sparse_transpose(context, &scratch, &built.matrix, &job.rows));
    }
    TRY(search_open(context, &scratch, &job.rows, &options, &job.index));
    TRY(table_begin(context, &memory, headings, COUNT_OF(headings), &job.table));
    TRY(request->top ? list_top(context, &job) : list_pairs(context, &job));
    TRY(table_collect(context, job.table));
    *similarities = table_finish(job.table);
    return THAW_OK;
}
