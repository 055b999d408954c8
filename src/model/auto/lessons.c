#include "model/auto/lessons.h"

#include "base/parallel.h"
#include "base/random.h"
#include "model/auto/rehearsal.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 4,        /* hidden users are asked in each, and the others in the first */
    MOST_ASKED = 6000, /* of each of those two groups, over all rehearsals */
    LEAST_ASKED = 500,
    MOST_WANTED = 32,  /* in one list */
    MOST_RATINGS = 48, /* from one user in one round */
};

/* Asking costs time for each item, so among very many items fewer users are asked. */
static const double MOST_SCORED = 1.2e8;

/* Divided by the number of items; see examples.caution. */
static const float ITEM_CAUTION = 1e5F;

/* Proposes the candidates that are worth learning from. */
static const rough_blend proposer = {{{[SIGNAL_LIKERS] = 0.35F,
                                       [SIGNAL_UNTRAINED] = -0.35F,
                                       [SIGNAL_APPEAL_LOG] = 0.07F,
                                       [SIGNAL_EASE] = 0.45F,
                                       [SIGNAL_EASE_OPINION] = 0.15F,
                                       [SIGNAL_NEIGHBOURS] = 0.15F,
                                       [SIGNAL_CONTENT] = 0.15F,
                                       [SIGNAL_FACTORS] = 0.25F,
                                       [SIGNAL_TASTE] = 0.5F}}};

typedef struct asking {
    const lesson_plan *plan;
    const rehearsal *stage;
    const signal_source *source;
    rehearsal_round revealed;
    int32_t turn;
    lessons *gathered;
    /* For each user who is asked: */
    int32_t *users;
    int64_t *first_case;
    int64_t first_list;
} asking;

typedef struct asking_space {
    signal_reader reader;
    float *chance; /* for each item: of being a candidate, or 0 once it is out of the draw */
    keyed *order;
} asking_space;

static thaw_status begin(void *shared, worker *self) {
    const asking *job = shared;
    int32_t items = job->source->items->count;
    asking_space *space = NULL;
    ALLOCATE(self->context, &self->memory, space, 1);
    ALLOCATE(self->context, &self->memory, space->chance, dense_stride(items));
    ALLOCATE(self->context, &self->memory, space->order, 2 * (int64_t)items);
    self->local = space;
    return reader_begin(self->context, &self->memory, job->source, &space->reader);
}

/* A list that is being written into a batch. */
typedef struct list_lesson {
    const examples *set;
    int64_t batch;
    int32_t count;
    int32_t items[BLEND_BATCH];
} list_lesson;

static void add_candidate(list_lesson *list, int32_t item, float target, float weight) {
    list->items[list->count] = item;
    example_row(list->set, list->batch, TARGET_ROW)[list->count] = target;
    example_row(list->set, list->batch, WEIGHT_ROW)[list->count++] = weight;
}

/* A purchase is worth more than a view; among ratings, liked is liked. */
static float gain_of(const asking *job, const profile *user, sparse_row outcomes, int32_t at) {
    const catalogue *items = job->source->items;
    double value = value_at(outcomes, at);
    if (value < items->base->liked_from || row_find(user->history, outcomes.index[at]) >= 0) {
        return 0;
    }
    return has_ratings(items->data) ? 1 : (float)MIN(value, 9);
}

/* NDCG gives a user one hit's credit for each liked item, up to ten of them. So that a blend which
 * cannot tell users apart ranks as NDCG would, a user of unknown activity weighs by their likes. */
static float weight_of(const profile *user, int32_t liked) {
    float ideal = 0;
    for (int place = 0; place < MIN(liked, 10); place++) {
        ideal += 1 / log2f((float)place + 2);
    }
    return user->is_newcomer ? (float)liked / ideal : 1;
}

