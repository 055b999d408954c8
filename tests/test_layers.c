/* Each layer's backward pass against finite differences, for every build of the kernels. */
#include "base/numbers.h"
#include "nn/layers.h"
#include "nn/parameters.h"
#include "support/builds.h"
#include "support/check.h"

#include "base/random.h"

#include <math.h>

enum { MOST_INPUTS = 4, PROBES = 40, WIDTH = 16, GATES = 3 * WIDTH };

typedef struct layer_case {
    tensor (*run)(tape *self, const tensor *in);
    int32_t shapes[MOST_INPUTS][2];
} layer_case;

/* Lengths 3, 0, 5 and 2; the second block of lanes starts at the last. */
static const sequences batch = {4, (const int32_t[]){0, 3, 3, 8, 10},
                                (const int32_t[]){0, 2, 3, 17, 20}};

/* The loss is the layer's own, or a fixed weighted sum of its result. */
static double evaluate(tape *self, const layer_case *layer, const tensor *in) {
    tape_reset(self, true);
    tensor out = layer->run(self, in);
    assert_ok(self->status);
    for (int32_t row = 0; row < out.value.rows; row++) {
        for (int32_t column = 0; column < out.value.columns; column++) {
            float weight = sinf((float)(1 + 7 * row + 3 * column));
            self->loss += (double)weight * dense_row(out.value, row)[column];
            dense_row(out.gradient, row)[column] = weight;
        }
    }
    return self->loss;
}

static double slope(tape *self, const layer_case *layer, const tensor *in, float *value,
                    float step) {
    float kept = *value;
    *value = kept + step;
    double above = evaluate(self, layer, in);
    *value = kept - step;
    double below = evaluate(self, layer, in);
    *value = kept;
    return (above - below) / (2 * step);
}

/* A probe may straddle the kink of a ReLU or a maximum, so it has a second, shorter try. */
static void probe(tape *self, const layer_case *layer, const tensor *in, int which, dense exact) {
    random_stream stream = random_open(3, (uint64_t)which);
    double largest = 0;
    for (int turn = 0; turn < PROBES; turn++) {
        int64_t row = random_below(&stream, exact.rows);
        int64_t column = random_below(&stream, exact.columns);
        float *value = dense_row(in[which].value, row) + column;
        double expected = dense_row(exact, row)[column];
        double tolerance = 3e-3 * (1 + fabs(expected));
        if (fabs(slope(self, layer, in, value, 1e-2F) - expected) > tolerance) {
            assert_near(slope(self, layer, in, value, 1e-3F), expected, 3 * tolerance);
        }
        largest = fmax(largest, fabs(expected));
    }
    assert_true(largest > 0.05);
}

static void check_build(const layer_case *layer, const kernels *build) {
    SCRATCH(memory);
    parameters all = {0};
    tensor in[MOST_INPUTS] = {0};
    dense exact[MOST_INPUTS];
    for (int at = 0; at < MOST_INPUTS && layer->shapes[at][0]; at++) {
        float gain = 0.6F * sqrtf((float)layer->shapes[at][0]);
        parameters_declare(&all, (parameter){{(char)('a' + at)}, &in[at], FILL_RANDOM, gain},
                           layer->shapes[at][0], layer->shapes[at][1]);
    }
    tape self;
    assert_ok(tape_open(test_context, &memory, &self));
    self.kernels = build;
    self.is_shared = true;
    assert_ok(parameters_fill(test_context, &memory, &all, 1));
    assert_ok(parameters_thaw(test_context, &memory, &all));
    evaluate(&self, layer, in);
    tape_backward(&self);
    for (int at = 0; at < all.count; at++) {
        dense gradient = in[at].gradient;
        assert_ok(
            dense_allocate(test_context, &memory, gradient.rows, gradient.columns, &exact[at]));
        dense_copy(gradient, exact[at]);
    }
    for (int at = 0; at < all.count; at++) {
        probe(&self, layer, in, at, exact[at]);
    }
}

static void check_layer(void **state) {
    const kernels *builds[MOST_BUILDS];
    for (int at = list_builds(builds) - 1; at >= 0; at--) {
        check_build(*state, builds[at]);
    }
}

