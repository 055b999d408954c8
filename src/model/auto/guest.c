#include "model/auto/guest.h"

#include "data/share.h"
#include "io/store_data.h"
#include "model/csrnet/csrnet.h"

#include <string.h>

extern const model_kind csrnet_kind;

struct guest_extension {
    const guest *fitted;
    stage_one_extension first;
    placement *places; /* each item's */
    const void *network;
};

struct guest_scorer {
    const guest_extension *shared;
    embedder *embedding;
    float *user;
    void *network;
    uint8_t *bases;
};

static thaw_status configure(thaw_context *context, arena *memory, guest *member) {
    const char **lines = NULL;
    ALLOCATE(context, memory, lines, member->settings.count);
    ALLOCATE(context, memory, member->model, 1);
    for (int64_t at = 0; at < member->settings.count; at++) {
        lines[at] = text_at(&member->settings, at);
    }
    return options_apply(context, options_of(&csrnet_kind),
                         (thaw_strings){lines, member->settings.count}, member->model);
}

thaw_status guest_plan(thaw_context *context, arena *memory, bool has_affinity,
                       const char *asked_for, guest *plan) {
    SCRATCH(scratch);
    *plan = (guest){.has_affinity = has_affinity, .has_network = strcmp(asked_for, "no") != 0};
    guest asked = {0};
    char *words = NULL;
    char *rest = NULL;
    if (!has_guest(plan)) {
        return THAW_OK;
    }
    TRY(arena_print(context, &scratch, &words, "%s",
                    !plan->has_network              ? "epochs=0 backbone=none"
                    : strcmp(asked_for, "yes") == 0 ? ""
                                                    : asked_for));
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        TRY(texts_add(context, &scratch, &asked.settings, word));
    }
    TRY(configure(context, &scratch, &asked));
    if (*asked.model->options.checkpoint.text) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "auto fits csrnet many times, so it keeps no checkpoint");
    }
    return options_record(context, memory, options_of(&csrnet_kind), asked.model, &plan->settings);
}

thaw_status guest_fit(const training *job, guest *fitted) {
    if (!has_guest(fitted)) {
        return THAW_OK;
    }
    TRY(configure(job->context, job->memory, fitted));
    dataset *whole = NULL;
    ALLOCATE(job->context, job->memory, whole, 1);
    TRY(dataset_gather(job->context, job->memory, job->data, INT64_MAX, whole));
    return csrnet_kind.fit(&(training){job->context, job->memory, whole, job->base}, fitted->model);
}

thaw_status guest_store(store file, const dataset *data, guest *fitted) {
    if (!has_guest(fitted)) {
        return THAW_OK;
    }
    TRY(store_settle(file, data));
    TRY(store_texts(store_part(file, "settings"), &fitted->settings));
    if (file.is_loading) {
        TRY(configure(file.context, file.memory, fitted));
    }
    return csrnet_kind.store(file, data, fitted->model);
}

thaw_status guest_prepare(const training *job, const guest *fitted) {
    return fitted->model ? csrnet_kind.prepare(job, fitted->model) : THAW_OK;
}

thaw_status guest_extend(thaw_context *context, arena *memory, const guest *fitted,
                         const catalogue *items, const guest_extension **extension) {
    guest_extension *made = NULL;
    if (!fitted->model) {
        return THAW_OK;
    }
    ALLOCATE(context, memory, made, 1);
    ALLOCATE(context, memory, made->places, items->count);
    made->fitted = fitted;
    *extension = made;
    TRY(stage_one_extend(context, memory, &fitted->model->first, items, &made->first));
    for (int32_t item = 0; item < items->count; item++) {
        made->places[item] =
            stage_one_place(&fitted->model->first, THAW_ITEMS, dense_row(made->first.items, item));
    }
    return fitted->has_network
               ? csrnet_extend(context, memory, fitted->model, items, &made->network)
               : THAW_OK;
}

thaw_status guest_begin(thaw_context *context, arena *memory, const guest_extension *extension,
                        guest_scorer **scorer) {
    if (!extension) {
        return THAW_OK;
    }
    ALLOCATE(context, memory, *scorer, 1);
    guest_scorer *self = *scorer;
    self->shared = extension;
    ALLOCATE(context, memory, self->user, extension->first.items.stride);
    ALLOCATE(context, memory, self->bases, extension->first.items.rows);
    TRY(stage_one_begin(context, memory, &extension->first, &self->embedding));
    return extension->network ? csrnet_begin(context, memory, extension->network, &self->network)
                              : THAW_OK;
}

void guest_score(const guest_scorer *self, const profile *user, float *affinities, float *scores) {
    const stage_one *first = self->shared->first.fitted;
    dense items = self->shared->first.items;
    if (self->shared->fitted->has_affinity) {
        stage_one_embed(self->embedding, THAW_USERS, user, self->user);
        placed_embedding placed = {self->user, stage_one_place(first, THAW_USERS, self->user)};
        for (int32_t item = 0; item < items.rows; item++) {
            pair_affinity pair = stage_one_pair(
                first, placed,
                (placed_embedding){dense_row(items, item), self->shared->places[item]});
            affinities[item] = pair.affinity * pair.clusters;
        }
    }
    if (self->network) {
        csrnet_rank(self->network, user, &(ranking){scores, self->bases});
        for (int32_t item = 0; item < items.rows; item++) {
            scores[item] = isfinite(scores[item]) ? scores[item] : 0;
        }
    }
}

bool guest_predict(const guest_scorer *self, const profile *user, prediction *ratings,
                   int64_t count) {
    if (self && self->network) {
        csrnet_predict(self->network, user, ratings, count);
    }
    return self && self->network;
}
