/* A rating for each of many pairs. */
#include "base/parallel.h"
#include "data/table.h"
#include "query/view.h"

#include <math.h>

/* The distinct users or items of the pairs. */
typedef struct named_side {
    names ids;
    int32_t *of_pair; /* each pair's, among those */
    bool *is_newcomer;
} named_side;

/* The pairs are grouped by user, so that each profile is scored once. */
typedef struct predicting {
    const thaw_view *view;
    int64_t count;
    named_side sides[2]; /* by thaw_side */
    int32_t *index_of;   /* each distinct item's in the catalogue */
    int64_t *start;      /* each user's first place in `ratings` */
    int64_t *place_of;   /* each pair's */
    prediction *ratings;
    int32_t *items; /* those of `ratings` */
} predicting;

static thaw_status begin(void *shared, worker *self) {
    const predicting *job = shared;
    ranker *space = NULL;
    TRY(ranker_open(self->context, &self->memory, job->view, &space));
    self->local = space;
    return THAW_OK;
}

static void predict_ratings(const thaw_view *view, void *scorer, const profile *user,
                            prediction *ratings, int64_t count) {
    const baseline *base = view->extended->items.base;
    double expected = base->mean + baseline_user_bias(base, user->history);
    bool has_own = view->model->kind->predict != NULL;
    if (has_own) {
        view->model->kind->predict(scorer, user, ratings, count);
    }
    for (prediction *one = ratings; one < ratings + count; one++) {
        if (!has_own || !isfinite(one->rating)) {
            *one = (prediction){.item = one->item,
                                .rating = expected + base->item_bias[one->item],
                                .margin = 2 * base->spread};
        }
        if (!one->may_leave_scale) {
            one->rating = CLAMP(one->rating, view->meaning.low, view->meaning.high);
        }
    }
}

/* Implicit feedback has no rating, so the answer is the item's score in the user's list. */
static void predict_scores(const thaw_view *view, ranker *space, const profile *user,
                           sparse_row items, prediction *ratings) {
    const ranking *scores = &space->scores;
    bool is_narrow = view_rank_some(view, space->scorer, user, items, &space->scores);
    for (int32_t at = 0; at < items.count; at++) {
        int32_t place = is_narrow ? at : items.index[at];
        bool has_opinion = isfinite(scores->score[place]);
        ratings[at].basis = has_opinion ? scores->basis[place] : BASIS_POPULARITY;
        ratings[at].rating = has_opinion ? scores->offset + scores->score[place]
                                         : view->extended->items.base->popularity[items.index[at]];
    }
}

static thaw_status find_items(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const predicting *job = shared;
    const named_side *items = &job->sides[THAW_ITEMS];
    for (int32_t next = (int32_t)first; next < end; next++) {
        int32_t item = view_find(job->view, THAW_ITEMS, name_at(&items->ids, next));
        job->index_of[next] = item < 0 ? view_count(job->view, THAW_ITEMS) : item;
        items->is_newcomer[next] = view_is_newcomer(job->view, THAW_ITEMS, item);
    }
    return THAW_OK;
}

static thaw_status predict_users(void *shared, worker *self, int64_t first, int64_t end) {
    const predicting *job = shared;
    const named_side *users = &job->sides[THAW_USERS];
    ranker *space = self->local;
    for (int32_t next = (int32_t)first; next < end; next++) {
        profile user = view_profile(job->view, THAW_USERS, name_at(&users->ids, next));
        TRY(check_user(self->context, job->view->data, user.index));
        users->is_newcomer[next] = user.is_newcomer;
        prediction *ratings = job->ratings + job->start[next];
        const int32_t *items = job->items + job->start[next];
        int64_t count = job->start[next + 1] - job->start[next];
        for (int64_t at = 0; at < count; at++) {
            ratings[at] = (prediction){.item = items[at]};
        }
        if (has_ratings(job->view->data)) {
            predict_ratings(job->view, space->scorer, &user, ratings, count);
        } else {
            predict_scores(job->view, space, &user, (sparse_row){(int32_t)count, items}, ratings);
        }
    }
    return THAW_OK;
}

static thaw_status name_side(thaw_context *context, arena *memory, thaw_strings ids,
                             named_side *side) {
    ALLOCATE_UNSET(context, memory, side->of_pair, ids.count);
    TRY(names_add_repeated(context, memory, &side->ids, ids, side->of_pair));
    ALLOCATE(context, memory, side->is_newcomer, names_count(&side->ids));
    return THAW_OK;
}

