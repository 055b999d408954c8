/* One batch: the users and items that it mentions, their histories, and the right answers. */
#include "base/numbers.h"
#include "base/parallel.h"
#include "model/csrnet/course.h"

#include <math.h>
#include <string.h>

enum { DRAWS_FOR_UNSEEN = 8, MAPS_TO_A_TASK = 128 };

typedef struct teacher {
    const course *from;
    const csrnet *model;
    const dataset *data;
    outing planned;
    random_stream stream;
    lesson *made;
    /* The course's rows that the lesson describes, and a hash table of their places + 1: */
    int32_t *rows;
    int32_t count;
    int32_t *slots;
    uint32_t slot_mask;
} teacher;

static int32_t mention(teacher *self, thaw_side side, int32_t index) {
    int32_t row = self->planned.from->first_row[side] + index;
    uint32_t slot = (uint32_t)row & self->slot_mask;
    while (self->slots[slot] && self->rows[self->slots[slot] - 1] != row) {
        slot = (slot + 1) & self->slot_mask;
    }
    if (!self->slots[slot]) {
        fill_inputs(self->model, side, dense_row(self->from->embeddings, row),
                    dense_row(self->made->described.inputs, self->count));
        self->made->described.identity[self->count] = self->from->identities[row];
        self->rows[self->count++] = row;
        self->slots[slot] = self->count;
    }
    return self->slots[slot] - 1;
}

static placed_embedding placed(const teacher *self, int32_t mentioned) {
    int32_t row = self->rows[mentioned];
    return (placed_embedding){dense_row(self->from->embeddings, row), self->from->places[row]};
}

/* Sampling by popularity would hide it from the network; the offset gives it back. */
static int32_t add_query(teacher *self, int32_t user, int32_t item) {
    questions *asked = &self->made->asked;
    int32_t rows[] = {mention(self, THAW_USERS, user), mention(self, THAW_ITEMS, item)};
    int32_t query = questions_add_query(asked, rows[0], rows[1]);
    fill_query(self->model, &self->data->meaning, placed(self, rows[0]), placed(self, rows[1]),
               asked);
    double chance = self->from->sampling[item + 1] - self->from->sampling[item];
    dense_row(asked->prior, query)[OUTPUT_REACH] -=
        (float)log(chance * count_of(self->data, THAW_ITEMS) * self->model->options.negatives);
    dense_row(self->made->weights, query)[OUTPUT_REACH] = 1 / (float)self->planned.examples;
    return query;
}

static void add_example(teacher *self, example given) {
    int32_t query = add_query(self, given.user, given.item);
    float *targets = dense_row(self->made->targets, query);
    float *weights = dense_row(self->made->weights, query);
    targets[OUTPUT_REACH] = 1;
    targets[OUTPUT_LIKE] = given.value >= self->from->job->base->liked_from ? 1 : 0;
    fill_levels(self->model, &self->data->meaning, given.value, targets + OUTPUT_LEVELS);
    weights[OUTPUT_LIKE] = weights[OUTPUT_LEVELS] = weights[OUTPUT_REACH];
}

/* -1 if the user has seen nearly everything. */
static int32_t draw_unseen(teacher *self, int32_t user) {
    for (int draw = 0; draw < DRAWS_FOR_UNSEEN; draw++) {
        double point = random_uniform(&self->stream);
        int32_t low = 0;
        int32_t high = count_of(self->data, THAW_ITEMS);
        while (high - low > 1) {
            int32_t middle = low + (high - low) / 2;
            *(self->from->sampling[middle] <= point ? &low : &high) = middle;
        }
        if (row_find(row_of(&self->data->matrix, user), low) < 0) {
            return low;
        }
    }
    return -1;
}

static void add_guess(lesson *made, int32_t event, int32_t item, bool is_next) {
    int32_t row = made->guess_targets.rows++;
    made->guess_event[row] = event;
    made->guess_item[row] = item;
    *dense_row(made->guess_targets, row) = is_next;
}

/* The wrong guesses are the visit's sampled items, which are described anyway. */
static void add_guesses(teacher *self, int32_t first_sampled) {
    const questions *asked = &self->made->asked;
    int32_t sampled = asked->prior.rows - first_sampled;
    for (int32_t event = asked->first_event[asked->count - 1];
         sampled && event + 1 < asked->event_value.rows; event++) {
        int64_t wrong = first_sampled + random_below(&self->stream, sampled);
        add_guess(self->made, event, asked->event_item[event + 1], true);
        add_guess(self->made, event, asked->query_item[wrong], false);
    }
}

