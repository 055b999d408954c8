/* Saving a training run after each epoch, and taking it up again. What comes before the first
 * epoch is not saved, because the seed gives it again. */
#include "model/csrnet/trainer.h"
#include "model/work_file.h"

/* Of the data, the seed, the backbone's first weights and the options that shape the run. The state
 * starts zeroed, so the padding in the options is zeros. */
static int64_t fingerprint(const dataset *data, const csrnet *model) {
    const parameters *backbone = &model->backbone.learned;
    uint64_t hash = hash_dataset(data);
    hash = hash_array(hash, backbone->values, backbone->size, sizeof *backbone->values);
    hash = hash_array(hash, &model->options.fine_tunes,
                      offsetof(csrnet_options, epochs) - offsetof(csrnet_options, fine_tunes), 1);
    hash = hash_array(hash, &model->first.options, 1, sizeof model->first.options);
    hash = hash_array(hash, &model->second.options, 1, sizeof model->second.options);
    return (int64_t)(hash >> 1);
}

static thaw_status store_learner(store file, const learner *one) {
    parameters *learned = one->learned;
    int64_t bytes = learned->size * (int64_t)sizeof *learned->values;
    TRY(store_size(file, "steps", &learned->steps, INT64_MAX / 2));
    TRY(store_copy(file, "values", learned->values, bytes));
    TRY(store_copy(file, "means", learned->means, bytes));
    TRY(store_copy(file, "squares", learned->squares, bytes));
    return store_copy(file, "best", one->best, bytes);
}

static thaw_status store_trainer(store file, void *content) {
    trainer *self = content;
    const learning_curves *curves = &self->model->curves;
    TRY(store_count(file, "best_epoch", &self->best_epoch, curves->epochs));
    TRY(store_real(file, "rate", &self->rate));
    TRY(store_copy(file, "curves", curves->values,
                   (int64_t)sizeof *curves->values * (curves->epochs + 1) * CURVE_COLUMNS));
    for (int at = 0; at < self->learner_count; at++) {
        TRY(store_learner(store_part(file, at ? "backbone" : "network"), &self->learners[at]));
    }
    return THAW_OK;
}

/* `run` is NULL before there is one. */
static work_file file_of(csrnet *model, trainer *run) {
    return (work_file){.path = model->options.checkpoint.text,
                       .fingerprint = model->fingerprint,
                       .round = "epoch",
                       .most_rounds = MOST_EPOCHS,
                       .rounds = run ? &model->curves.epochs : NULL,
                       .describe = store_trainer,
                       .content = run};
}

thaw_status checkpoint_claim(const training *job, csrnet *model) {
    if (*model->options.checkpoint.text) {
        model->fingerprint = fingerprint(job->data, model);
    }
    return work_file_claim(job->context, file_of(model, NULL));
}

thaw_status checkpoint_save(trainer *self) {
    return work_file_save(self->job->context, file_of(self->model, self));
}

thaw_status checkpoint_resume(trainer *self) {
    return work_file_resume(self->job->context, file_of(self->model, self));
}
