/* The recurrence, with the gates of kernel/gates.c. A block takes one lane through all its steps,
 * with a thread for each column of the state. Going forward again costs the backward operation less
 * than the launches around it, so nothing is kept in between. */
#pragma once

#include "kernel/cuda/network/elements.cuh"
#include "kernel/cuda/network/products.cuh"
#include "kernel/cuda/network/sequences.cuh"

/* The four parts of a row of `gates`, each as wide as the state. */
enum { RESET, UPDATE, RECALLED /* the state's term of the proposal */, PROPOSAL, PARTS };

/* Row lane * steps + step of each. Going backward replaces the gates by the gradients of the sums
 * that they were made from. */
struct trace {
    int32_t steps;
    dense states; /* before the step */
    dense gates;
};

static __device__ float sigmoid(float value) {
    return 1 / (1 + expf(-value));
}

static __device__ int32_t event_at(const recurrence &job, extent events, int32_t step) {
    return events.first + (job.is_reversed ? events.count - 1 - step : step);
}

static __device__ float attention_at(const recurrence &job, int32_t lane, int32_t step) {
    return job.attention.value.at ? row_at(job.attention.value, lane)[step] : 1;
}

/* Fills the trace if there is one, and else the result. */
static __global__ void __launch_bounds__(WIDEST_STATE) run_lane(recurrence job, trace kept) {
    __shared__ float before[WIDEST_STATE];
    int32_t lane = (int32_t)blockIdx.x;
    int32_t column = (int32_t)threadIdx.x;
    int32_t width = (int32_t)blockDim.x;
    dense weights = job.weights.value;
    extent events = events_of_lane(job.batch, lane);
    float state = 0;
    for (int32_t step = 0; step < events.count; step++) {
        int32_t event = event_at(job, events, step);
        const float *input = row_at(job.inputs.value, event) + column;
        float gates[PARTS];
        before[column] = state;
        __syncthreads();
        for (int part = RESET; part <= RECALLED; part++) {
            gates[part] =
                strided_dot(before, weights.at + part * width + column, weights.stride, width);
        }
        __syncthreads();
        gates[RESET] = sigmoid(input[RESET * width] + gates[RESET]);
        gates[UPDATE] = sigmoid(input[UPDATE * width] + gates[UPDATE]);
        gates[PROPOSAL] = tanhf(input[RECALLED * width] + gates[RESET] * gates[RECALLED]);
        state += attention_at(job, lane, step) * gates[UPDATE] * (gates[PROPOSAL] - state);
        if (kept.steps) {
            int64_t row = (int64_t)lane * kept.steps + step;
            row_at(kept.states, row)[column] = before[column];
            for (int part = 0; part < PARTS; part++) {
                row_at(kept.gates, row)[part * width + column] = gates[part];
            }
        } else if (!job.batch.first_query) {
            row_at(job.out.value, event)[column] = state;
        }
    }
    if (!kept.steps && job.batch.first_query) {
        row_at(job.out.value, lane)[column] = state;
    }
}

/* `transposed` is the weights', so that neighbouring threads read neighbouring floats. */
static __global__ void __launch_bounds__(WIDEST_STATE)
    undo_lane(recurrence job, trace kept, dense transposed) {
    __shared__ float of_terms[3 * WIDEST_STATE];
    __shared__ float of_attention[WIDEST_STATE];
    int32_t lane = (int32_t)blockIdx.x;
    int32_t column = (int32_t)threadIdx.x;
    int32_t width = (int32_t)blockDim.x;
    extent events = events_of_lane(job.batch, lane);
    float gradient = job.batch.first_query ? row_at(job.out.gradient, lane)[column] : 0;
    for (int32_t step = events.count - 1; step >= 0; step--) {
        int64_t row = (int64_t)lane * kept.steps + step;
        float *gates = row_at(kept.gates, row) + column;
        if (!job.batch.first_query) {
            gradient += row_at(job.out.gradient, event_at(job, events, step))[column];
        }
        float reset = gates[RESET * width];
        float update = gates[UPDATE * width];
        float proposal = gates[PROPOSAL * width];
        float weight = attention_at(job, lane, step);
        float moved = gradient * update * (proposal - row_at(kept.states, row)[column]);
        float of_proposal = gradient * weight * update;
        float of_sum = of_proposal * (1 - proposal * proposal);
        gates[RESET * width] = of_sum * gates[RECALLED * width] * reset * (1 - reset);
        gates[UPDATE * width] = moved * weight * (1 - update);
        gates[RECALLED * width] = of_sum * reset;
        gates[PROPOSAL * width] = of_sum;
        for (int part = RESET; part <= RECALLED; part++) {
            of_terms[part * width + column] = gates[part * width];
        }
        of_attention[column] = moved;
        __syncthreads();
        gradient += strided_dot(of_terms, transposed.at + column, transposed.stride, 3 * width) -
                    of_proposal;
        if (column == 0 && job.attention.gradient.at) {
            float total = 0;
            for (int32_t at = 0; at < width; at++) {
                total += of_attention[at];
            }
            row_at(job.attention.gradient, lane)[step] += total;
        }
        __syncthreads();
    }
}

static void add_input_gradients(device *self, const recurrence &job, trace kept) {
    dense to = job.inputs.gradient;
    int32_t width = kept.states.columns;
    for_elements(
        self, to.rows, to.columns, ELEMENT(event, column) {
            readers all = readers_of(job.batch, event, job.is_reversed);
            int32_t source = column < RECALLED * width ? column : column + width;
            float sum = 0;
            for (int64_t lane = all.first; lane < all.end; lane++) {
                sum += row_at(kept.gates, lane * kept.steps + all.step)[source];
            }
            row_at(to, event)[column] += sum;
        });
}

static void gpu_recur(device *self, recurrence *given) {
    lender room = {self};
    recurrence job = *given;
    job.batch = send_sequences(&room, given->batch);
    launch(self, run_lane, first_lane(given->batch, job.batch.count), job.weights.value.rows, job,
           trace{});
}

static void gpu_recur_backward(device *self, const recurrence *given) {
    lender room = {self};
    recurrence job = *given;
    dense weights = job.weights.value;
    int32_t width = weights.rows;
    int32_t lanes = first_lane(job.batch, job.batch.count);
    int32_t steps = longest_of(job.batch);
    job.batch = send_sequences(&room, job.batch);
    dense transposed = room.matrix(weights.columns, width);
    dense both = room.matrix(lanes * steps, (1 + PARTS) * width);
    trace kept = {steps, dense_columns(both, 0, width), dense_columns(both, width, PARTS * width)};
    for_elements(
        self, transposed.rows, width,
        ELEMENT(row, column) { row_at(transposed, row)[column] = row_at(weights, column)[row]; });
    gpu_clear(self, both); /* for the steps that shorter lanes do not take */
    launch(self, run_lane, lanes, width, job, kept);
    launch(self, undo_lane, lanes, width, job, kept, transposed);
    add_input_gradients(self, job, kept);
    dense of_terms = dense_columns(kept.gates, 0, weights.columns);
    gpu_multiply(self, {.a = kept.states, .transpose_a = true, .b = of_terms, .keep = 1},
                 job.weights.gradient);
}
