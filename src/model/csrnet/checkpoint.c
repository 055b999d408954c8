/* Saving a training run after each epoch, and taking it up again. What comes before the first
 * epoch is not saved, because the seed gives it again. */
#include "model/csrnet/trainer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t mix(uint64_t hash, const void *values, int64_t count, size_t size) {
    return values ? XXH3_64bits_withSeed(values, (size_t)count * size, hash) : hash;
}

static uint64_t mix_sparse(uint64_t hash, const sparse *matrix) {
    hash = mix(hash, matrix->start, matrix->rows + 1, sizeof *matrix->start);
    hash = mix(hash, matrix->index, sparse_count(matrix), sizeof *matrix->index);
    return mix(hash, matrix->value, sparse_count(matrix), sizeof *matrix->value);
}

/* Of the data, the seed, the backbone's first weights and the options that shape the run. The state
 * starts zeroed, so the padding in the options is zeros. */
static int64_t fingerprint(const dataset *data, const csrnet *model) {
    const parameters *backbone = &model->backbone.learned;
    uint64_t hash = mix(data->seed, backbone->values, backbone->size, sizeof *backbone->values);
    hash = mix_sparse(hash, &data->matrix);
    hash = mix(hash, data->events.time, sparse_count(&data->events.entries), sizeof(double));
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        const attribute_rows *attributes = &data->attributes[side];
        hash = mix(mix_sparse(hash, &attributes->entries), attributes->values.bytes,
                   attributes->values.size, 1);
        /* The columns' types show here. Computed values may round otherwise on another CPU. */
        hash = mix(hash, data->features[side].index, sparse_count(&data->features[side]),
                   sizeof(int32_t));
    }
    hash = mix(hash, &model->options.fine_tunes,
               offsetof(csrnet_options, epochs) - offsetof(csrnet_options, fine_tunes), 1);
    hash = mix(hash, &model->first.options, 1, sizeof model->first.options);
    return (int64_t)(mix(hash, &model->second.options, 1, sizeof model->second.options) >> 1);
}

/* Loading copies, since training goes on to write to the array. */
static thaw_status store_copy(store file, const char *name, element type, void *array,
                              int64_t count) {
    void *stored = array;
    TRY(store_array(file, name, type, &stored, count));
    if (file.is_loading) {
        memcpy(array, stored,
               (size_t)count * (type == ELEMENT_F64 ? sizeof(double) : sizeof(float)));
    }
    return THAW_OK;
}

static thaw_status store_learner(store file, const learner *one) {
    parameters *learned = one->learned;
    TRY(store_size(file, "steps", &learned->steps, INT64_MAX / 2));
    TRY(store_copy(file, "values", ELEMENT_F32, learned->values, learned->size));
    TRY(store_copy(file, "means", ELEMENT_F32, learned->means, learned->size));
    TRY(store_copy(file, "squares", ELEMENT_F32, learned->squares, learned->size));
    return store_copy(file, "best", ELEMENT_F32, one->best, learned->size);
}

static thaw_status store_trainer(store file, trainer *self) {
    csrnet *model = self->model;
    TRY(store_count(file, "epochs", &model->curves.epochs, MOST_EPOCHS));
    TRY(store_count(file, "best_epoch", &self->best_epoch, model->curves.epochs));
    TRY(store_real(file, "rate", &self->rate));
    TRY(store_copy(file, "curves", ELEMENT_F64, model->curves.values,
                   (int64_t)(model->curves.epochs + 1) * CURVE_COLUMNS));
    for (int at = 0; at < self->learner_count; at++) {
        TRY(store_learner(store_part(file, at ? "backbone" : "network"), &self->learners[at]));
    }
    return THAW_OK;
}

typedef struct checkpoint {
    const csrnet *model;
    trainer *run; /* NULL before there is one */
} checkpoint;

/* A checkpoint with no epoch in it yet serves any run. */
static thaw_status store_checkpoint(store file, void *content) {
    const checkpoint *self = content;
    int64_t found = self->model->fingerprint;
    if (!store_has(file, "checkpoint", self)) {
        return FAIL(file.context, THAW_BAD_INPUT, "it is not a checkpoint");
    }
    TRY(store_size(file, "checkpoint", &found, INT64_MAX));
    if (!store_has(file, "epochs", self->run)) {
        return THAW_OK;
    }
    if (found != self->model->fingerprint) {
        return FAIL(file.context, THAW_BAD_INPUT, "it comes from other data, options or seed");
    }
    return self->run ? store_trainer(file, self->run) : THAW_OK;
}

static thaw_status with_advice(thaw_context *context, thaw_status status) {
    if (status != THAW_OK) {
        set_message(context, "%s. To start afresh, name another checkpoint or remove this one",
                    context->message);
    }
    return status;
}

/* Importing, unlike loading, may leave sections unread. */
thaw_status checkpoint_claim(const training *job, csrnet *model) {
    const char *path = model->options.checkpoint.text;
    if (!*path) {
        return THAW_OK;
    }
    model->fingerprint = fingerprint(job->data, model);
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        return store_save(job->context, path, store_checkpoint, &(checkpoint){model});
    }
    return with_advice(job->context,
                       store_import(job->context, path, store_checkpoint, &(checkpoint){model}));
}

thaw_status checkpoint_save(trainer *self) {
    const char *path = self->model->options.checkpoint.text;
    checkpoint now = {self->model, self};
    return *path ? store_save(self->job->context, path, store_checkpoint, &now) : THAW_OK;
}

thaw_status checkpoint_resume(trainer *self) {
    SCRATCH(scratch);
    thaw_context *context = self->job->context;
    const char *path = self->model->options.checkpoint.text;
    if (!*path) {
        return THAW_OK;
    }
    __attribute__((cleanup(mapping_close))) mapping mapped = {0};
    checkpoint into = {self->model, self};
    TRY(with_advice(context,
                    store_load(context, &scratch, path, store_checkpoint, &into, &mapped)));
    if (self->model->curves.epochs > 0) {
        notify(context, "resuming after epoch %d, from %s", self->model->curves.epochs, path);
    }
    return THAW_OK;
}
