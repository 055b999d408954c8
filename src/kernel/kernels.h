/* The hot loops, and the choice among their builds for each kind of CPU. Data layouts are the
 * same for every build.
 *
 * To add a kernel: declare its type, NAME_kernel, in a header included here; list NAME in KERNELS;
 * and define VARIANT(NAME) in a file of this folder that includes kernel/variant.h. */
#pragma once

#include "base/status.h"
#include "kernel/blend.h"
#include "kernel/distance.h"
#include "kernel/factor.h"
#include "kernel/gradients.h"
#include "kernel/hopefuls.h"
#include "kernel/leaf.h"
#include "kernel/neural.h"
#include "kernel/packed.h"
#include "kernel/screen.h"

#define KERNELS(ENTRY)                                                                             \
    NEURAL_KERNELS(ENTRY)                                                                          \
    ENTRY(blend_signals)                                                                           \
    ENTRY(blend_gradient)                                                                          \
    ENTRY(compress_signal)                                                                         \
    ENTRY(exponentiate)                                                                            \
    ENTRY(find_greatest)                                                                           \
    ENTRY(find_hopefuls)                                                                           \
    ENTRY(find_strong)                                                                             \
    ENTRY(score_rows)                                                                              \
    ENTRY(sum_squares)                                                                             \
    ENTRY(screen_tile)                                                                             \
    ENTRY(add_packed_rows)                                                                         \
    ENTRY(add_rows)                                                                                \
    ENTRY(add_to_rows)                                                                             \
    ENTRY(improve_row)                                                                             \
    ENTRY(add_outer_products)                                                                      \
    ENTRY(factorise)                                                                               \
    ENTRY(solve_factorised)                                                                        \
    ENTRY(weigh_earlier_distances)                                                                 \
    ENTRY(near_point)                                                                              \
    ENTRY(near_box)                                                                                \
    ENTRY(add_distances)                                                                           \
    ENTRY(compare_tables)                                                                          \
    ENTRY(compare_lanes)

typedef struct kernels {
    int lanes; /* floats to a vector */
#define KERNEL_FIELD(name) name##_kernel *(name);
    KERNELS(KERNEL_FIELD)
} kernels;

/* The widest build that this CPU runs, or the one that the variable THAW_CPU names. */
THAW_CHECKED thaw_status kernels_choose(thaw_context *context, const kernels **chosen);
