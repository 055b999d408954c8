/* Convolution and pooling. */
#include "base/numbers.h"
#include "nn/layers.h"

#include <math.h>
#include <string.h>

typedef struct sliding {
    tensor in;
    tensor weights;
    tensor out;
    window shape;
    int32_t batch;
} sliding;

tap_range live_taps(window shape) {
    int32_t padding = shape.size / 2;
    int32_t first = MAX(padding - (side_after(shape) - 1) * shape.stride, 0);
    return (tap_range){first, MIN(padding + shape.side, shape.size) - first};
}

/* The input position that a tap of the window reads for an output position, or -1 for padding. */
static int32_t source_of(window shape, int32_t position, int32_t tap_y, int32_t tap_x) {
    int32_t y = position / side_after(shape) * shape.stride + tap_y - shape.size / 2;
    int32_t x = position % side_after(shape) * shape.stride + tap_x - shape.size / 2;
    return y < 0 || x < 0 || y >= shape.side || x >= shape.side ? -1 : y * shape.side + x;
}

static int32_t positions_after(window shape) {
    return side_after(shape) * side_after(shape);
}

static sliding begin_sliding(tape *self, tensor in, window shape, int32_t columns,
                             bool wants_gradient) {
    int32_t batch = in.value.rows / (shape.side * shape.side);
    tensor out = tape_tensor(self, batch * positions_after(shape), columns, wants_gradient);
    return (sliding){.in = in, .out = out, .shape = shape, .batch = batch};
}

/* Consecutive outputs whose tap reads consecutive inputs. */
typedef struct run {
    tensor in;
    tensor weights;
    tensor out;
    bool is_first; /* to reach these outputs */
} run;

/* Starts with the centre tap, which never reads padding and so reaches every output. */
static void visit_runs(tape *self, const sliding *job, void (*visit)(tape *, const run *)) {
    tap_range live = live_taps(job->shape);
    int32_t taps = live.count * live.count;
    int32_t centre = (job->shape.size / 2 - live.first) * (live.count + 1);
    int32_t channels = job->in.value.columns;
    for (int32_t turn = 0; turn < taps && self->status == THAW_OK; turn++) {
        int32_t tap = (centre + turn) % taps;
        int32_t y = live.first + tap / live.count;
        int32_t x = live.first + tap % live.count;
        for (int32_t first = 0, length = 1; first < positions_after(job->shape); first += length) {
            int32_t source = source_of(job->shape, first, y, x);
            length = 1;
            if (source < 0) {
                continue;
            }
            while (first + length < positions_after(job->shape) &&
                   source_of(job->shape, first + length, y, x) == source + length) {
                length++;
            }
            visit(self, &(run){tensor_rows(job->in, source * job->batch, length * job->batch),
                               tensor_rows(job->weights, tap * channels, channels),
                               tensor_rows(job->out, first * job->batch, length * job->batch),
                               turn == 0});
        }
    }
}

static void convolve_run(tape *self, const run *part) {
    tape_multiply(
        self,
        (product){.a = part->in.value, .b = part->weights.value, .keep = part->is_first ? 0 : 1},
        part->out.value);
}

static void convolve_run_backward(tape *self, const run *part) {
    product_backward(self, part->in, part->weights, part->out.gradient);
}

static void convolve_backward(tape *self, void *recorded) {
    visit_runs(self, recorded, convolve_run_backward);
}

tensor layer_convolve(tape *self, tensor in, tensor weights, window shape) {
    sliding job = begin_sliding(self, in, shape, weights.value.columns, learns(weights));
    job.weights = weights;
    visit_runs(self, &job, convolve_run);
    tape_record(self, job.out, convolve_backward, &job, sizeof job);
    return job.out;
}

static void copy_patches(tape *self, const void *shared, int32_t first, int32_t count) {
    const sliding *job = shared;
    window shape = job->shape;
    int32_t channels = job->in.value.columns / (shape.side * shape.side);
    tape_clear(self, dense_rows(job->out.value, first * job->batch, count * job->batch));
    for (int32_t position = first; position < first + count; position++) {
        int32_t top = position / side_after(shape) * shape.stride - shape.size / 2;
        int32_t left = position % side_after(shape) * shape.stride - shape.size / 2;
        int32_t skipped = MAX(-left, 0);
        int32_t width = MIN(shape.size, shape.side - left) - skipped;
        for (int32_t image = 0; image < job->batch; image++) {
            const float *from = dense_row(job->in.value, image);
            float *to = dense_row(job->out.value, (int64_t)position * job->batch + image);
            for (int64_t channel = 0; channel < channels; channel++) {
                for (int32_t y = MAX(-top, 0); y < MIN(shape.size, shape.side - top); y++) {
                    memcpy(to + (channel * shape.size + y) * shape.size + skipped,
                           from + (channel * shape.side + top + y) * shape.side + left + skipped,
                           (size_t)width * sizeof *to);
                }
            }
        }
    }
}

tensor layer_patches(tape *self, dense images, window shape) {
    int32_t columns = images.columns / (shape.side * shape.side) * shape.size * shape.size;
    tensor out = tape_tensor(self, images.rows * positions_after(shape), columns, false);
    sliding job = {.in = constant(images), .out = out, .shape = shape, .batch = images.rows};
    tape_share(self, copy_patches, &job, positions_after(shape), 4);
    return out;
}

static void keep_larger(const float *restrict in, float *restrict out, int32_t count) {
    for (int32_t at = 0; at < count; at++) {
        out[at] = in[at] > out[at] ? in[at] : out[at];
    }
}

/* Gives the gradient to the first of equal values, by taking it away from the output. */
static void route_back(tensor in, tensor out) {
    float *restrict to = in.gradient.at;
    float *restrict from = out.gradient.at;
    for (int32_t at = 0; at < in.value.columns; at++) {
        float routed = from[at] * (in.value.at[at] == out.value.at[at] ? 1.0F : 0.0F);
        to[at] += routed;
        from[at] -= routed;
    }
}

static void pool_image(const sliding *job, int32_t image, bool is_backward) {
    window shape = job->shape;
    for (int32_t position = 0; position < positions_after(shape); position++) {
        tensor out = tensor_rows(job->out, position * job->batch + image, 1);
        for (int32_t at = 0; !is_backward && at < out.value.columns; at++) {
            out.value.at[at] = -INFINITY;
        }
        for (int32_t tap = 0; tap < shape.size * shape.size; tap++) {
            int32_t source = source_of(shape, position, tap / shape.size, tap % shape.size);
            int32_t row = source * job->batch + image;
            if (source >= 0 && is_backward) {
                route_back(tensor_rows(job->in, row, 1), out);
            } else if (source >= 0) {
                keep_larger(dense_row(job->in.value, row), out.value.at, out.value.columns);
            }
        }
    }
}

static void pool_forward(tape *self, const void *shared, int32_t image, int32_t count) {
    (void)self;
    (void)count;
    pool_image(shared, image, false);
}

static void pool_image_backward(tape *self, const void *shared, int32_t image, int32_t count) {
    (void)self;
    (void)count;
    pool_image(shared, image, true);
}

static void pool_backward(tape *self, void *recorded) {
    tape_share(self, pool_image_backward, recorded, ((const sliding *)recorded)->batch, 1);
}

tensor layer_max_pool(tape *self, tensor in, window shape) {
    sliding job = begin_sliding(self, in, shape, in.value.columns, learns(in));
    tape_share(self, pool_forward, &job, job.batch, 1);
    tape_record(self, job.out, pool_backward, &job, sizeof job);
    return job.out;
}
