#include "factor/als.h"

#include "base/parallel.h"

#include <string.h>

typedef struct half_sweep {
    const factor_problem *problem;
    const kernels *kernel;
    int side;
    dense precision;
} half_sweep;

static thaw_status begin(void *shared, worker *self) {
    const half_sweep *job = shared;
    dense *gram = NULL;
    ALLOCATE(self->context, &self->memory, gram, 1);
    self->local = gram;
    return dense_allocate(self->context, &self->memory, job->precision.rows, job->precision.rows,
                          gram);
}

static thaw_status solve_rows(void *shared, worker *self, int64_t first, int64_t end) {
    const half_sweep *job = shared;
    const factor_problem *problem = job->problem;
    for (int32_t row = (int32_t)first; row < end; row++) {
        float *own = dense_row(problem->factors[job->side], row);
        row_terms terms = terms_of(&problem->seen[job->side], row, problem->factors[1 - job->side],
                                   job->precision);
        memset(own, 0, (size_t)job->precision.columns * sizeof *own);
        if (problem->has_biases) {
            own[unit_column(job->side)] = UNIT_PRECISION;
        }
        solve_row(job->kernel, &terms, NULL, *(dense *)self->local, own);
    }
    return THAW_OK;
}

thaw_status als_fit(thaw_context *context, const factor_problem *problem, float regularisation) {
    SCRATCH(scratch);
    int32_t width = problem->factors[0].columns;
    half_sweep job = {.problem = problem};
    TRY(kernels_choose(context, &job.kernel));
    TRY(dense_allocate(context, &scratch, width, width, &job.precision));
    initialise_factors(problem, 0.1F);
    for (int32_t half = 0; half < 2 * problem->sweeps; half++) {
        TRY(report_progress(context, "Factorising", half, 2 * (int64_t)problem->sweeps));
        job.side = half % 2;
        if (problem->is_implicit) {
            dense_gram(context, problem->factors[1 - job.side], job.precision);
        }
        for (int32_t at = 0; at < width; at++) {
            float *diagonal = dense_row(job.precision, at) + at;
            bool is_unit = problem->has_biases && at == unit_column(job.side);
            *diagonal =
                is_unit ? UNIT_PRECISION : regularisation + (problem->is_implicit ? *diagonal : 0);
        }
        TRY(parallel_run(context, &(parallel_loop){.count = problem->seen[job.side].pattern.rows,
                                                   .grain = 32,
                                                   .shared = &job,
                                                   .begin = begin,
                                                   .body = solve_rows}));
    }
    return THAW_OK;
}
