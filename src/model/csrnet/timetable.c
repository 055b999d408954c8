/* The order of an epoch. A user's examples travel in small groups, which share the history. */
#include "base/numbers.h"
#include "model/csrnet/course.h"

#include <string.h>

enum { LONGEST_VISIT = 16, LEAST_VISITS = 8, VALIDATED_PER_EPOCH = 4 /* one in this many */ };

/* Fisher and Yates. */
#define SHUFFLE(stream, array, count)                                                              \
    for (int64_t left = (count); left > 1; left--) {                                               \
        int64_t drawn = random_below(stream, left);                                                \
        __typeof__(*(array)) held = (array)[drawn];                                                \
        (array)[drawn] = (array)[left - 1];                                                        \
        (array)[left - 1] = held;                                                                  \
    }

typedef struct planner {
    thaw_context *context;
    arena *memory;
    int32_t batch;
    random_stream stream;
    timetable *made;
} planner;

int32_t longest_visit(int32_t batch) {
    return CLAMP(batch / LEAST_VISITS, 1, LONGEST_VISIT);
}

/* Returns how many visits there are. */
static int64_t cut_visits(planner *self, example *examples, int64_t count, visit *visits) {
    int64_t longest = longest_visit(self->batch);
    int64_t made = 0;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && examples[end].user == examples[first].user) {
            end++;
        }
        SHUFFLE(&self->stream, examples + first, end - first)
        for (int64_t at = first; at < end; at += longest) {
            visits[made++] = (visit){examples + at, (int32_t)MIN(longest, end - at)};
        }
    }
    SHUFFLE(&self->stream, visits, made)
    return made;
}

/* The batches are about equal, since Adam would give a small remainder a whole step. */
static thaw_status plan_episode(planner *self, const episode *from) {
    int64_t count = from->count;
    example *examples = NULL;
    visit *visits = NULL;
    if (count == 0) {
        return THAW_OK;
    }
    ALLOCATE(self->context, self->memory, examples, count);
    ALLOCATE(self->context, self->memory, visits, count);
    memcpy(examples, from->examples, (size_t)count * sizeof *examples);
    const visit *end = visits + cut_visits(self, examples, count, visits);
    int64_t batches = divide_up(count, self->batch);
    int64_t taken = 0;
    for (int64_t batch = 1; visits < end; batch++) {
        outing next = {from, visits, .key = random_bits(&self->stream)};
        while (visits < end && (next.count == 0 || taken * batches < batch * count)) {
            next.count++;
            next.examples += visits->count;
            taken += visits++->count;
        }
        RESERVE(self->context, self->memory, self->made->outings, self->made->count + 1);
        self->made->outings[self->made->count++] = next;
    }
    return THAW_OK;
}

thaw_status timetable_build(arena *memory, const course *from, purpose use, int32_t epoch,
                            timetable *made) {
    const csrnet_options *options = &from->model->options;
    uint64_t key = hash_text(use == FOR_TRAINING ? "training" : "validation", (uint64_t)epoch);
    planner self = {from->job->context, memory, options->batch,
                    random_open(from->job->data->seed, key), made};
    *made = (timetable){0};
    for (int32_t fold = 0; fold < options->folds; fold++) {
        if ((fold == options->folds - 1) == (use == FOR_VALIDATION)) {
            TRY(plan_episode(&self, &from->episodes[fold]));
        }
    }
    SHUFFLE(&self.stream, made->outings, made->count)
    int64_t most = divide_up(options->epoch_size, use == FOR_TRAINING ? 1 : VALIDATED_PER_EPOCH);
    made->count = MIN(made->count, divide_up(most, options->batch));
    return THAW_OK;
}
