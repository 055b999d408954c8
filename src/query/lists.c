#include "query/lists.h"

#include "base/parallel.h"
#include "data/table.h"
#include "query/filter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED = 3, GRAIN = 16, LONGEST_SHORTLIST = 4096, WORTH_NARROWING_ONE_IN = 3 };

typedef struct explanation {
    reason why;
    scored named[MOST_NAMED];
} explanation;

typedef struct listing {
    const list_source *source;
    const char *const *ids;
    int64_t count;
    selection rules;     /* for the pool */
    sparse_row admitted; /* what the rules do not block, if only that is scored; else no index */
    int32_t length;
    int32_t block; /* how many askers are shortlisted together; 0: none is */
    bool excludes[MOST_KINDS];
    int32_t title_column[2];
    /* `length` places for each asker: */
    list_entry *entries;
    explanation *explanations; /* NULL unless asked for */
    /* One for each asker: */
    int32_t *lengths;
    bool *is_newcomer;
} listing;

typedef struct list_space {
    void *scorer;
    ranking scores;
    ranking of_admitted;
    selection rules;
    list_entry *pool;
    shortlist *block;
} list_space;

static thaw_status begin_lists(void *shared, worker *self) {
    const listing *job = shared;
    const list_source *source = job->source;
    int32_t count = view_count(source->view, source->listed) + 1;
    list_space *space = NULL;
    ALLOCATE(self->context, &self->memory, space, 1);
    space->rules = job->rules;
    ALLOCATE(self->context, &self->memory, space->rules.room,
             2 * (int64_t)job->rules.length * MAX(job->block, 1));
    ALLOCATE(self->context, &self->memory, space->block, MIN(MAX(job->block, GRAIN), job->count));
    ALLOCATE_UNSET(self->context, &self->memory, space->scores.score, dense_stride(count));
    ALLOCATE_UNSET(self->context, &self->memory, space->scores.basis, count);
    ALLOCATE(self->context, &self->memory, space->pool, job->rules.length);
    if (job->admitted.index) {
        ALLOCATE_UNSET(self->context, &self->memory, space->of_admitted.score, job->admitted.count);
        ALLOCATE_UNSET(self->context, &self->memory, space->of_admitted.basis, job->admitted.count);
        for (int64_t index = 0; index < count; index++) {
            space->scores.score[index] = -INFINITY;
        }
    }
    self->local = space;
    return source->begin ? source->begin(source, self->context, &self->memory, &space->scorer)
                         : THAW_OK;
}

static void explain_list(const listing *job, void *scorer, const profile *asker, int64_t list) {
    for (int64_t at = 0; at < job->lengths[list]; at++) {
        list_entry entry = job->entries[list * job->length + at];
        explanation *made = &job->explanations[list * job->length + at];
        made->why.named = (best){.entries = made->named, .capacity = MOST_NAMED};
        if (job->source->explain && entry.basis != BASIS_POPULARITY) {
            job->source->explain(job->source, scorer, asker, entry.index, &made->why);
            best_sort(&made->why.named);
        }
    }
}

static void score_listed(const listing *job, list_space *space, const profile *asker) {
    const list_source *source = job->source;
    sparse_row admitted = job->admitted;
    if (!admitted.index) {
        source->score(source, space->scorer, asker, &space->scores);
        return;
    }
    source->score_some(source, space->scorer, asker, admitted, &space->of_admitted);
    ranking from = space->of_admitted;
    ranking to = space->scores;
    for (int32_t at = 0; at < admitted.count; at++) {
        to.score[admitted.index[at]] = from.score[at];
        to.basis[admitted.index[at]] = from.basis[at];
    }
    space->scores.offset = from.offset;
}

/* Fills the pool, and returns its size. */
static int32_t fill_pool(const listing *job, list_space *space, const shortlist *found) {
    const list_source *source = job->source;
    if (found->trained.count + found->added.count >= job->rules.length) {
        int32_t count = merge_best(&space->rules, found->trained, found->added, space->pool);
        for (int32_t at = 0; at < count; at++) {
            space->pool[at].score += found->offset;
        }
        return count;
    }
    score_listed(job, space, &found->user);
    if (source->asker == THAW_USERS && source->listed == THAW_ITEMS) {
        exclude_events(found, space->scores.score);
    }
    return select_list(&space->rules, &space->scores, space->pool);
}

static thaw_status open_block(thaw_context *context, const listing *job, const list_space *space,
                              int64_t first, int32_t count) {
    const list_source *source = job->source;
    int32_t length = job->rules.length;
    for (int64_t at = 0; at < count; at++) {
        scored *room = space->rules.room + (job->block ? 2 * at * length : 0);
        space->block[at] = (shortlist){
            view_profile(source->view, source->asker, job->ids[first + at]), job->rules.is_blocked,
            job->excludes, .trained = {.entries = room, .capacity = length},
            .added = {.entries = room + length, .capacity = length}};
        if (source->asker == THAW_USERS) {
            TRY(check_user(context, source->view->data, space->block[at].user.index));
        }
    }
    if (job->block) {
        source->shortlist(source, space->scorer, space->block, count);
    }
    return THAW_OK;
}

