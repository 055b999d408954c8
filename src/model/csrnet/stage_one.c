/* The first stage's factors: fitting and storing them, and embedding profiles with them. */
#include "io/store_data.h"
#include "model/csrnet/stage_one_parts.h"

struct embedder {
    const stage_one *fitted;
    factor_scorer *scorer;
};

/* Whatever the first stage has no option for is as in `bayes`. */
static thaw_status open_factors(thaw_context *context, arena *memory, stage_one *fitted) {
    fitted->rank = fitted->options.rank;
    fitted->width = fitted->rank + EXTRA_SLOTS;
    ALLOCATE(context, memory, fitted->factors, 1);
    factor_model *model = &fitted->factors->model;
    TRY(options_apply(context, options_of(&bayes_kind), (thaw_strings){0}, model));
    model->rank = fitted->rank;
    model->sweeps = fitted->options.sweeps;
    return THAW_OK;
}

thaw_status stage_one_factorise(const training *job, stage_one *fitted) {
    TRY(open_factors(job->context, job->memory, fitted));
    return bayes_kind.fit(job, &fitted->factors->model);
}

static void make_embedding(const stage_one *fitted, thaw_side side, const float *row,
                           int32_t history, float *embedding) {
    const factor_space *space = fitted->factors;
    const float *factors = row + bias_columns(&space->model);
    for (int32_t at = 0; at < fitted->rank; at++) {
        embedding[at] = space->rotation.rows
                            ? dot(dense_row(space->rotation, at), factors, fitted->rank)
                            : factors[at];
    }
    embedding[fitted->rank + BIAS_SLOT] = space->model.is_implicit ? 0 : row[1 - unit_column(side)];
    embedding[fitted->rank + EVIDENCE_SLOT] = log1pf((float)history);
}

thaw_status stage_one_embed_trained(const training *job, stage_one *fitted) {
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        dense *embeddings = &fitted->embeddings[side];
        TRY(dense_allocate(job->context, job->memory, count_of(job->data, side), fitted->width,
                           embeddings));
        for (int32_t row = 0; row < embeddings->rows; row++) {
            int32_t history =
                side == THAW_USERS ? row_of(&job->data->matrix, row).count : job->base->raters[row];
            make_embedding(fitted, side, dense_row(fitted->factors->model.sides[side].factors, row),
                           history, dense_row(*embeddings, row));
        }
    }
    return THAW_OK;
}

static thaw_status describe_clusters(const training *job, const stage_one *fitted) {
    for (side_clusters *own = fitted->sides; own < fitted->sides + 2; own++) {
        ALLOCATE(job->context, job->memory, own->record.descriptors, own->record.clusters);
        for (int32_t cluster = 0; cluster < own->record.clusters; cluster++) {
            own->record.descriptors[cluster] =
                stage_one_descriptor(fitted, job->data->seed, dense_row(own->centres, cluster));
        }
    }
    return THAW_OK;
}

thaw_status stage_one_prepare(const training *job, stage_one *fitted) {
    if (fitted->embeddings[THAW_USERS].at) {
        return THAW_OK; /* fitting has done it */
    }
    TRY(stage_one_embed_trained(job, fitted));
    return describe_clusters(job, fitted);
}

thaw_status stage_one_fit(const training *job, stage_one *fitted) {
    *fitted = (stage_one){.options = fitted->options};
    TRY(stage_one_factorise(job, fitted));
    TRY(stage_one_embed_trained(job, fitted));
    ALLOCATE(job->context, job->memory, fitted->sides, 2);
    TRY(stage_one_cluster(job, fitted, THAW_USERS));
    TRY(stage_one_cluster(job, fitted, THAW_ITEMS));
    return describe_clusters(job, fitted);
}

static thaw_status store_side(store file, const stage_one *fitted, int32_t count,
                              side_clusters *own) {
    int32_t rank = fitted->rank;
    int32_t components = MIN(fitted->options.components, rank);
    TRY(cluster_record_store(file, count, &own->record));
    STORE(file, "mean", own->projection.mean, rank);
    TRY(store_dense(file, "axes", &own->projection.axes, components, rank));
    TRY(store_dense(file, "centroids", &own->centroids, own->record.clusters, components));
    TRY(store_dense(file, "centres", &own->centres, own->record.clusters, rank));
    return store_dense(file, "anchors", &own->anchors, ANCHORS, rank);
}

thaw_status stage_one_store(store file, const dataset *data, stage_one *fitted) {
    if (file.is_loading) {
        TRY(open_factors(file.context, file.memory, fitted));
        ALLOCATE(file.context, file.memory, fitted->sides, 2);
    }
    TRY(factors_store(store_part(file, "mf"), data, &fitted->factors->model));
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        TRY(store_side(store_part(file, side_name(side)), fitted, count_of(data, side),
                       &fitted->sides[side]));
    }
    return THAW_OK;
}

const cluster_record *stage_one_clusters(const stage_one *fitted, thaw_side side) {
    return &fitted->sides[side].record;
}

thaw_status stage_one_extend(thaw_context *context, arena *memory, const stage_one *fitted,
                             const catalogue *items, stage_one_extension *extension) {
    extension->fitted = fitted;
    TRY(factors_extend(context, memory, &fitted->factors->model, items, &extension->factors));
    TRY(dense_allocate(context, memory, items->count, fitted->width, &extension->items));
    dense_copy(fitted->embeddings[THAW_ITEMS], extension->items);
    dense factors = ((const factor_extension *)extension->factors)->sides[THAW_ITEMS].factors;
    for (const profile *item = items->fresh; item < items->fresh + items->fresh_count; item++) {
        make_embedding(fitted, THAW_ITEMS, dense_row(factors, item->index), item->history.count,
                       dense_row(extension->items, item->index));
    }
    return THAW_OK;
}

thaw_status stage_one_begin(thaw_context *context, arena *memory,
                            const stage_one_extension *extension, embedder **made) {
    void *scorer = NULL;
    TRY(factors_begin(context, memory, extension->factors, &scorer));
    ALLOCATE(context, memory, *made, 1);
    **made = (embedder){extension->fitted, scorer};
    return THAW_OK;
}

void stage_one_embed(embedder *self, thaw_side side, const profile *who, float *embedding) {
    factors_embed(self->scorer, side, who, false);
    make_embedding(self->fitted, side, self->scorer->vector, who->history.count, embedding);
}

void stage_one_similar(embedder *self, thaw_side side, const profile *asker, sparse_row others,
                       ranking *scores) {
    factors_similar_some(self->scorer, side, asker, others, scores);
}