static thaw_status group_pairs(thaw_context *context, arena *memory, predicting *job) {
    const named_side *users = &job->sides[THAW_USERS];
    const named_side *items = &job->sides[THAW_ITEMS];
    ALLOCATE_UNSET(context, memory, job->index_of, names_count(&items->ids));
    ALLOCATE(context, memory, job->start, users->ids.list.count + 1);
    ALLOCATE_UNSET(context, memory, job->place_of, job->count);
    ALLOCATE_UNSET(context, memory, job->ratings, job->count);
    ALLOCATE_UNSET(context, memory, job->items, job->count);
    TRY(parallel_run(context, &(parallel_loop){.count = names_count(&items->ids),
                                               .grain = 4096,
                                               .shared = job,
                                               .body = find_items}));
    for (int64_t pair = 0; pair < job->count; pair++) {
        job->place_of[pair] = job->start[users->of_pair[pair] + 1]++;
    }
    for (int32_t user = 0; user < names_count(&users->ids); user++) {
        job->start[user + 1] += job->start[user];
    }
    for (int64_t pair = 0; pair < job->count; pair++) {
        job->place_of[pair] += job->start[users->of_pair[pair]];
        job->items[job->place_of[pair]] = job->index_of[items->of_pair[pair]];
    }
    return THAW_OK;
}

/* The table's code for the first text of each kind. */
typedef struct text_codes {
    int64_t ids[2];
    int64_t bases;
    int64_t newcomers;
} text_codes;

static thaw_status keep_texts(thaw_context *context, const predicting *job, thaw_table *table,
                              text_codes *first) {
    static const char *const newcomers[] = {"no", "item", "user", "both"};
    int64_t later = 0;
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        const names *ids = &job->sides[side].ids;
        for (int32_t at = 0; at < names_count(ids); at++) {
            TRY(table_keep_text(context, table, name_at(ids, at), at ? &later : &first->ids[side]));
        }
    }
    for (basis at = 0; at <= BASIS_RANDOM; at++) {
        TRY(table_keep_text(context, table, basis_name(at), at ? &later : &first->bases));
    }
    for (int at = 0; at < COUNT_OF(newcomers); at++) {
        TRY(table_keep_text(context, table, newcomers[at], at ? &later : &first->newcomers));
    }
    return THAW_OK;
}

static thaw_status tabulate(thaw_context *context, const predicting *job, thaw_table **ratings) {
    const thaw_view *view = job->view;
    bool has_intervals = view->model->kind->has_intervals && has_ratings(view->data);
    const heading headings[] = {{"user", .is_coded = true},
                                {"item", .is_coded = true},
                                {"rating", THAW_REAL},
                                {has_intervals ? "low" : NULL, THAW_REAL},
                                {has_intervals ? "high" : NULL, THAW_REAL},
                                {"basis", .is_coded = true},
                                {"newcomer", .is_coded = true}};
    SCRATCH(memory);
    thaw_table *table = NULL;
    text_codes first = {0};
    TRY(table_begin(context, &memory, headings, COUNT_OF(headings), &table));
    TRY(keep_texts(context, job, table, &first));
    for (int64_t pair = 0; pair < job->count; pair++) {
        prediction made = job->ratings[job->place_of[pair]];
        int32_t user = job->sides[THAW_USERS].of_pair[pair];
        int32_t item = job->sides[THAW_ITEMS].of_pair[pair];
        int newcomers =
            2 * job->sides[THAW_USERS].is_newcomer[user] + job->sides[THAW_ITEMS].is_newcomer[item];
        const cell row[] = {{.code = first.ids[THAW_USERS] + user},
                            {.code = first.ids[THAW_ITEMS] + item},
                            {.number = made.rating},
                            {.number = MAX(made.rating - made.margin, view->meaning.low)},
                            {.number = MIN(made.rating + made.margin, view->meaning.high)},
                            {.code = first.bases + made.basis},
                            {.code = first.newcomers + newcomers}};
        TRY(table_add_row(context, table, row));
    }
    *ratings = table_finish(table);
    return THAW_OK;
}

thaw_status thaw_predict(thaw_context *context, const thaw_view *view, thaw_strings users,
                         thaw_strings items, thaw_table **ratings) {
    SCRATCH(scratch);
    predicting job = {.view = view, .count = users.count};
    *ratings = NULL;
    if (users.count != items.count) {
        return FAIL(context, THAW_BAD_ARGUMENT, "there are %lld users for %lld items",
                    (long long)users.count, (long long)items.count);
    }
    TRY(name_side(context, &scratch, users, &job.sides[THAW_USERS]));
    TRY(name_side(context, &scratch, items, &job.sides[THAW_ITEMS]));
    TRY(group_pairs(context, &scratch, &job));
    TRY(parallel_run(context, &(parallel_loop){.stage = "Predicting",
                                               .count = names_count(&job.sides[THAW_USERS].ids),
                                               .grain = 16,
                                               .shared = &job,
                                               .begin = begin,
                                               .body = predict_users}));
    return tabulate(context, &job, ratings);
}
