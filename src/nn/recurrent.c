/* The GRU and the AUGRU, which are one recurrence. A lane is one state: a GRU has one for each
 * sequence, an AUGRU one for each query. The lanes of a few sequences make a block, which runs all
 * its steps on one thread, and only as many as its longest sequence needs. */
#include "base/numbers.h"
#include "nn/layers.h"

enum { LEAST_LANES = 16 };

typedef struct lane_block {
    int32_t first; /* sequence */
    int32_t end;
    int32_t lanes;
    int32_t steps;
    int32_t trace; /* its first row of `states` and `gates` */
} lane_block;

typedef struct recurrence {
    tensor inputs;
    tensor weights;
    tensor attention;
    tensor out;
    sequences batch; /* without queries for a GRU */
    bool is_reversed;
    bool keeps_trace;
    lane_block *blocks;
    int32_t block_count;
    dense states;         /* before each step, and after the last */
    dense gates;          /* at each step */
    dense state_gradient; /* a row for each lane */
    dense partials;       /* each block's gradient of the weights */
} recurrence;

static int32_t first_lane(const recurrence *job, int32_t sequence) {
    return job->batch.first_query ? job->batch.first_query[sequence] : sequence;
}

static int32_t length_of(const recurrence *job, int32_t sequence) {
    return job->batch.first_event[sequence + 1] - job->batch.first_event[sequence];
}

/* Returns the rows that the trace needs. */
static int32_t form_blocks(recurrence *job) {
    int32_t rows = 0;
    for (int32_t next = 0; next < job->batch.count;) {
        lane_block made = {.first = next, .trace = rows};
        for (; next < job->batch.count && made.lanes < LEAST_LANES; next++) {
            made.lanes += first_lane(job, next + 1) - first_lane(job, next);
            made.steps = MAX(made.steps, length_of(job, next));
        }
        made.end = next;
        rows += made.lanes * (job->keeps_trace ? made.steps + 1 : 1);
        job->blocks[job->block_count++] = made;
    }
    return rows;
}

static dense traced(const recurrence *job, dense trace, lane_block block, int32_t step) {
    return dense_rows(trace, block.trace + (job->keeps_trace ? step * block.lanes : 0),
                      block.lanes);
}

/* One sequence's part in a step of its block. */
typedef struct turn {
    int32_t event; /* -1 once the sequence has ended */
    int32_t lane;
    gru_step step;
    dense attention_gradient;
} turn;

static turn turn_of(const recurrence *job, lane_block block, int32_t sequence, int32_t step) {
    int32_t length = length_of(job, sequence);
    turn made = {.event = -1, .lane = first_lane(job, sequence)};
    int32_t first = made.lane - first_lane(job, block.first);
    int32_t lanes = first_lane(job, sequence + 1) - made.lane;
    made.step.gates = dense_rows(traced(job, job->gates, block, step), first, lanes);
    made.step.before = dense_rows(traced(job, job->states, block, step), first, lanes);
    made.step.after = dense_rows(traced(job, job->states, block, step + 1), first, lanes);
    if (step >= length) {
        return made;
    }
    made.event = job->batch.first_event[sequence] + (job->is_reversed ? length - 1 - step : step);
    made.step.input = dense_row(job->inputs.value, made.event);
    if (job->attention.value.at) {
        tensor column = tensor_columns(tensor_rows(job->attention, made.lane, lanes), step, 1);
        made.step.attention = column.value;
        made.attention_gradient = column.gradient;
    }
    return made;
}

