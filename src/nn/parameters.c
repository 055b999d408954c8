#include "nn/parameters.h"

#include "base/numbers.h"
#include "base/random.h"
#include "data/texts.h"
#include "nn/layers.h"

#include <math.h>

enum { ALIGNED_FLOATS = 16, UPDATED_AT_ONCE = 1 << 16 };

static int64_t size_of(dense shape) {
    return divide_up((int64_t)shape.rows * shape.stride, ALIGNED_FLOATS) * ALIGNED_FLOATS;
}

void parameters_declare(parameters *all, parameter added, int32_t rows, int32_t columns) {
    *added.bound = constant((dense){rows, columns, tensor_stride(columns)});
    all->list[all->count++] = added;
    all->size += size_of(added.bound->value);
}

void parameters_bind(parameters *all) {
    int64_t first = 0;
    for (int32_t at = 0; at < all->count; at++) {
        tensor *bound = all->list[at].bound;
        bound->value.at = all->values + first;
        bound->gradient = bound->value;
        bound->gradient.at = all->gradients ? all->gradients + first : NULL;
        first += size_of(bound->value);
    }
}

/* Four numbers from each draw, since a random backbone is made again whenever it is loaded. */
static void fill_random(const parameter *one, uint64_t seed) {
    dense value = one->bound->value;
    random_stream stream = random_open(seed, hash_text(one->name, 0));
    float scale = one->gain * sqrtf(3 / (float)value.rows) / INT16_MAX;
    for (int32_t row = 0; row < value.rows; row++) {
        uint64_t bits = 0;
        for (int32_t column = 0; column < value.columns; column++) {
            bits = column % 4 ? bits >> 16 : random_bits(&stream);
            dense_row(value, row)[column] = scale * (float)(int16_t)bits;
        }
    }
}

static void fill_norm(const parameter *one) {
    dense value = one->bound->value;
    for (int32_t column = 0; column < value.columns; column++) {
        dense_row(value, NORM_GAIN)[column] = one->gain;
        dense_row(value, NORM_VARIANCE)[column] = 1;
    }
}

thaw_status parameters_fill(thaw_context *context, arena *memory, parameters *all, uint64_t seed) {
    ALLOCATE(context, memory, all->values, all->size);
    parameters_bind(all);
    for (const parameter *one = all->list; one < all->list + all->count; one++) {
        if (one->start == FILL_RANDOM) {
            fill_random(one, seed);
        } else if (one->start == FILL_NORM) {
            fill_norm(one);
        }
    }
    return THAW_OK;
}

thaw_status parameters_thaw(thaw_context *context, arena *memory, parameters *all) {
    ALLOCATE(context, memory, all->gradients, all->size);
    ALLOCATE(context, memory, all->means, all->size);
    ALLOCATE(context, memory, all->squares, all->size);
    all->steps = 0;
    parameters_bind(all);
    return THAW_OK;
}

void parameters_freeze(parameters *all) {
    all->gradients = NULL;
    all->means = NULL;
    all->squares = NULL;
    parameters_bind(all);
}

static void update_range(tape *self, const void *step, int32_t first, int32_t count) {
    self->kernels->adam_update(step, first, (int64_t)first + count);
}

void parameters_update(tape *self, parameters *all, double rate) {
    double steps = (double)++all->steps;
    adam_step step = {.values = all->values,
                      .gradients = all->gradients,
                      .means = all->means,
                      .squares = all->squares,
                      .rate = (float)(rate / (1 - pow(ADAM_MEAN_DECAY, steps))),
                      .square_corrector = (float)(1 / (1 - pow(ADAM_SQUARE_DECAY, steps)))};
    tape_share(self, update_range, &step, (int32_t)all->size, UPDATED_AT_ONCE);
}