static void add_wanted(const asking *job, const asking_space *space, const profile *user,
                       sparse_row outcomes, list_lesson *list) {
    float total = 0;
    int32_t liked = 0;
    for (int32_t next = 0; next < outcomes.count; next++) {
        int32_t at = (int32_t)space->order[next].index;
        float gain = gain_of(job, user, outcomes, at);
        if (gain > 0 && liked++ < MOST_WANTED) {
            add_candidate(list, outcomes.index[at], gain, 1);
            space->chance[outcomes.index[at]] = 0;
            total += gain;
        }
    }
    for (int32_t at = 0; at < list->count; at++) {
        example_row(list->set, list->batch, TARGET_ROW)[at] *= weight_of(user, liked) / total;
    }
}

/* The likelier an item looks, the likelier it is drawn, and the fewer others it stands for. */
static void set_chances(const asking *job, const asking_space *space, const profile *user) {
    int32_t count = job->source->items->count - 1;
    float *chance = space->chance;
    memset(chance, 0, (size_t)dense_stride(count + 1) * sizeof *chance);
    rough_score(&proposer, &space->reader, chance);
    for (int32_t item = 0; item < count; item++) {
        chance[item] = CLAMP(chance[item], -20, 20);
    }
    job->source->kernel->exponentiate(chance, count, 0);
    for (int32_t at = 0; at < user->history.count; at++) {
        chance[user->history.index[at]] = 0;
    }
    float total = 0;
    for (int32_t item = 0; item < count; item++) {
        total += chance[item];
    }
    for (int32_t item = 0; item < count; item++) {
        chance[item] += chance[item] > 0 ? 0.5F * total / (float)count : 0;
    }
}

/* Systematic sampling, which fills the batch and never overflows it. */
static void add_others(const asking_space *space, random_stream *stream, list_lesson *list) {
    int32_t count = space->reader.sums.columns - 1;
    double total = 0;
    for (int32_t item = 0; item < count; item++) {
        total += space->chance[item];
    }
    double scale = count <= BLEND_BATCH ? 1e30 : (BLEND_BATCH - list->count) / total;
    double position = random_uniform(stream);
    for (int32_t item = 0; item < count && list->count < BLEND_BATCH; item++) {
        double chance = space->chance[item] > 0 ? MIN(scale * space->chance[item], 1) : 0;
        position += chance;
        if (position >= 1) {
            add_candidate(list, item, 0, (float)(1 / chance));
            position--;
        }
    }
}

/* `first` counts places from the start of the first batch. */
static void copy_inputs(signal_set inputs, const examples *set, int64_t first) {
    for (int32_t input = 0; input < inputs.inputs; input++) {
        for (int64_t at = 0, place = first; at < inputs.count; at++, place++) {
            example_row(set, place / BLEND_BATCH, input)[place % BLEND_BATCH] =
                inputs.at[input][at];
        }
    }
}

static void add_ratings(const asking *job, const asking_space *space, const profile *user,
                        sparse_row outcomes, int64_t first) {
    const factor_model *tastes = &job->source->fitted->tastes;
    const examples *set = &job->gathered->ratings;
    int32_t count = MIN(outcomes.count, MOST_RATINGS);
    prediction pairs[MOST_RATINGS];
    for (int32_t next = 0; next < count; next++) {
        pairs[next] = (prediction){.item = outcomes.index[space->order[next].index]};
    }
    copy_inputs(read_rated(&space->reader, user, pairs, count), set, first);
    for (int32_t next = 0; next < count; next++) {
        int32_t at = (int32_t)space->order[next].index;
        int64_t batch = (first + next) / BLEND_BATCH;
        int64_t place = (first + next) % BLEND_BATCH;
        example_row(set, batch, TARGET_ROW)[place] =
            (float)((value_at(outcomes, at) - tastes->mean) / tastes->scale);
        /* Each rating counts alike, so those drawn stand for the user's others. */
        example_row(set, batch, WEIGHT_ROW)[place] = MAX((float)outcomes.count / MOST_RATINGS, 1);
        job->gathered->cases[first + next] = (rating_case){
            (float)pairs[next].margin, situation_of(user, job->source->items, outcomes.index[at])};
    }
}

