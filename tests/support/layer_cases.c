#include "support/layer_cases.h"

/* Lengths 3, 0, 5 and 2; the second block of lanes starts at the last. */
static const sequences batch = {4, (const int32_t[]){0, 3, 3, 8, 10},
                                (const int32_t[]){0, 2, 3, 17, 20}};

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

static tensor convolution_with_stride(tape *self, const tensor *in) {
    return layer_convolve(self, in[0], in[1], (window){5, 3, 2});
}

static tensor convolution_with_dead_taps(tape *self, const tensor *in) {
    return layer_convolve(self, in[0], in[1], (window){2, 3, 2});
}

static tensor max_pool(tape *self, const tensor *in) {
    return layer_max_pool(self, in[0], (window){4, 3, 2});
}

static tensor plain_batch_norm(tape *self, const tensor *in) {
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
    loss_softmax(self, in[0], (loss_goal){{2, 3, 3, targets}, {2, 1, 1, weights}});
    loss_logistic(self, in[1], (loss_goal){{2, 1, 3, targets}, {2, 1, 1, weights}});
    loss_penalty(self, in[2], 0.3F, 0.7F);
    return (tensor){0};
}

const layer_case layer_cases[] = {
    LAYER(linear, {6, 5}, {5, 7}, {1, 7}),
    LAYER(sparse_linear, {3, 80}, {1, 80}),
    LAYER(dropout, {5, 21}),
    LAYER(add_and_multiply, {3, 5}, {3, 5}, {3, 5}),
    LAYER(dot, {3, 5}, {3, 5}),
    LAYER(gather_and_join, {3, 5}, {4, 2}),
    LAYER(convolution, {4 * 4 * 2, 3}, {9 * 3, 5}),
    LAYER(convolution_with_stride, {5 * 5 * 2, 3}, {9 * 3, 5}),
    LAYER(convolution_with_dead_taps, {2 * 2 * 3, 3}, {4 * 3, 5}),
    LAYER(max_pool, {4 * 4 * 2, 3}),
    LAYER(plain_batch_norm, {9, 8}, {NORM_ROWS, 8}),
    LAYER(residual_batch_norm, {9, 8}, {NORM_ROWS, 8}, {9, 8}),
    LAYER(gru, {10, GATES}, {WIDTH, GATES}),
    LAYER(reversed_gru, {10, GATES}, {WIDTH, GATES}),
    LAYER(attention, {10, 4}, {20, 4}),
    LAYER(augru, {10, GATES}, {WIDTH, GATES}, {20, 5}),
    LAYER(losses, {2, 3}, {2, 1}, {3, 4}),
};

void make_inputs(arena *memory, const layer_case *layer, parameters *all, tensor in[MOST_INPUTS]) {
    for (int at = 0; at < MOST_INPUTS && layer->shapes[at][0]; at++) {
        float gain = 0.6F * sqrtf((float)layer->shapes[at][0]);
        parameters_declare(all, (parameter){{(char)('a' + at)}, &in[at], FILL_RANDOM, gain},
                           layer->shapes[at][0], layer->shapes[at][1]);
    }
    assert_ok(parameters_fill(test_context, memory, all, 1));
    assert_ok(parameters_thaw(test_context, memory, all));
}

void make_layer_tests(const layer_case *cases, int count, CMUnitTestFunction check,
                      struct CMUnitTest *tests) {
    for (int at = 0; at < count; at++) {
        tests[at] = (struct CMUnitTest){cases[at].name, check, .initial_state = (void *)&cases[at]};
    }
}