static void add_visit(teacher *self, visit given) {
    const episode *from = self->planned.from;
    questions *asked = &self->made->asked;
    int32_t user = given.examples->user;
    questions_add_sequence(asked);
    for (int64_t at = from->first_event[user]; at < from->first_event[user + 1]; at++) {
        past_event event = from->events[at];
        questions_add_event(asked,
                            (past_event){mention(self, THAW_ITEMS, event.item), event.value});
    }
    for (int32_t at = 0; at < given.count; at++) {
        add_example(self, given.examples[at]);
    }
    int32_t first_sampled = asked->prior.rows;
    for (int32_t at = 0; at < given.count * self->model->options.negatives; at++) {
        int32_t item = draw_unseen(self, user);
        if (item >= 0) {
            add_query(self, user, item);
        }
    }
    add_guesses(self, first_sampled);
}

static thaw_status make_room(thaw_context *context, arena *memory, teacher *self) {
    const network *second = &self->model->second;
    lesson *made = self->made;
    question_room room = {.sequences = self->planned.count,
                          .events = self->planned.count * self->model->options.history,
                          .queries = self->planned.examples * (1 + self->model->options.negatives),
                          .hidden = second->hidden,
                          .outputs = OUTPUT_LEVELS + second->levels};
    int32_t most = room.sequences + room.events + room.queries;
    while (self->slot_mask < 2 * (uint32_t)most) {
        self->slot_mask = 2 * self->slot_mask + 1;
    }
    ALLOCATE(context, memory, self->slots, (int64_t)self->slot_mask + 1);
    ALLOCATE(context, memory, self->rows, most);
    ALLOCATE(context, memory, made->described.identity, most);
    ALLOCATE(context, memory, made->guess_event, 2 * (int64_t)room.events);
    ALLOCATE(context, memory, made->guess_item, 2 * (int64_t)room.events);
    TRY(dense_allocate(context, memory, 2 * room.events, 2, &made->guess_targets));
    made->guess_targets.rows = 0;
    TRY(dense_allocate(context, memory, most, second->inputs, &made->described.inputs));
    TRY(dense_allocate(context, memory, room.queries, room.outputs, &made->targets));
    TRY(dense_allocate(context, memory, room.queries, LOSSES, &made->weights));
    return questions_allocate(context, memory, room, &made->asked);
}

static thaw_status gather_features(thaw_context *context, arena *memory, teacher *self) {
    const sparse *all = &self->from->features;
    entities *described = &self->made->described;
    sparse *some = described->features;
    int64_t entries = 0;
    for (int32_t at = 0; at < self->count; at++) {
        entries += row_of(all, self->rows[at]).count;
    }
    *some = (sparse){self->count, all->columns};
    TRY(sparse_allocate(context, memory, some, entries, true));
    for (int32_t at = 0; at < self->count; at++) {
        sparse_row row = row_of(all, self->rows[at]);
        memcpy(some->index + some->start[at], row.index, (size_t)row.count * sizeof *row.index);
        memcpy(some->value + some->start[at], all->value + all->start[self->rows[at]],
               (size_t)row.count * sizeof *row.value);
        some->start[at + 1] = some->start[at] + row.count;
    }
    described->feature_shift =
        (dense){1, RESNET_FEATURES, RESNET_FEATURES, (float *)self->from->feature_shift};
    return sparse_transpose(context, memory, some, some + 1);
}

static thaw_status draw_some(void *shared, worker *drawer, int64_t first, int64_t end) {
    (void)drawer;
    const teacher *self = shared;
    for (int32_t at = (int32_t)first; at < end; at++) {
        stage_one_map(&self->model->first, placed(self, at).embedding,
                      dense_row(self->made->described.maps, at));
    }
    return THAW_OK;
}

static thaw_status draw_maps(thaw_context *context, arena *memory, teacher *self) {
    dense *maps = &self->made->described.maps;
    *maps = (dense){self->count, MAP_FLOATS, MAP_FLOATS};
    ALLOCATE_UNSET(context, memory, maps->at, (int64_t)self->count * MAP_FLOATS);
    return parallel_run(context, &(parallel_loop){.count = self->count,
                                                  .grain = MAPS_TO_A_TASK,
                                                  .shared = self,
                                                  .body = draw_some});
}

thaw_status lesson_build(arena *memory, const course *from, outing planned, lesson *made) {
    thaw_context *context = from->job->context;
    const csrnet *model = from->model;
    teacher self = {from, model, from->job->data, planned, {planned.key}, made};
    *made = (lesson){.described.dropout_key = (uint32_t)random_bits(&self.stream)};
    TRY(make_room(context, memory, &self));
    for (int32_t at = 0; at < planned.count; at++) {
        add_visit(&self, planned.visits[at]);
    }
    made->described.inputs.rows = self.count;
    made->targets.rows = made->weights.rows = made->asked.prior.rows;
    for (int32_t row = 0; row < made->guess_targets.rows; row++) {
        dense_row(made->guess_targets, row)[1] =
            (float)(2 * model->second.options.auxiliary / made->guess_targets.rows);
    }
    if (!model->second.backbone) {
        return THAW_OK;
    }
    return (model->options.fine_tunes ? draw_maps : gather_features)(context, memory, &self);
}
