/* Users and items through the backbone, which sees each of them once and never a pair. */
#include "base/numbers.h"
#include "base/parallel.h"
#include "model/csrnet/signals.h"

enum { MAPS_AT_ONCE = 64, FEATURES_AT_ONCE = 64 * MAPS_AT_ONCE };

static dense draw_maps(tape *on, const csrnet *model, dense embeddings) {
    dense maps = tape_matrix(on, model->second.backbone ? embeddings.rows : 0, MAP_FLOATS);
    for (int32_t row = 0; maps.at && row < maps.rows; row++) {
        stage_one_map(&model->first, dense_row(embeddings, row), dense_row(maps, row));
    }
    return maps;
}

dense describe_embeddings(tape *on, const csrnet *model, described_rows rows) {
    dense embeddings = rows.embeddings;
    entities described = {.inputs = tape_matrix(on, embeddings.rows, model->second.inputs),
                          .identity = tape_bytes(on, embeddings.rows * (int64_t)sizeof(int32_t)),
                          .maps = draw_maps(on, model, embeddings)};
    for (int32_t row = 0; on->status == THAW_OK && row < embeddings.rows; row++) {
        bool is_known = rows.raters && rows.raters[rows.first + row] > 0;
        described.identity[row] = is_known ? rows.first + row : model->second.items;
        fill_inputs(model, rows.side, dense_row(embeddings, row), dense_row(described.inputs, row));
    }
    return network_describe(on, &model->second, &described).value;
}

typedef struct describing {
    const csrnet *model;
    described_rows rows;
    dense results;
    bool stops_at_features;
} describing;

static thaw_status begin(void *shared, worker *self) {
    (void)shared;
    tape *own = NULL;
    ALLOCATE(self->context, &self->memory, own, 1);
    self->local = own;
    return tape_open(self->context, &self->memory, own);
}

static thaw_status describe_range(void *shared, worker *self, int64_t first, int64_t end) {
    const describing *job = shared;
    tape *on = self->local;
    described_rows some = job->rows;
    some.first = (int32_t)first;
    some.embeddings = dense_rows(some.embeddings, some.first, (int32_t)(end - first));
    tape_reset(on, false);
    dense made = job->stops_at_features ? resnet_forward(on, &job->model->backbone,
                                                         draw_maps(on, job->model, some.embeddings))
                                              .value
                                        : describe_embeddings(on, job->model, some);
    TRY(on->status);
    dense_copy(made, dense_rows(job->results, (int32_t)first, made.rows));
    return THAW_OK;
}

static thaw_status run(thaw_context *context, const char *stage, describing *job) {
    SCRATCH(scratch);
    division rows = {0};
    TRY(divide_work(context, &scratch, context->team, (row_costs){job->rows.embeddings.rows},
                    &rows));
    TRY(parallel_run_own(context, &rows,
                         &(parallel_loop){.stage = stage,
                                          .count = job->rows.embeddings.rows,
                                          .grain = MAPS_AT_ONCE,
                                          .shared = job,
                                          .begin = begin,
                                          .body = describe_range}));
    team_gather(&rows, job->results.at, job->results.stride * (int64_t)sizeof(float));
    return THAW_OK;
}

thaw_status describe_all(thaw_context *context, const csrnet *model, described_rows rows,
                         dense vectors) {
    return run(context, rows.side == THAW_USERS ? "Describing users" : "Describing items",
               &(describing){model, rows, vectors});
}

static thaw_status append_rows(thaw_context *context, arena *memory, dense rows, sparse *to) {
    for (int32_t row = 0; row < rows.rows; row++) {
        int64_t next = sparse_count(to);
        RESERVE(context, memory, to->index, next + rows.columns);
        RESERVE(context, memory, to->value, next + rows.columns);
        for (int32_t column = 0; column < rows.columns; column++) {
            to->index[next] = column;
            to->value[next] = dense_row(rows, row)[column];
            next += dense_row(rows, row)[column] != 0;
        }
        to->start[++to->rows] = next;
    }
    return THAW_OK;
}

thaw_status describe_features(thaw_context *context, arena *memory, const csrnet *model,
                              dense embeddings, sparse *features) {
    SCRATCH(scratch);
    describing job = {.model = model, .stops_at_features = true};
    *features = (sparse){.columns = RESNET_FEATURES};
    ALLOCATE(context, memory, features->start, (int64_t)embeddings.rows + 1);
    TRY(dense_allocate(context, &scratch, FEATURES_AT_ONCE, RESNET_FEATURES, &job.results));
    while (features->rows < embeddings.rows) {
        job.results.rows = MIN(FEATURES_AT_ONCE, embeddings.rows - features->rows);
        job.rows.embeddings = dense_rows(embeddings, features->rows, job.results.rows);
        char stage[64];
        snprintf(stage, sizeof stage, "Reading affinity maps, part %d of %d",
                 features->rows / FEATURES_AT_ONCE + 1,
                 (int)divide_up(embeddings.rows, FEATURES_AT_ONCE));
        TRY(run(context, stage, &job));
        TRY(append_rows(context, memory, job.results, features));
    }
    return THAW_OK;
}