static void run_block(tape *self, const void *shared, int32_t index, int32_t count) {
    (void)count;
    const recurrence *job = shared;
    lane_block block = job->blocks[index];
    tape_clear(self, traced(job, job->states, block, 0));
    for (int32_t step = 0; step < block.steps; step++) {
        dense terms = traced(job, job->gates, block, step);
        tape_multiply(
            self, (product){.a = traced(job, job->states, block, step), .b = job->weights.value},
            dense_columns(terms, 0, job->weights.value.columns));
        for (int32_t sequence = block.first; sequence < block.end; sequence++) {
            turn own = turn_of(job, block, sequence, step);
            if (own.event >= 0) {
                self->kernels->gru_forward(&own.step);
            } else if (job->keeps_trace) {
                dense_copy(own.step.before, own.step.after);
            }
            if (own.event >= 0 && !job->batch.first_query) {
                dense_copy(own.step.after, dense_rows(job->out.value, own.event, 1));
            }
        }
    }
    if (job->batch.first_query) {
        dense_copy(traced(job, job->states, block, block.steps),
                   dense_rows(job->out.value, first_lane(job, block.first), block.lanes));
    }
}

static void undo_turn(tape *self, const recurrence *job, turn own) {
    dense state = dense_rows(job->state_gradient, own.lane, own.step.gates.rows);
    if (own.event < 0) {
        tape_clear(self, own.step.gates);
        return;
    }
    if (!job->batch.first_query) {
        tape_add(self, dense_rows(job->out.gradient, own.event, 1), state);
    }
    self->kernels->gru_backward(&own.step, state, dense_row(job->inputs.gradient, own.event),
                                own.attention_gradient);
}

static dense partial_of(const recurrence *job, int32_t block) {
    return dense_rows(job->partials, block * job->weights.value.rows, job->weights.value.rows);
}

static void undo_block(tape *self, const void *shared, int32_t index, int32_t count) {
    (void)count;
    const recurrence *job = shared;
    lane_block block = job->blocks[index];
    tensor weights = {job->weights.value, partial_of(job, index)};
    dense gradient = dense_rows(job->state_gradient, first_lane(job, block.first), block.lanes);
    for (int32_t step = block.steps - 1; step >= 0; step--) {
        for (int32_t sequence = block.first; sequence < block.end; sequence++) {
            undo_turn(self, job, turn_of(job, block, sequence, step));
        }
        product_backward(
            self, (tensor){traced(job, job->states, block, step), gradient}, weights,
            dense_columns(traced(job, job->gates, block, step), 0, weights.value.columns));
    }
}

static void backward(tape *self, void *recorded) {
    recurrence *job = recorded;
    dense weights = job->weights.value;
    job->partials = tape_zeros(self, job->block_count * weights.rows, weights.columns);
    job->state_gradient = job->batch.first_query ? job->out.gradient
                                                 : tape_zeros(self, job->batch.count, weights.rows);
    tape_share(self, undo_block, job, job->block_count, 1);
    for (int32_t block = 0; block < job->block_count; block++) {
        tape_add(self, partial_of(job, block), job->weights.gradient);
    }
}

static tensor recur(tape *self, recurrence job, int32_t rows) {
    int32_t width = job.weights.value.rows;
    job.out = tape_tensor(self, rows, width, learns(job.inputs));
    job.keeps_trace = learns(job.out);
    job.blocks = tape_bytes(self, job.batch.count * (int64_t)sizeof *job.blocks);
    if (job.blocks) {
        int32_t trace = form_blocks(&job);
        job.states = tape_matrix(self, trace, width);
        job.gates = tape_matrix(self, trace, 4 * width);
        tape_share(self, run_block, &job, job.block_count, 1);
        tape_record(self, job.out, backward, &job, sizeof job);
    }
    return job.out;
}

tensor layer_gru(tape *self, tensor inputs, tensor weights, sequences batch, bool is_reversed) {
    batch.first_query = NULL;
    recurrence job = {inputs, weights, .batch = batch, .is_reversed = is_reversed};
    return recur(self, job, inputs.value.rows);
}

tensor layer_augru(tape *self, tensor inputs, tensor weights, sequences batch, tensor attention) {
    recurrence job = {inputs, weights, attention, .batch = batch};
    return recur(self, job, batch.first_query[batch.count]);
}
