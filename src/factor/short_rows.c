#include "factor/short_rows.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

static bool is_diagonal(dense matrix) {
    for (int32_t row = 0; row < matrix.rows; row++) {
        for (int32_t at = row + 1; at < matrix.columns; at++) {
            if (dense_row(matrix, row)[at] != 0) {
                return false;
            }
        }
    }
    return true;
}

/* A draw around 0 is R' times its noise, so noise in one column alone gives that row of R. */
static thaw_status find_root(thaw_context *context, arena *memory, dense precision,
                             short_solver *self) {
    dense factorised = {0};
    TRY(dense_allocate(context, memory, precision.rows, precision.rows, &factorised));
    TRY(dense_allocate(context, memory, precision.rows, precision.rows, &self->root));
    dense_copy(precision, factorised);
    self->kernel->factorise(factorised);
    for (int32_t at = 0; at < precision.rows; at++) {
        self->white[at] = 1;
        self->kernel->solve_factorised(factorised, self->white, dense_row(self->root, at));
        self->white[at] = 0;
    }
    if (is_diagonal(precision)) {
        ALLOCATE(context, memory, self->diagonal, precision.stride);
        for (int32_t at = 0; at < precision.rows; at++) {
            self->diagonal[at] = dense_row(self->root, at)[at];
        }
    }
    return THAW_OK;
}

thaw_status short_solver_open(thaw_context *context, arena *memory, dense precision,
                              short_solver *self) {
    *self = (short_solver){.most = precision.columns / 2};
    TRY(kernels_choose(context, &self->kernel));
    TRY(dense_allocate(context, memory, self->most, precision.columns, &self->terms));
    TRY(dense_allocate(context, memory, self->most, self->most, &self->gram));
    ALLOCATE(context, memory, self->white, precision.stride);
    ALLOCATE(context, memory, self->slack, self->gram.stride);
    ALLOCATE(context, memory, self->every, precision.columns);
    for (int32_t at = 0; at < precision.columns; at++) {
        self->every[at] = at;
    }
    return find_root(context, memory, precision, self);
}

/* to = scale x R x from. */
static void whiten(const short_solver *self, const float *from, float scale, float *restrict to) {
    if (self->diagonal) {
        for (int32_t at = 0; at < self->root.columns; at++) {
            to[at] = scale * self->diagonal[at] * from[at];
        }
        return;
    }
    self->kernel->score_rows(self->root, NULL, self->root.rows, from, to);
    for (int32_t at = 0; at < self->root.columns; at++) {
        to[at] *= scale;
    }
}

/* Moves x from a draw that lacks the entries' weights to one that has them. */
static void condition(const short_solver *self, int32_t count, const float *noise) {
    const kernels *kernel = self->kernel;
    dense gram = {count, count, self->gram.stride, self->gram.at};
    memset(gram.at, 0, (size_t)count * (size_t)gram.stride * sizeof *gram.at);
    memset(self->slack, 0, (size_t)gram.stride * sizeof *self->slack);
    kernel->score_rows(self->terms, NULL, count, self->white, self->slack);
    for (int32_t at = 0; at < count; at++) {
        float *diagonal = dense_row(gram, at) + at;
        kernel->score_rows(self->terms, self->every + at, count - at, dense_row(self->terms, at),
                           diagonal);
        *diagonal += 1;
        self->slack[at] = noise[at] - self->slack[at];
    }
    kernel->factorise(gram);
    kernel->solve_factorised(gram, NULL, self->slack);
    kernel->add_rows(self->terms, (weighted_rows){count, self->every, self->slack}, self->white);
}

void draw_short_row(const short_solver *self, const row_terms *terms, const float *noise,
                    float *row) {
    weighted_rows entries = terms->weights;
    int32_t width = self->root.columns;
    self->kernel->add_rows(terms->others,
                           (weighted_rows){entries.count, entries.index, terms->pull}, row);
    whiten(self, row, 1, self->white);
    for (int32_t at = 0; at < width; at++) {
        self->white[at] += noise[at];
    }
    for (int32_t at = 0; at < entries.count; at++) {
        whiten(self, dense_row(terms->others, entries.index[at]), sqrtf(entries.weight[at]),
               dense_row(self->terms, at));
    }
    condition(self, entries.count, noise + width);
    if (self->diagonal) {
        whiten(self, self->white, 1, row);
    } else {
        memset(row, 0, (size_t)width * sizeof *row);
        self->kernel->add_rows(self->root, (weighted_rows){width, self->every, self->white}, row);
    }
}
