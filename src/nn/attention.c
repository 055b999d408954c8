/* Dot-product attention of each query over its own sequence. */
#include "base/numbers.h"
#include "nn/layers.h"

enum { SEQUENCES_AT_ONCE = 4 };

typedef struct attending {
    tensor keys;
    tensor queries;
    tensor out;
    sequences batch;
} attending;

static attending part_of(const attending *job, int32_t sequence) {
    const int32_t *events = job->batch.first_event + sequence;
    const int32_t *queries = job->batch.first_query + sequence;
    tensor out = tensor_rows(job->out, queries[0], queries[1] - queries[0]);
    return (attending){tensor_rows(job->keys, events[0], events[1] - events[0]),
                       tensor_rows(job->queries, queries[0], queries[1] - queries[0]),
                       tensor_columns(out, 0, events[1] - events[0])};
}

static void attend(tape *self, const void *shared, int32_t first, int32_t count) {
    for (int32_t sequence = first; sequence < first + count; sequence++) {
        attending part = part_of(shared, sequence);
        dense out = part.out.value;
        tape_multiply(self,
                      (product){.a = part.queries.value, .b = part.keys.value, .transpose_b = true},
                      out);
        for (int32_t row = 0; out.columns && row < out.rows; row++) {
            softmax(dense_row(out, row), out.columns);
        }
    }
}

static void softmax_backward(const float *shares, float *gradient, int32_t count) {
    float mean = 0;
    for (int32_t at = 0; at < count; at++) {
        mean += shares[at] * gradient[at];
    }
    for (int32_t at = 0; at < count; at++) {
        gradient[at] = shares[at] * (gradient[at] - mean);
    }
}

static void attend_backward(tape *self, const void *shared, int32_t first, int32_t count) {
    for (int32_t sequence = first; sequence < first + count; sequence++) {
        attending part = part_of(shared, sequence);
        dense from = part.out.gradient;
        for (int32_t row = 0; row < from.rows; row++) {
            softmax_backward(dense_row(part.out.value, row), dense_row(from, row), from.columns);
        }
        tape_multiply(self, (product){.a = from, .b = part.keys.value, .keep = 1},
                      part.queries.gradient);
        tape_multiply(self,
                      (product){.a = from, .transpose_a = true, .b = part.queries.value, .keep = 1},
                      part.keys.gradient);
    }
}

static void backward(tape *self, void *recorded) {
    const attending *job = recorded;
    tape_share(self, attend_backward, job, job->batch.count, SEQUENCES_AT_ONCE);
}

tensor layer_attend(tape *self, tensor keys, tensor queries, sequences batch) {
    int32_t longest = 1;
    for (int32_t sequence = 0; sequence < batch.count; sequence++) {
        longest = MAX(longest, batch.first_event[sequence + 1] - batch.first_event[sequence]);
    }
    tensor out = tape_tensor(self, queries.value.rows, longest, learns(keys));
    attending job = {keys, queries, out, batch};
    tape_clear(self, out.value);
    tape_share(self, attend, &job, batch.count, SEQUENCES_AT_ONCE);
    tape_record(self, out, backward, &job, sizeof job);
    return out;
}
