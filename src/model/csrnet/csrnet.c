/* The registry's entry: fitting the two stages in turn, and storing them. */
#include "io/store_data.h"
#include "model/csrnet/signals.h"

static void declare_network(const dataset *data, csrnet *model) {
    model->second.items = count_of(data, THAW_ITEMS);
    model->second.inputs = 2 * model->first.width;
    model->second.levels = model->scaling.levels;
    network_declare(&model->second);
}

/* Too large a job, missing weights and a wrong checkpoint all show before any work is done. */
thaw_status csrnet_open(const training *job, csrnet *model) {
    backbone_declare(model);
    TRY(budget_check(job, model));
    TRY(backbone_fill(job, model));
    TRY(checkpoint_claim(job, model));
    TRY(stage_one_fit(job, &model->first));
    TRY(calibration_fit(job, model));
    declare_network(job->data, model);
    return parameters_fill(job->context, job->memory, &model->second.learned, job->data->seed);
}

static thaw_status fit(const training *job, void *state) {
    TRY(csrnet_open(job, state));
    return csrnet_train(job, state);
}

static thaw_status store_state(store file, const dataset *data, void *state) {
    csrnet *model = state;
    parameters *learned = &model->second.learned;
    TRY(stage_one_store(store_part(file, "first"), data, &model->first));
    TRY(calibration_store(store_part(file, "scaling"), model));
    TRY(store_require(file, "scaling.levels", (model->scaling.levels > 0) == has_ratings(data)));
    if (file.is_loading) {
        backbone_declare(model);
        declare_network(data, model);
    }
    TRY(backbone_store(file, data, model));
    STORE(file, "network", learned->values, learned->size);
    if (file.is_loading) {
        parameters_bind(learned);
    }
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        TRY(store_dense(store_part(file, side_name(side)), "vectors", &model->vectors[side],
                        count_of(data, side) + 1, model->second.hidden));
    }
    TRY(store_dense(file, "blanks", &model->blanks, 2, model->first.width));
    STORE(file, "trust", model->trust, (int64_t)CASES * LOSSES);
    TRY(store_count(file, "epochs", &model->curves.epochs, MOST_EPOCHS));
    STORE(file, "curves", model->curves.values,
          (int64_t)(model->curves.epochs + 1) * CURVE_COLUMNS);
    return THAW_OK;
}

static thaw_status prepare(const training *job, void *state) {
    return stage_one_prepare(job, &((csrnet *)state)->first);
}

static bool uses_times(const void *state) {
    (void)state;
    return true;
}

static learning_curves curves(const void *state) {
    return ((const csrnet *)state)->curves;
}

static const cluster_record *clusters(const void *state, thaw_side side) {
    return stage_one_clusters(&((const csrnet *)state)->first, side);
}

static dense embeddings(const void *state, thaw_side side) {
    const stage_one *first = &((const csrnet *)state)->first;
    dense factors = first->embeddings[side];
    factors.columns = first->rank;
    return factors;
}

const model_kind csrnet_kind = {
    .name = "csrnet",
    .summary = "CSRNet: clustered factors, then ResNet-50, a Bi-GRU and an AUGRU",
    .options = csrnet_option_table,
    .presets = csrnet_presets,
    .state_size = sizeof(csrnet),
    .divides = DIVIDES_WORK,
    .has_gpu_form = true,
    .fit = fit,
    .store = store_state,
    .prepare = prepare,
    .extend = csrnet_extend,
    .begin = csrnet_begin,
    .rank = csrnet_rank,
    .predict = csrnet_predict,
    .similar_some = csrnet_similar,
    .uses_times = uses_times,
    .embeddings = embeddings,
    .curves = curves,
    .clusters = clusters,
};
