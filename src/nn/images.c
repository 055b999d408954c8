/* Convolution, pooling and batch normalisation. */
#include "nn/layers.h"

tap_range live_taps(window shape) {
    int32_t padding = shape.size / 2;
    int32_t first = MAX(padding - (side_after(shape) - 1) * shape.stride, 0);
    return (tap_range){first, MIN(padding + shape.side, shape.size) - first};
}

static sliding begin_sliding(tape *self, tensor in, window shape, int32_t columns,
                             bool wants_gradient) {
    int32_t batch = in.value.rows / (shape.side * shape.side);
    tensor out = tape_tensor(self, batch * positions_after(shape), columns, wants_gradient);
    return (sliding){.in = in, .out = out, .shape = shape, .batch = batch};
}

typedef struct convolution {
    sliding slide;
    tensor weights;
} convolution;

/* Runs of consecutive outputs whose tap reads consecutive inputs. The tensors are the first's. */
typedef struct runs {
    tensor in;
    tensor weights;
    tensor out;
    bool is_first; /* to reach these outputs */
    int32_t count;
    /* The rows from one run to the next: */
    int64_t in_step;
    int64_t out_step;
} runs;

typedef void runs_function(tape *self, const runs *part);

/* Along one axis, the outputs for which a live tap reads more than padding. */
static tap_range reach_of(window shape, int32_t tap) {
    int32_t offset = tap - shape.size / 2;
    int32_t first = (int32_t)divide_up(MAX(-offset, 0), shape.stride);
    int32_t end = MIN((shape.side - 1 - offset) / shape.stride + 1, side_after(shape));
    return (tap_range){first, end - first};
}

/* Without a stride, a run is a line of the image, or all the lines if they are whole. With one it
 * is a single position, and each line is visited by itself. */
static void visit_tap(tape *self, const sliding *job, int32_t tap, runs part,
                      runs_function *visit) {
    window shape = job->shape;
    tap_range live = live_taps(shape);
    int32_t y = live.first + tap / live.count;
    int32_t x = live.first + tap % live.count;
    tap_range down = reach_of(shape, y);
    tap_range across = reach_of(shape, x);
    bool has_stride = shape.stride > 1;
    bool is_whole = !has_stride && across.count == shape.side;
    int32_t length = has_stride ? 1 : across.count * (is_whole ? down.count : 1);
    part.count = has_stride ? across.count : is_whole ? 1 : down.count;
    part.out_step = (int64_t)job->batch * (has_stride ? 1 : shape.side);
    part.in_step = part.out_step * shape.stride;
    for (int32_t line = 0; line < (has_stride ? down.count : 1); line++) {
        int32_t first = (down.first + line) * side_after(shape) + across.first;
        int32_t source = source_of(shape, first, y, x);
        part.in = tensor_rows(job->in, source * job->batch, length * job->batch);
        part.out = tensor_rows(job->out, first * job->batch, length * job->batch);
        visit(self, &part);
    }
}

/* Starts with the centre tap, which never reads padding and so reaches every output. */
static void visit_runs(tape *self, const convolution *whole, runs_function *visit) {
    const sliding *job = &whole->slide;
    tap_range live = live_taps(job->shape);
    int32_t taps = live.count * live.count;
    int32_t centre = (job->shape.size / 2 - live.first) * (live.count + 1);
    int32_t channels = job->in.value.columns;
    for (int32_t turn = 0; turn < taps && is_sound(self); turn++) {
        int32_t tap = (centre + turn) % taps;
        runs part = {.weights = tensor_rows(whole->weights, tap * channels, channels),
                     .is_first = turn == 0};
        visit_tap(self, job, tap, part, visit);
    }
}

static void convolve_runs(tape *self, const runs *part) {
    dense in = part->in.value;
    dense out = part->out.value;
    product terms = {.a = in, .b = part->weights.value, .keep = part->is_first ? 0 : 1};
    OPERATE(self, multiply_series,
            (product_series){terms, out, part->count, .a_step = part->in_step * in.stride,
                             .result_step = part->out_step * out.stride});
}

static void convolve_runs_backward(tape *self, const runs *part) {
    tensor in = part->in;
    dense from = part->out.gradient;
    int64_t from_step = part->out_step * from.stride;
    product to_input = {.a = from, .b = part->weights.value, .transpose_b = true, .keep = 1};
    product to_weights = {.a = in.value, .transpose_a = true, .b = from, .keep = 1};
    if (learns(in)) {
        OPERATE(self, multiply_series,
                (product_series){to_input, in.gradient, part->count, .a_step = from_step,
                                 .result_step = part->in_step * in.gradient.stride});
    }
    OPERATE(self, multiply_series,
            (product_series){to_weights, part->weights.gradient, part->count,
                             .a_step = part->in_step * in.value.stride, .b_step = from_step});
}

static void convolve_backward(tape *self, void *recorded) {
    visit_runs(self, recorded, convolve_runs_backward);
}

tensor layer_convolve(tape *self, tensor in, tensor weights, window shape) {
    convolution job = {begin_sliding(self, in, shape, weights.value.columns, learns(weights)),
                       weights};
    visit_runs(self, &job, convolve_runs);
    tape_record(self, job.slide.out, convolve_backward, &job, sizeof job);
    return job.slide.out;
}

tensor layer_patches(tape *self, dense images, window shape) {
    int32_t columns = images.columns / (shape.side * shape.side) * shape.size * shape.size;
    tensor out = tape_tensor(self, images.rows * positions_after(shape), columns, false);
    sliding job = {tape_send(self, images), out, shape, images.rows};
    OPERATE(self, cut_patches, &job);
    return out;
}

static void pool_backward(tape *self, void *recorded) {
    OPERATE(self, pool_backward, recorded);
}

tensor layer_max_pool(tape *self, tensor in, window shape) {
    sliding job = begin_sliding(self, in, shape, in.value.columns, learns(in));
    OPERATE(self, pool, &job);
    tape_record(self, job.out, pool_backward, &job, sizeof job);
    return job.out;
}

static void norm_backward(tape *self, void *recorded) {
    OPERATE(self, normalize_backward, recorded);
}

tensor layer_normalize(tape *self, tensor in, tensor norm, norm_options options) {
    batch_norm job = {
        in, norm, options, in, self->is_training, dense_rows(norm.value, NORM_MEAN, 2)};
    if (self->is_training) {
        job.out = tape_tensor(self, in.value.rows, in.value.columns, learns(norm));
        job.statistics = tape_matrix(self, 2, in.value.columns);
    }
    OPERATE(self, normalize, &job);
    tape_record(self, job.out, norm_backward, &job, sizeof job);
    return job.out;
}
