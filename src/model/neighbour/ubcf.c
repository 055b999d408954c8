/* `ubcf`: what similar users rated. Training only indexes the histories, and neighbours are found
 * when asked for. */
#include "model/neighbour/user_index.h"

#include <math.h>
#include <string.h>

/* An item keeps this much of its own reach beside the neighbours' share of 1. */
static const double OWN_SHARE = 0.1;
/* The closest habit neighbours are checked for a similarity of taste below this. */
static const double OPPOSITE_TASTE = -0.5;
enum { CHECKED_FOR_TASTE = 50 };

typedef struct ubcf {
    neighbour_options options;
    user_index index;
} ubcf;

typedef struct ubcf_extension {
    const ubcf *model;
    const catalogue *items;
    int layers;         /* 1 if the second matrix would be empty */
    sparse feedback[2]; /* the trained users': as in training, and on the fresh items */
} ubcf_extension;

typedef struct ubcf_scorer {
    ubcf_extension shared;
    ballot box;
    searcher *taste;
    searcher *habit;
    searcher *spare;
    best by_taste; /* has room for the opposites */
    best by_habit;
    int32_t opposite_count;
    scored opposites[CHECKED_FOR_TASTE];
    sparse_row compared;         /* the user's vector for taste */
    const profile *searched_for; /* whose neighbours those are, when a list is explained */
    int32_t *indices;            /* room for a history */
    double *values;
} ubcf_scorer;

static thaw_status store_state(store file, const dataset *data, void *state) {
    ubcf *model = state;
    return user_index_store(file, data, &model->options, &model->index);
}

/* Anyone may be a neighbour, and a scorer has no way to refuse a damaged row. */
static thaw_status prepare(const training *job, void *state) {
    ubcf *model = state;
    TRY(check_matrix(job->context, job->data));
    return user_index_complete(job, &model->options, &model->index);
}

static thaw_status extend(thaw_context *context, arena *memory, const void *state,
                          const catalogue *items, const void **extension) {
    SCRATCH(scratch);
    int32_t users = count_of(items->data, THAW_USERS);
    ubcf_extension *made = NULL;
    triplets fresh = {0};
    ALLOCATE(context, memory, made, 1);
    *made = (ubcf_extension){state, items, 1, {items->data->matrix, {users, items->count}}};
    for (const profile *item = items->fresh; item < items->fresh + items->fresh_count; item++) {
        sparse_row column = row_below(item->history, users);
        for (int32_t at = 0; at < column.count; at++) {
            struct triplet entry = {column.index[at], item->index, value_at(column, at)};
            TRY(triplets_add(context, &scratch, &fresh, entry));
        }
    }
    *extension = made;
    if (fresh.count == 0) {
        return THAW_OK;
    }
    return sparse_from_triplets(context, memory, &fresh, &made->feedback[made->layers++]);
}

static thaw_status begin(thaw_context *context, arena *memory, const void *extension,
                         void **scorer) {
    ubcf_scorer *self = NULL;
    ALLOCATE(context, memory, self, 1);
    self->shared = *(const ubcf_extension *)extension;
    const ubcf *model = self->shared.model;
    const catalogue *items = self->shared.items;
    int32_t users = count_of(items->data, THAW_USERS);
    int32_t k = MIN(model->options.k, users);
    self->by_taste.capacity = k;
    self->by_habit.capacity = k;
    ALLOCATE(context, memory, self->by_taste.entries, k + CHECKED_FOR_TASTE);
    ALLOCATE(context, memory, self->by_habit.entries, k);
    ALLOCATE_UNSET(context, memory, self->indices, items->count);
    ALLOCATE_UNSET(context, memory, self->values, items->count);
    TRY(ballot_open(context, memory, &model->options, items, &self->box));
    self->box.own_share = OWN_SHARE;
    self->box.reach_is_liking = !has_ratings(items->data);
    if (model->index.taste) {
        TRY(searcher_open(context, memory, model->index.taste, &self->taste));
    }
    if (model->index.habit) {
        TRY(searcher_open(context, memory, model->index.habit, &self->habit));
        TRY(searcher_open(context, memory, model->index.spare, &self->spare));
    }
    *scorer = self;
    return THAW_OK;
}

static sparse_row trained_history(const ubcf_scorer *self, const profile *user) {
    return row_below(user->history, count_of(self->shared.items->data, THAW_ITEMS));
}

static int32_t own_row(const ubcf_scorer *self, const profile *user) {
    return user->index < count_of(self->shared.items->data, THAW_USERS) ? user->index : -1;
}

