/* The CPU's table, and its threads. */
#include "nn/cpu/cpu.h"

#include "base/parallel.h"

const network_operations cpu_operations = {
    .clear = cpu_clear,
    .combine = cpu_combine,
    .add_totals = cpu_add_totals,
    .multiply = cpu_multiply,
    .multiply_series = cpu_multiply_series,
    .multiply_sparse = cpu_multiply_sparse,
    .gather = cpu_gather,
    .scatter = cpu_scatter,
    .cut_patches = cpu_cut_patches,
    .rectify = cpu_rectify,
    .rectify_backward = cpu_rectify_backward,
    .pool = cpu_pool,
    .pool_backward = cpu_pool_backward,
    .normalize = cpu_normalize,
    .normalize_backward = cpu_normalize_backward,
    .attend = cpu_attend,
    .attend_backward = cpu_attend_backward,
    .recur = cpu_recur,
    .recur_backward = cpu_recur_backward,
    .mark = cpu_mark,
    .update = cpu_update,
};

typedef struct sharing {
    const kernels *kernels;
    range_function *body;
    const void *job;
} sharing;

static thaw_status run_range(void *shared, worker *self, int64_t first, int64_t end) {
    const sharing *work = shared;
    tape own = {{.context = self->context}, &cpu_operations, .kernels = work->kernels};
    work->body(&own, work->job, (int32_t)first, (int32_t)(end - first));
    return THAW_OK;
}

void cpu_share(device *self, range_function *body, const void *job, int32_t count, int32_t grain) {
    if (self->status == THAW_OK) {
        sharing work = {tape_of(self)->kernels, body, job};
        self->status = parallel_run(
            self->context,
            &(parallel_loop){.count = count, .grain = grain, .shared = &work, .body = run_range});
    }
}
