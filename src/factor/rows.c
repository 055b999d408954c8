#include "factor/rows.h"

#include "base/random.h"

#include <string.h>

void solve_row(const kernels *kernel, const row_terms *terms, const float *noise, dense gram,
               float *row) {
    weighted_rows pulls = {terms->weights.count, terms->weights.index, terms->pull};
    memcpy(gram.at, terms->precision.at, (size_t)gram.rows * (size_t)gram.stride * sizeof *gram.at);
    for (int32_t at = 0; terms->penalty > 0 && at < gram.rows; at++) {
        dense_row(gram, at)[at] += terms->penalty;
    }
    kernel->add_outer_products(terms->others, terms->weights, gram);
    kernel->add_rows(terms->others, pulls, row);
    kernel->factorise(gram);
    kernel->solve_factorised(gram, noise, row);
}

void initialise_factors(const factor_problem *problem, float spread) {
    for (int side = 0; side < 2; side++) {
        const sparse *pattern = &problem->seen[side].pattern;
        dense factors = problem->factors[side];
        for (int32_t row = 0; row < pattern->rows; row++) {
            random_stream stream = random_open(problem->seed, (uint64_t)row * 2 + (uint64_t)side);
            float *own = dense_row(factors, row);
            for (int32_t at = 0; row_of(pattern, row).count && at < factors.columns; at++) {
                own[at] = spread * random_normal(&stream);
            }
            if (problem->has_biases) {
                own[unit_column(side)] = 1;
            }
        }
    }
}