static void turn_to(ubcf_scorer *self, const profile *user) {
    const neighbour_options *options = self->box.options;
    sparse_row history = trained_history(self, user);
    ballot_clear(&self->box, user);
    self->by_taste.count = 0;
    self->by_habit.count = 0;
    self->opposite_count = 0;
    self->searched_for = NULL;
    self->compared = history;
    if (self->taste && options->compare == COMPARE_RESIDUALS) {
        for (int32_t at = 0; at < history.count; at++) {
            self->values[at] = value_at(history, at) - self->box.centre -
                               item_centre(options, self->shared.items->base, history.index[at]);
        }
        self->compared.value = self->values;
    }
}

/* Someone who rates the same items the opposite way leads the user nowhere. They vote on taste
 * instead, where their weight is negative. */
static void set_opposites_aside(ubcf_scorer *self) {
    best *habit = &self->by_habit;
    int32_t kept = 0;
    for (int32_t at = 0; at < habit->count; at++) {
        scored agreement = {0};
        if (at < CHECKED_FOR_TASTE) {
            int32_t other = habit->entries[at].index;
            agreement = at == 0 ? search_pair(self->taste, self->compared, other)
                                : search_next_pair(self->taste, other);
        }
        double unshrunk =
            agreement.score * (1 + self->box.options->shrink / MAX(agreement.note, 1));
        if (unshrunk < OPPOSITE_TASTE) {
            self->opposites[self->opposite_count++] = agreement;
        } else {
            habit->entries[kept++] = habit->entries[at];
        }
    }
    habit->count = kept;
}

static void find_habit_neighbours(ubcf_scorer *self, const profile *user) {
    if (!self->habit) {
        return;
    }
    sparse_row query = history_at_least(trained_history(self, user),
                                        least_habit(self->shared.items->data), self->indices);
    search_nearest(self->habit, query, own_row(self, user), &self->by_habit);
    if (self->by_habit.count == 0) {
        search_nearest(self->spare, query, own_row(self, user), &self->by_habit);
    }
    if (self->taste) {
        set_opposites_aside(self);
    }
}

static bool is_among(const best *nearest, int32_t user) {
    int32_t at = 0;
    while (at < nearest->count && nearest->entries[at].index != user) {
        at++;
    }
    return at < nearest->count;
}

static void find_taste_neighbours(ubcf_scorer *self, const profile *user) {
    best *taste = &self->by_taste;
    if (self->taste) {
        search_nearest(self->taste, self->compared, own_row(self, user), taste);
    }
    for (int32_t at = 0; at < self->opposite_count; at++) {
        if (!is_among(taste, self->opposites[at].index)) {
            taste->entries[taste->count++] = self->opposites[at];
        }
    }
}

/* The neighbours' rows are scattered, so each is fetched while an earlier one is counted. */
__attribute__((always_inline)) static inline void fetch_ahead(const sparse *table,
                                                              const best *nearest, int32_t next) {
    enum { AHEAD = 3, MOST_FETCHED = 64 };
    if (next + 2 * AHEAD < nearest->count) {
        __builtin_prefetch(table->start + nearest->entries[next + 2 * AHEAD].index);
        sparse_row row = row_of(table, nearest->entries[next + AHEAD].index);
        row.count = MIN(row.count, MOST_FETCHED);
        prefetch_row(row);
    }
}

static void vote_on_taste(ubcf_scorer *self) {
    const neighbour_options options = *self->box.options;
    const catalogue *items = self->shared.items;
    vote *votes = self->box.votes;
    for (int32_t next = 0; next < self->by_taste.count; next++) {
        scored neighbour = self->by_taste.entries[next];
        double weight = taste_weight(&options, neighbour.score);
        double centre = trained_centre(&options, items->base, items->data, neighbour.index);
        fetch_ahead(self->shared.feedback, &self->by_taste, next);
        for (int layer = 0; layer < self->shared.layers; layer++) {
            sparse_row row =
                ballot_admit(&self->box, row_of(&self->shared.feedback[layer], neighbour.index));
            for (int32_t at = 0; at < row.count; at++) {
                int32_t item = row.index[at];
                cast_vote(&votes[item], weight,
                          value_at(row, at) - centre - item_centre(&options, items->base, item));
            }
        }
    }
}