static tensor linear(tape *self, const tensor *in) {
    return layer_linear(self, in[0], in[1], in[2]);
}

static tensor sparse_linear(tape *self, const tensor *in) {
    static int64_t starts[2][4] = {{0, 2, 2, 3}, {0, 1, 1, 3}};
    static int32_t indices[2][3] = {{0, 2, 2}, {0, 0, 2}};
    static double values[] = {0.5, -1, 2};
    static const sparse both[] = {{3, 3, starts[0], indices[0], values},
                                  {3, 3, starts[1], indices[1], values}};
    return layer_sparse_linear(self, both, in[0], in[1]);
}

static tensor dropout(tape *self, const tensor *in) {
    return layer_rectify(self, in[0], 0.5F, 9);
}

static tensor add_and_multiply(tape *self, const tensor *in) {
    return layer_multiply(self, layer_add(self, in[0], in[1]), in[2]);
}

static tensor dot(tape *self, const tensor *in) {
    return layer_dot(self, in[0], in[1]);
}

static tensor gather_and_join(tape *self, const tensor *in) {
    static const int32_t rows[] = {2, 0, 2, 1};
    return layer_join(self, (tensor[]){layer_gather(self, in[0], rows, 4), in[1]}, 2);
}

static tensor convolution(tape *self, const tensor *in) {
    return layer_convolve(self, in[0], in[1], (window){4, 3, 1});
}

static tensor convolution_with_dead_taps(tape *self, const tensor *in) {
    return layer_convolve(self, in[0], in[1], (window){2, 3, 2});
}

static tensor max_pool(tape *self, const tensor *in) {
    return layer_max_pool(self, in[0], (window){4, 3, 2});
}

static tensor batch_norm(tape *self, const tensor *in) {
    return layer_normalize(self, in[0], in[1], (norm_options){1e-5F});
}

static tensor residual_batch_norm(tape *self, const tensor *in) {
    return layer_normalize(self, in[0], in[1], (norm_options){1e-5F, in[2], true});
}

static tensor gru(tape *self, const tensor *in) {
    return layer_gru(self, in[0], in[1], batch, false);
}

static tensor reversed_gru(tape *self, const tensor *in) {
    return layer_gru(self, in[0], in[1], batch, true);
}

static tensor attention(tape *self, const tensor *in) {
    return layer_attend(self, in[0], in[1], batch);
}

static tensor augru(tape *self, const tensor *in) {
    return layer_augru(self, in[0], in[1], batch, in[2]);
}

static tensor losses(tape *self, const tensor *in) {
    static float targets[] = {0, 0.25F, 0.75F, 1, 0, 0};
    static float weights[] = {0.5F, 2};
    loss_softmax(self, in[0], (dense){2, 3, 3, targets}, (dense){2, 1, 1, weights});
    loss_logistic(self, in[1], (dense){2, 1, 3, targets}, (dense){2, 1, 1, weights});
    loss_penalty(self, in[2], 0.3F, 0.7F);
    return (tensor){0};
}

static void no_attention_leaves_the_state_alone(void **state) {
    SCRATCH(memory);
    parameters all = {0};
    tensor inputs;
    tensor weights;
    parameters_declare(&all, (parameter){"inputs", &inputs, FILL_RANDOM, 2}, 3, GATES);
    parameters_declare(&all, (parameter){"weights", &weights, FILL_RANDOM, 2}, WIDTH, GATES);
    assert_ok(parameters_fill(test_context, &memory, &all, 1));
    tape self;
    assert_ok(tape_open(test_context, &memory, &self));
    sequences one = {1, (const int32_t[]){0, 3}, (const int32_t[]){0, 1}};
    tensor plain = layer_gru(&self, inputs, weights, one, false);
    tensor attended =
        layer_augru(&self, inputs, weights, one, constant((dense){1, 3, 3, (float[]){1, 1, 0}}));
    assert_memory_equal(attended.value.at, dense_row(plain.value, 1), WIDTH * sizeof(float));
    assert_memory_not_equal(attended.value.at, dense_row(plain.value, 2), WIDTH * sizeof(float));
}

