/* Saving a factorisation after each sweep, and taking it up again. */
#include "model/factor/factors.h"
#include "model/work_file.h"

typedef struct file_keeper {
    sweep_keeper functions;
    thaw_context *context;
    work_file run;
} file_keeper;

static thaw_status store_carried(store file, void *content) {
    const carried *state = content;
    for (int at = 0; at < state->count; at++) {
        TRY(store_copy(file, format_number(at).text, state->parts[at].bytes,
                       state->parts[at].size));
    }
    return THAW_OK;
}

static work_file file_of(const file_keeper *keeper, carried *state) {
    work_file run = keeper->run;
    run.rounds = state->done;
    run.describe = store_carried;
    run.content = state;
    return run;
}

static thaw_status resume(const sweep_keeper *self, carried *state) {
    const file_keeper *keeper = (const file_keeper *)self;
    return work_file_resume(keeper->context, file_of(keeper, state));
}

static thaw_status save(const sweep_keeper *self, carried *state) {
    const file_keeper *keeper = (const file_keeper *)self;
    return work_file_save(keeper->context, file_of(keeper, state));
}

thaw_status factors_open_keeper(const training *job, arena *memory, const factor_model *model,
                                factor_method method, const sweep_keeper **keeper) {
    *keeper = NULL;
    if (!*model->checkpoint.text) {
        return THAW_OK;
    }
    const double settings[] = {method,        model->is_implicit,    model->rank,
                               model->sweeps, model->regularisation, model->confidence};
    uint64_t hash = hash_array(hash_dataset(job->data), settings, 1, sizeof settings);
    file_keeper *made = NULL;
    ALLOCATE(job->context, memory, made, 1);
    *made = (file_keeper){{resume, save},
                          job->context,
                          {model->checkpoint.text, (int64_t)(hash >> 1), "sweep", model->sweeps}};
    *keeper = &made->functions;
    return work_file_claim(job->context, made->run);
}
