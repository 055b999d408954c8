/* Cross-fitting. Folding a user in again would not do: the item's factors have seen the rating too.
 * So each fold has a factorisation of its own, and only a rotation, which changes no score, and the
 * clusters come from the whole. */
#include "base/random.h"
#include "data/subset.h"
#include "model/csrnet/stage_one_parts.h"

enum { ONE_NEWCOMER_IN = 8 };

static bool is_held_out(const dataset *data, fold_choice choice, int32_t user, int32_t item) {
    random_stream stream = random_open(~data->seed, (uint64_t)user << 32 | (uint32_t)item);
    return random_below(&stream, choice.folds) == choice.fold;
}

static bool is_newcomer(const dataset *data, fold_choice choice, thaw_side side, int32_t index) {
    random_stream stream = random_open(hash_text(side_name(side), data->seed), (uint64_t)index);
    return choice.has_newcomers &&
           random_below(&stream, MAX(choice.folds, ONE_NEWCOMER_IN)) == choice.fold;
}

static thaw_status split(const training *job, fold_choice choice, stage_one_fold *made) {
    SCRATCH(scratch);
    const dataset *data = job->data;
    const sparse *events = &data->events.entries;
    bool *keep = NULL;
    bool *hold = NULL;
    bool keeps_any = false;
    ALLOCATE(job->context, &scratch, keep, sparse_count(events));
    ALLOCATE(job->context, &scratch, hold, sparse_count(events));
    for (int32_t user = 0; user < events->rows; user++) {
        for (int64_t at = events->start[user]; at < events->start[user + 1]; at++) {
            hold[at] = is_held_out(data, choice, user, events->index[at]);
            keep[at] = !hold[at] && !is_newcomer(data, choice, THAW_USERS, user) &&
                       !is_newcomer(data, choice, THAW_ITEMS, events->index[at]);
            keeps_any |= keep[at];
        }
    }
    for (int64_t at = 0; !keeps_any && at < sparse_count(events); at++) {
        hold[at] = false;
        keep[at] = true;
    }
    event_rows held = {0};
    TRY(events_select(job->context, job->memory, &data->events, hold, &held));
    TRY(events_to_matrix(job->context, job->memory, &held, &data->meaning, &made->held_out));
    TRY(dataset_subset(job->context, job->memory, data, keep, &made->rest));
    return sparse_transpose(job->context, job->memory, &made->rest.matrix, &made->by_item);
}

/* Orthogonal Procrustes: the rotation that brings the refitted factors nearest to the whole's. */
static thaw_status align(const training *job, const stage_one *whole, stage_one *refitted) {
    const factor_model *model = &refitted->factors->model;
    dense *rotation = &refitted->factors->rotation;
    TRY(dense_allocate(job->context, job->memory, whole->rank, whole->rank, rotation));
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        dense target = dense_columns(whole->embeddings[side], 0, whole->rank);
        dense own = dense_columns(model->sides[side].factors, bias_columns(model), whole->rank);
        dense_multiply(job->context,
                       (product){target, true, dense_rows(own, 0, target.rows), .keep = 1},
                       *rotation);
    }
    return dense_orthogonalise(job->context, *rotation);
}

static thaw_status extend_fold(const training *job, stage_one_fold *made) {
    profile *blank = NULL;
    catalogue *items = NULL;
    ALLOCATE(job->context, job->memory, blank, 1);
    ALLOCATE(job->context, job->memory, items, 1);
    *blank = blank_item(count_of(job->data, THAW_ITEMS));
    TRY(catalogue_open(job, blank, 1, items));
    return stage_one_extend(job->context, job->memory, &made->refitted, items, &made->extension);
}

thaw_status stage_one_cross_fit(const training *job, const stage_one *whole, fold_choice choice,
                                stage_one_fold *made) {
    *made = (stage_one_fold){.refitted = *whole};
    baseline base = {0};
    training rest = {job->context, job->memory, &made->rest, &base};
    TRY(split(job, choice, made));
    TRY(baseline_fit(job->context, job->memory, &made->rest, job->base->damping, &base));
    TRY(stage_one_factorise(&rest, &made->refitted));
    TRY(align(&rest, whole, &made->refitted));
    TRY(stage_one_embed_trained(&rest, &made->refitted));
    return extend_fold(&rest, made);
}

profile stage_one_fold_profile(const stage_one_fold *fold, thaw_side side, int32_t index) {
    const dataset *rest = &fold->rest;
    sparse_row history = row_of(side == THAW_USERS ? &rest->matrix : &fold->by_item, index);
    return (profile){.id = name_at(&rest->ids[side], index),
                     .index = index,
                     .is_newcomer = history.count == 0,
                     .history = history,
                     .events = side == THAW_USERS ? events_of(&rest->events, index)
                                                  : (event_row){.kind = NULL},
                     .attributes = {{&rest->attributes[side]}, {index}},
                     .features = row_of(&rest->features[side], index)};
}