static thaw_status ask_users(void *shared, worker *self, int64_t first, int64_t end) {
    const asking *job = shared;
    asking_space *space = self->local;
    bool is_rated = has_ratings(job->stage->whole);
    for (int64_t next = first; next < end; next++) {
        profile user = rehearsed_user(job->stage, &job->revealed, job->users[next]);
        sparse_row outcomes = row_of(&job->revealed.outcomes, user.index);
        random_stream stream =
            random_open(job->stage->whole->seed, (uint64_t)(job->first_list + next));
        for (int32_t at = 0; at < outcomes.count; at++) {
            space->order[at] = (keyed){random_bits(&stream), at};
        }
        sort_keyed(space->order, space->order + outcomes.count, outcomes.count);
        read_user(&space->reader, &user, is_rated);
        if (is_rated) {
            add_ratings(job, space, &user, outcomes, job->first_case[next]);
        }
        list_lesson list = {&job->gathered->lists, job->first_list + next};
        set_chances(job, space, &user);
        add_wanted(job, space, &user, outcomes, &list);
        if (list.count > 0) {
            add_others(space, &stream, &list);
            copy_inputs(read_in_context(&space->reader, list.items, list.count), list.set,
                        list.batch * BLEND_BATCH);
        }
    }
    return THAW_OK;
}

/* Scales the newcomers' lists to a mean weight of 1, like the others'. */
static void balance_lists(const asking *job, int32_t count) {
    double total = 0;
    double lists = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t next = 0; next < count; next++) {
            float *targets = example_row(&job->gathered->lists, job->first_list + next, TARGET_ROW);
            bool is_newcomer = row_of(&job->stage->inner.matrix, job->users[next]).count == 0;
            lists += pass == 0 && is_newcomer && targets[0] > 0;
            for (int at = 0; is_newcomer && at < MOST_WANTED && targets[at] > 0; at++) {
                total += pass == 0 ? targets[at] : 0;
                targets[at] *= pass == 0 ? 1 : (float)(lists / total);
            }
        }
    }
}

/* Every process ends with all the lists, but with the ratings only of the users that it asked. */
static thaw_status ask_chosen(thaw_context *context, asking *job, int32_t count) {
    SCRATCH(scratch);
    lessons *gathered = job->gathered;
    division askers = {0};
    job->first_list = gathered->lists.batches;
    gathered->lists.batches += count;
    gathered->ratings.batches = divide_up(gathered->case_count, BLEND_BATCH);
    TRY(divide_work(context, &scratch, context->team, (row_costs){count}, &askers));
    TRY(parallel_run_own(context, &askers,
                         &(parallel_loop){.stage = "Rehearsing newcomers",
                                          .count = count,
                                          .grain = 16,
                                          .shared = job,
                                          .begin = begin,
                                          .body = ask_users}));
    team_gather(&askers, example_row(&gathered->lists, job->first_list, TARGET_ROW),
                batch_bytes(&gathered->lists));
    balance_lists(job, count);
    return THAW_OK;
}

/* How many of the hidden users one rehearsal asks, and how many of the others. */
static int32_t most_asked(const dataset *data, const lesson_plan *plan) {
    double affordable = MOST_SCORED / count_of(data, THAW_ITEMS);
    return (int32_t)CLAMP(affordable, LEAST_ASKED, MOST_ASKED) / plan->rehearsals;
}