static void a_failure_sticks_until_the_reset(void **state) {
    SCRATCH(memory);
    tape self;
    assert_ok(tape_open(test_context, &memory, &self));
    tensor huge = tape_tensor(&self, INT32_MAX, 1 << 28, false);
    assert_null(layer_add(&self, huge, huge).value.at);
    assert_fails(self.status, THAW_NO_MEMORY, "out of memory");
    tape_reset(&self, false);
    assert_non_null(tape_zeros(&self, 2, 2).at);
}

/* The shapes cross the kernel's blocks of rows and of depth, and need each width of tile. */
static void skipping_zeros_changes_no_product(void **state) {
    static const int32_t shapes[][3] = {{131, 128, 192}, {3, 1088, 128}};
    const kernels *builds[MOST_BUILDS];
    int build_count = list_builds(builds);
    for (int turn = 0; turn < COUNT_OF(shapes) * build_count * 2; turn++) {
        SCRATCH(memory);
        const int32_t *shape = shapes[turn / 2 % COUNT_OF(shapes)];
        const kernels *build = builds[turn / 2 / COUNT_OF(shapes)];
        parameters all = {0};
        tensor a;
        tensor b;
        tensor result;
        parameters_declare(&all, (parameter){"a", &a, FILL_RANDOM, 1}, shape[0], shape[1]);
        parameters_declare(&all, (parameter){"b", &b, FILL_RANDOM, 1}, shape[1], shape[2]);
        parameters_declare(&all, (parameter){"result", &result}, shape[0], shape[2]);
        assert_ok(parameters_fill(test_context, &memory, &all, 1));
        for (int32_t at = 0; at < shape[0] * shape[1]; at++) {
            a.value.at[at] = fmaxf(a.value.at[at], 0);
        }
        dense_multiply(test_context, (product){.a = a.value, .b = b.value, .scale = -1},
                       result.value);
        assert_true(fabsf(*result.value.at) > 1e-3F);
        (turn % 2 ? build->add_thin_product : build->add_skipping_product)(a.value, b.value,
                                                                           result.value);
        for (int32_t at = 0; at < shape[0] * shape[2]; at++) {
            assert_near(result.value.at[at], 0, 1e-5);
        }
    }
}

#define LAYER(run, ...)                                                                            \
    {                                                                                              \
#run, check_layer, .initial_state = &(layer_case) {                                        \
            run, {                                                                                 \
                __VA_ARGS__                                                                        \
            }                                                                                      \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        LAYER(linear, {6, 5}, {5, 7}, {1, 7}),
        LAYER(sparse_linear, {3, 80}, {1, 80}),
        LAYER(dropout, {5, 21}),
        LAYER(add_and_multiply, {3, 5}, {3, 5}, {3, 5}),
        LAYER(dot, {3, 5}, {3, 5}),
        LAYER(gather_and_join, {3, 5}, {4, 2}),
        LAYER(convolution, {4 * 4 * 2, 3}, {9 * 3, 5}),
        LAYER(convolution_with_dead_taps, {2 * 2 * 3, 3}, {4 * 3, 5}),
        LAYER(max_pool, {4 * 4 * 2, 3}),
        LAYER(batch_norm, {9, 6}, {NORM_ROWS, 6}),
        LAYER(residual_batch_norm, {9, 6}, {NORM_ROWS, 6}, {9, 6}),
        LAYER(gru, {10, GATES}, {WIDTH, GATES}),
        LAYER(reversed_gru, {10, GATES}, {WIDTH, GATES}),
        LAYER(attention, {10, 4}, {20, 4}),
        LAYER(augru, {10, GATES}, {WIDTH, GATES}, {20, 5}),
        LAYER(losses, {2, 3}, {2, 1}, {3, 4}),
        cmocka_unit_test(no_attention_leaves_the_state_alone),
        cmocka_unit_test(skipping_zeros_changes_no_product),
        cmocka_unit_test(a_failure_sticks_until_the_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