static thaw_status fill_lists(void *shared, worker *self, int64_t first, int64_t end) {
    const listing *job = shared;
    const list_source *source = job->source;
    list_space *space = self->local;
    TRY(open_block(self->context, job, space, first, (int32_t)(end - first)));
    /* Ranking in full reuses the room of the block's first list, which by then has been read. */
    for (int64_t list = first; list < end; list++) {
        const shortlist *found = &space->block[list - first];
        int32_t count = fill_pool(job, space, found);
        job->lengths[list] = MIN(count, job->length);
        job->is_newcomer[list] = found->user.is_newcomer;
        if (source->arrange) {
            source->arrange(space->scorer, space->pool, count, job->lengths[list]);
        }
        memcpy(job->entries + list * job->length, space->pool,
               (size_t)job->lengths[list] * sizeof *space->pool);
        if (job->explanations) {
            explain_list(job, space->scorer, &found->user, list);
        }
    }
    return THAW_OK;
}

/* What fills a list: an item's popularity, or the share of the items that a user has. */
static thaw_status side_popularity(thaw_context *context, arena *memory, const thaw_view *view,
                                   thaw_side side, const float **popularity) {
    *popularity = view->extended->items.base->popularity;
    if (side == THAW_ITEMS) {
        return THAW_OK;
    }
    const sparse *matrix = &view->data->matrix;
    float *activity = NULL;
    ALLOCATE(context, memory, activity, dense_stride(view_count(view, THAW_USERS)));
    for (int32_t user = 0; user < matrix->rows; user++) {
        activity[user] = (float)row_of(matrix, user).count / (float)matrix->columns;
    }
    *popularity = activity;
    return THAW_OK;
}

static thaw_status set_rules(thaw_context *context, arena *memory, listing *job) {
    const list_source *source = job->source;
    const thaw_list_request *request = source->request;
    int32_t count = view_count(source->view, source->listed);
    if (request->length < 0) {
        return FAIL(context, THAW_BAD_ARGUMENT, "a list cannot have a negative length");
    }
    if (request->diversity != 0 && !source->takes_diversity) {
        return FAIL(context, THAW_BAD_ARGUMENT, "only recommendations can be made diverse");
    }
    job->length = (int32_t)MIN(request->length ? request->length : USUAL_LENGTH, count);
    job->rules = (selection){.view = source->view,
                             .side = source->listed,
                             .length = (int32_t)CLAMP(source->pool, job->length, count)};
    if (source->shortlist && job->rules.length <= LONGEST_SHORTLIST) {
        int64_t threads = thread_count(context);
        int64_t rounds = MAX(divide_up(job->count, threads * MOST_SHORTLISTS), 1);
        int64_t share = divide_up(job->count, threads * rounds);
        job->block = (int32_t)MIN(MAX(share, GRAIN), job->count);
    }
    TRY(kernels_choose(context, &job->rules.kernel));
    TRY(find_exclusions(context, &source->view->meaning, request->exclude_events, job->excludes));
    TRY(side_popularity(context, memory, source->view, source->listed, &job->rules.popularity));
    return find_blocked(context, memory, source->view, source->listed, request,
                        &job->rules.is_blocked);
}

/* Finding them costs one asker about as much as it saves. */
static thaw_status set_admitted(thaw_context *context, arena *memory, listing *job) {
    if (!job->source->score_some || !job->rules.is_blocked || job->count < 2) {
        return THAW_OK;
    }
    int32_t count = view_count(job->source->view, job->source->listed);
    int32_t *indices = NULL;
    int32_t found = 0;
    ALLOCATE_UNSET(context, memory, indices, count);
    for (int32_t index = 0; index < count; index++) {
        indices[found] = index;
        found += !job->rules.is_blocked[index];
    }
    if (found <= count / WORTH_NARROWING_ONE_IN) {
        job->admitted = (sparse_row){found, indices};
    }
    return THAW_OK;
}