static thaw_status ask_round(thaw_context *context, asking *job) {
    SCRATCH(scratch);
    lessons *gathered = job->gathered;
    int32_t users = count_of(job->stage->whole, THAW_USERS);
    int32_t share = most_asked(job->stage->whole, job->plan);
    int32_t room[2] = {job->turn == 0 ? share : 0, share / ROUNDS}; /* by whether hidden */
    int32_t count = 0;
    TRY(rehearsal_reveal(context, &scratch, job->stage, job->turn, &job->revealed));
    ALLOCATE(context, &scratch, job->users, 2 * (int64_t)share);
    ALLOCATE(context, &scratch, job->first_case, 2 * (int64_t)share);
    for (int32_t next = 0; next < users; next++) {
        int32_t user =
            (int32_t)((next + (int64_t)users * job->stage->number / job->plan->rehearsals) % users);
        int32_t outcomes = row_of(&job->revealed.outcomes, user).count;
        if (outcomes > 0 && room[row_of(&job->stage->inner.matrix, user).count == 0]-- > 0) {
            job->first_case[count] = gathered->case_count;
            job->users[count++] = user;
            gathered->case_count +=
                has_ratings(job->stage->whole) ? MIN(outcomes, MOST_RATINGS) : 0;
        }
    }
    return ask_chosen(context, job, count);
}

static thaw_status rehearse(thaw_context *context, const dataset *data, int32_t number,
                            asking job) {
    SCRATCH(scratch);
    rehearsal stage = {0};
    baseline base = {0};
    members fitted = *job.plan->plan;
    catalogue items = {0};
    signal_source source = {0};
    training inner = {context, &scratch, &stage.inner, &base};
    TRY(rehearsal_open(context, &scratch, data, number, job.plan->by_time, &stage));
    if (sparse_count(&stage.inner.matrix) == 0) {
        return THAW_OK;
    }
    fitted.tastes.sweeps = (int32_t)(fitted.tastes.sweeps * 0.6);
    TRY(baseline_fit(context, &scratch, &stage.inner, USUAL_DAMPING, &base));
    TRY(members_fit(&inner, &fitted));
    TRY(members_prepare(&inner, &fitted));
    TRY(catalogue_open(&inner, stage.fresh, stage.fresh_count, &items));
    TRY(signals_extend(context, &scratch, &fitted, &items, &source));
    job.stage = &stage;
    job.source = &source;
    for (; job.turn < ROUNDS; job.turn++) {
        TRY(ask_round(context, &job));
    }
    return THAW_OK;
}

static thaw_status make_room(thaw_context *context, arena *memory, const dataset *data,
                             const lesson_plan *plan, lessons *gathered) {
    int64_t in_one =
        MIN(2 * (int64_t)most_asked(data, plan), ROUNDS * (int64_t)count_of(data, THAW_USERS));
    int64_t lists = plan->rehearsals * in_one;
    int64_t cases = has_ratings(data) ? lists * MOST_RATINGS : 0;
    ALLOCATE(context, memory, gathered->cases, cases);
    TRY(examples_allocate(context, memory, &gathered->ratings, divide_up(cases, BLEND_BATCH)));
    return examples_allocate(context, memory, &gathered->lists, lists);
}

thaw_status gather_lessons(thaw_context *context, arena *memory, const dataset *data,
                           const lesson_plan *plan, lessons *gathered) {
    int32_t inputs = signal_place(plan->plan, SIGNALS) + CONTEXTS;
    *gathered = (lessons){.lists.inputs = inputs, .ratings.inputs = inputs + PAIR_INPUTS};
    /* These are the same for an item whoever asks, so there are only as many examples as items. */
    const signal_name of_items[] = {SIGNAL_APPEAL_LOG, SIGNAL_APPEAL_COUNT, SIGNAL_ITEM_BIAS};
    for (int at = 0; at < COUNT_OF(of_items); at++) {
        if (has_signal(plan->plan, of_items[at])) {
            gathered->lists.caution[signal_place(plan->plan, of_items[at])] =
                ITEM_CAUTION / (float)count_of(data, THAW_ITEMS);
        }
    }
    TRY(make_room(context, memory, data, plan, gathered));
    for (int32_t number = 0; number < plan->rehearsals; number++) {
        TRY(rehearse(context, data, number, (asking){.plan = plan, .gathered = gathered}));
    }
    team_merge(context->team, gathered->ratings.values,
               gathered->ratings.batches * batch_bytes(&gathered->ratings));
    team_merge(context->team, gathered->cases,
               gathered->case_count * (int64_t)sizeof *gathered->cases);
    return THAW_OK;
}
