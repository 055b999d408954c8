/* A small use of each layer, for the tests of their gradients and of a GPU's. */
#pragma once

#include "nn/layers.h"
#include "nn/parameters.h"
#include "support/check.h"

enum { MOST_INPUTS = 4, WIDTH = 16, GATES = 3 * WIDTH, LAYER_CASES = 17 };

typedef struct layer_case {
    const char *name;
    tensor (*run)(tape *self, const tensor *in);
    int32_t shapes[MOST_INPUTS][2];
} layer_case;

#define LAYER(run, ...)                                                                            \
    {                                                                                              \
#run, run, {                                                                               \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

extern const layer_case layer_cases[LAYER_CASES];

/* Random, the same each time, and ready to learn. */
void make_inputs(arena *memory, const layer_case *layer, parameters *all, tensor in[MOST_INPUTS]);

/* A test for each case, which is its state. */
void make_layer_tests(const layer_case *cases, int count, CMUnitTestFunction check,
                      struct CMUnitTest *tests);
