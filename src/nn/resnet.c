#include "nn/resnet.h"

#include "base/numbers.h"

#include <math.h>

enum { STEM_WIDTH = 64, EXPANSION = 4 };

static const window stem_window = {IMAGE_SIDE, STEM_SIZE, 2};
static const window pool_window = {IMAGE_SIDE / 2, 3, 2};
static const int blocks_in_stage[] = {3, 4, 6, 3};

/* Keeps the sum of sixteen random branches about as large as its input. */
static const float last_gain = 0.25F;

typedef struct unit_plan {
    const char *weights_name;
    const char *norm_name;
    window shape;
    int32_t inputs;
    int32_t outputs;
    float gain;
} unit_plan;

static resnet_unit *add_unit(resnet *network, const char *prefix, unit_plan plan) {
    resnet_unit *unit = &network->units[network->learned.count / 2];
    int32_t taps = live_taps(plan.shape).count;
    parameter weights = {.bound = &unit->weights, .start = FILL_RANDOM, .gain = sqrtf(2)};
    parameter norm = {.bound = &unit->norm, .start = FILL_NORM, .gain = plan.gain};
    snprintf(weights.name, sizeof weights.name, "%s%s", prefix, plan.weights_name);
    snprintf(norm.name, sizeof norm.name, "%s%s", prefix, plan.norm_name);
    parameters_declare(&network->learned, weights, taps * taps * plan.inputs, plan.outputs);
    parameters_declare(&network->learned, norm, NORM_ROWS, plan.outputs);
    unit->shape = plan.shape;
    return unit;
}

static bottleneck add_block(resnet *network, const char *prefix, window middle, int32_t inputs,
                            int32_t width) {
    int32_t outputs = EXPANSION * width;
    window before = {middle.side, 1, 1};
    window after = {side_after(middle), 1, 1};
    window across = {middle.side, 1, middle.stride};
    bottleneck block = {
        add_unit(network, prefix, (unit_plan){"conv1", "bn1", before, inputs, width, 1})};
    add_unit(network, prefix, (unit_plan){"conv2", "bn2", middle, width, width, 1});
    add_unit(network, prefix, (unit_plan){"conv3", "bn3", after, width, outputs, last_gain});
    if (inputs != outputs) {
        block.shortcut =
            add_unit(network, prefix,
                     (unit_plan){"downsample.0", "downsample.1", across, inputs, outputs, 1});
    }
    return block;
}

void resnet_declare(resnet *network) {
    int32_t patch = IMAGE_CHANNELS * stem_window.size * stem_window.size;
    window pointwise = {side_after(stem_window), 1, 1};
    add_unit(network, "", (unit_plan){"conv1", "bn1", pointwise, patch, STEM_WIDTH, 1});
    bottleneck *next = network->blocks;
    int32_t side = side_after(pool_window);
    int32_t channels = STEM_WIDTH;
    for (int stage = 0; stage < COUNT_OF(blocks_in_stage); stage++) {
        for (int block = 0; block < blocks_in_stage[stage]; block++) {
            char prefix[] = "layer1.0.";
            prefix[5] = (char)('1' + stage);
            prefix[7] = (char)('0' + block);
            window middle = {side, 3, stage > 0 && block == 0 ? 2 : 1};
            *next++ = add_block(network, prefix, middle, channels, STEM_WIDTH << stage);
            side = side_after(middle);
            channels = EXPANSION * STEM_WIDTH << stage;
        }
    }
}

static tensor run_unit(tape *self, const resnet_unit *unit, tensor in, tensor skip,
                       bool rectifies) {
    tensor out = layer_convolve(self, in, unit->weights, unit->shape);
    return layer_normalize(self, out, unit->norm, (norm_options){1e-5F, skip, rectifies});
}

static tensor run_block(tape *self, bottleneck block, tensor in) {
    tensor none = {0};
    tensor narrow = run_unit(self, &block.main[0], in, none, true);
    tensor mixed = run_unit(self, &block.main[1], narrow, none, true);
    tape_release(self, narrow);
    tensor skip = in;
    if (block.shortcut) {
        skip = run_unit(self, block.shortcut, in, none, false);
        tape_release(self, in);
    }
    tensor out = run_unit(self, &block.main[2], mixed, skip, true);
    tape_release(self, mixed);
    tape_release(self, skip);
    return out;
}

/* The last stage has one position, so global average pooling changes nothing. */
tensor resnet_forward(tape *self, const resnet *network, dense images) {
    tensor patches = layer_patches(self, images, stem_window);
    tensor stem = run_unit(self, network->units, patches, (tensor){0}, true);
    tape_release(self, patches);
    tensor out = layer_max_pool(self, stem, pool_window);
    tape_release(self, stem);
    for (int block = 0; block < RESNET_BLOCKS; block++) {
        out = run_block(self, network->blocks[block], out);
    }
    return out;
}