static void vote_on_habit(ubcf_scorer *self) {
    const dataset *data = self->shared.items->data;
    sparse habits[] = {self->shared.feedback[0], self->shared.feedback[1]};
    if (has_ratings(data)) {
        habits[0].value = NULL; /* any rating counts, so none need be read */
    }
    double least = least_habit(data);
    double *reach = self->box.reach;
    double total = 0;
    for (int32_t next = 0; next < self->by_habit.count; next++) {
        total += self->by_habit.entries[next].score;
    }
    for (int32_t next = 0; next < self->by_habit.count; next++) {
        scored neighbour = self->by_habit.entries[next];
        double share = neighbour.score / total;
        fetch_ahead(habits, &self->by_habit, next);
        for (int layer = 0; layer < self->shared.layers; layer++) {
            sparse_row row = ballot_admit(&self->box, row_of(&habits[layer], neighbour.index));
            for (int32_t at = 0; at < row.count; at++) {
                reach[row.index[at]] += value_at(row, at) >= least ? share : 0;
            }
        }
    }
}

/* Taste costs the most, and only takes from an item's reach. So it is left out where no item's
 * reach comes to the bar, and then this returns false. */
static bool hold_vote(ubcf_scorer *self, const profile *user, sparse_row items, float bar) {
    turn_to(self, user);
    ballot_narrow(&self->box, items);
    find_habit_neighbours(self, user);
    vote_on_habit(self);
    if (bar > 0 && ranks_by_chance(&self->box, user) &&
        ballot_most_reach(&self->box, items) * ROUNDING_ROOM < bar) {
        return false;
    }
    find_taste_neighbours(self, user);
    vote_on_taste(self);
    self->searched_for = user;
    return true;
}

static void rank_some(void *scorer, const profile *user, sparse_row items, ranking *scores) {
    ubcf_scorer *self = scorer;
    if (hold_vote(self, user, items, scores->bar)) {
        ballot_rank(&self->box, user, items, scores);
    } else {
        memset(scores->score, 0, (size_t)items.count * sizeof *scores->score);
    }
}

static void find_best(void *scorer, shortlist *lists, int32_t count) {
    ubcf_scorer *self = scorer;
    for (shortlist *list = lists; list < lists + count; list++) {
        if (ranks_by_chance(&self->box, &list->user)) {
            hold_vote(self, &list->user, EVERY_ITEM, 0);
            ballot_shortlist(&self->box, list);
        }
    }
}

static void predict(void *scorer, const profile *user, prediction *ratings, int64_t count) {
    ubcf_scorer *self = scorer;
    turn_to(self, user);
    ballot_narrow_to_ratings(&self->box, ratings, count);
    find_taste_neighbours(self, user);
    vote_on_taste(self);
    ballot_predict(&self->box, ratings, count);
}

/* A trained user's feedback on any item of the catalogue, or NaN. */
static double feedback_on(const ubcf_extension *shared, int32_t user, int32_t item) {
    for (int layer = 0; layer < shared->layers; layer++) {
        sparse_row row = row_of(&shared->feedback[layer], user);
        int32_t at = row_find(row, item);
        if (at >= 0) {
            return value_at(row, at);
        }
    }
    return NAN;
}

static void name_neighbours(const ubcf_scorer *self, const best *nearest, int32_t item,
                            double least, reason *why) {
    for (int32_t at = 0; at < nearest->count && why->named.count < why->named.capacity; at++) {
        scored neighbour = nearest->entries[at];
        if (neighbour.score > 0 && feedback_on(&self->shared, neighbour.index, item) >= least) {
            best_offer(&why->named, neighbour);
        }
    }
}

static void explain(void *scorer, const profile *user, int32_t item, reason *why) {
    ubcf_scorer *self = scorer;
    if (self->searched_for != user) {
        turn_to(self, user);
        find_habit_neighbours(self, user);
        find_taste_neighbours(self, user);
        self->searched_for = user;
    }
    const double bars[] = {self->shared.items->base->liked_from, -DBL_MAX};
    why->side = THAW_USERS;
    for (int bar = 0; bar < COUNT_OF(bars) && why->named.count == 0; bar++) {
        why->words = bar == 0 ? "liked by similar users" : "rated by similar users";
        name_neighbours(self, &self->by_taste, item, bars[bar], why);
        if (why->named.count == 0) {
            name_neighbours(self, &self->by_habit, item, bars[bar], why);
        }
    }
}

const model_kind ubcf_kind = {
    .name = "ubcf",
    .summary = "What similar users like, by bias-corrected distance correlation (Bias-Corr-CF)",
    .options = ubcf_options,
    .presets = neighbour_presets,
    .state_size = sizeof(ubcf),
    .is_lazy = true,
    .store = store_state,
    .prepare = prepare,
    .extend = extend,
    .begin = begin,
    .rank_some = rank_some,
    .shortlist = find_best,
    .predict = predict,
    .explain = explain,
    .likeness = neighbour_likeness,
};