static int compare_ids(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static thaw_status set_askers(thaw_context *context, arena *memory, listing *job) {
    const list_source *source = job->source;
    job->ids = source->request->ids.at;
    job->count = source->request->ids.count;
    if (job->ids) {
        return THAW_OK;
    }
    const char **everyone = NULL;
    job->count = view_count(source->view, source->asker);
    ALLOCATE(context, memory, everyone, job->count);
    for (int32_t index = 0; index < job->count; index++) {
        everyone[index] = view_id(source->view, source->asker, index);
    }
    qsort(everyone, (size_t)job->count, sizeof *everyone, compare_ids);
    job->ids = everyone;
    return THAW_OK;
}

static const char *title_of(const listing *job, thaw_side side, int32_t index) {
    int32_t column = job->title_column[side];
    return column < 0 ? "" : view_attribute(job->source->view, side, index, column);
}

static thaw_status word_reason(thaw_context *context, arena *memory, const listing *job, int64_t at,
                               char **text) {
    static char *const general[] = {[BASIS_POPULARITY] = "popular",
                                    [BASIS_HISTORY] = "suits your history",
                                    [BASIS_ATTRIBUTES] = "suits the attributes",
                                    [BASIS_RANDOM] = "random"};
    const reason *why = &job->explanations[at].why;
    const uint8_t *is_hidden = job->source->view->extra[why->side].is_hidden;
    *text = general[job->entries[at].basis];
    for (int32_t next = 0, named = 0; next < why->named.count; next++) {
        int32_t index = why->named.entries[next].index;
        if (is_hidden && is_hidden[index]) {
            continue;
        }
        const char *title = why->side == THAW_ITEMS ? title_of(job, why->side, index) : "";
        TRY(arena_print(context, memory, text, "%s%s %s", named ? *text : why->words,
                        named ? ";" : "",
                        *title ? title : view_id(job->source->view, why->side, index)));
        named++;
    }
    return THAW_OK;
}

static thaw_status add_list(thaw_context *context, const listing *job, int64_t list,
                            thaw_table *table) {
    SCRATCH(scratch);
    const list_source *source = job->source;
    for (int32_t place = 0; place < job->lengths[list]; place++) {
        int64_t at = list * job->length + place;
        list_entry entry = job->entries[at];
        char *why = NULL;
        if (job->explanations) {
            TRY(word_reason(context, &scratch, job, at, &why));
        }
        const cell row[] = {{job->ids[list]},
                            {.number = place + 1},
                            {view_id(source->view, source->listed, entry.index)},
                            {.number = entry.score},
                            {basis_name(entry.basis)},
                            {job->is_newcomer[list] ? "yes" : "no"},
                            {title_of(job, source->listed, entry.index)},
                            {why}};
        TRY(table_add_row(context, table, row));
    }
    return THAW_OK;
}

static thaw_status tabulate(thaw_context *context, listing *job, thaw_table **lists) {
    SCRATCH(memory);
    const list_source *source = job->source;
    bool has_titles = !source->request->without_titles;
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        job->title_column[side] = has_titles || job->explanations
                                      ? find_title_column(view_columns(source->view, side))
                                      : -1;
    }
    const heading headings[] = {
        {side_name(source->asker), .is_steady = true},
        {"rank", THAW_INTEGER},
        {source->listed_heading, .is_steady = true},
        {"score", THAW_REAL},
        {"basis", .is_steady = true},
        {"newcomer", .is_steady = true},
        {has_titles && job->title_column[source->listed] >= 0 ? "title" : NULL},
        {job->explanations ? "reason" : NULL}};
    thaw_table *table = NULL;
    TRY(table_begin(context, &memory, headings, COUNT_OF(headings), &table));
    for (int64_t list = 0; list < job->count; list++) {
        TRY(add_list(context, job, list, table));
    }
    TRY(table_collect(context, table));
    *lists = table_finish(table);
    return THAW_OK;
}

thaw_status make_lists(thaw_context *context, const list_source *source, thaw_table **lists) {
    SCRATCH(scratch);
    listing job = {.source = source};
    TRY(set_askers(context, &scratch, &job));
    division askers = {0};
    TRY(divide_work(context, &scratch, context->team, (row_costs){job.count}, &askers));
    span own = own_block(&askers, job.count);
    job.ids += own.first;
    job.count = span_length(own);
    TRY(set_rules(context, &scratch, &job));
    TRY(set_admitted(context, &scratch, &job));
    int64_t places = job.count * job.length;
    if (places > 1 << 20) {
        TRY(require_memory(context, 128.0 * (double)places, "a table of these lists"));
    }
    ALLOCATE(context, &scratch, job.entries, places);
    ALLOCATE(context, &scratch, job.lengths, job.count);
    ALLOCATE(context, &scratch, job.is_newcomer, job.count);
    if (source->request->explain) {
        ALLOCATE(context, &scratch, job.explanations, places);
    }
    TRY(parallel_run(context, &(parallel_loop){.stage = source->stage,
                                               .count = job.count,
                                               .grain = MAX(job.block, GRAIN),
                                               .shared = &job,
                                               .begin = begin_lists,
                                               .body = fill_lists}));
    return tabulate(context, &job, lists);
}
