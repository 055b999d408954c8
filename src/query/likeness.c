#include "query/likeness.h"

#include <math.h>
#include <string.h>

static thaw_status index_histories(thaw_context *context, const thaw_model *model, thaw_side side,
                                   const history_index **kept) {
    SCRATCH(memory);
    history_index *made = NULL;
    search_options options = {.measure = MEASURE_COSINE,
                              .missing =
                                  has_ratings(&model->data) ? MISSING_CENTRED_ZERO : MISSING_ZERO,
                              .min_overlap = 1};
    if (model->kind->likeness) {
        model->kind->likeness(model->state, &model->data, &options);
    }
    options.wants_positive = true;
    ALLOCATE(context, &memory, made, 1);
    made->rows = model->data.matrix;
    if (side == THAW_ITEMS) {
        TRY(sparse_transpose(context, &memory, &model->data.matrix, &made->rows));
    }
    TRY(search_open(context, &memory, &made->rows, &options, &made->index));
    arena_adopt(&made->memory, &memory);
    *kept = cache_keep_histories(model->cache, side, made);
    return THAW_OK;
}

thaw_status likeness_open(thaw_context *context, const thaw_view *view, thaw_side side,
                          int64_t wanted, likeness *opened) {
    *opened = (likeness){.view = view, .side = side};
    TRY(kernels_choose(context, &opened->kernel));
    if (side == THAW_USERS || !view->model->kind->similar_some) {
        TRY(check_every_user(context, view->data));
    }
    if (view->model->kind->similar_some) {
        return THAW_OK;
    }
    const history_index *histories = view->model->cache->histories[side];
    if (!histories) {
        TRY(index_histories(context, view->model, side, &histories));
    }
    opened->rows = histories->rows;
    opened->index = histories->index;
    opened->wanted = (int32_t)CLAMP(wanted, 1, opened->rows.rows);
    return THAW_OK;
}

bool likeness_recall(const thaw_view *view, thaw_strings items, int64_t wanted, likeness *opened) {
    const model_kind *kind = view->model->kind;
    const sparse *kept =
        kind->nearest_items ? kind->nearest_items(view->model->state, wanted) : NULL;
    for (int64_t at = 0; kept && at < (items.at ? items.count : view_count(view, THAW_ITEMS));
         at++) {
        int32_t item = items.at ? view_find(view, THAW_ITEMS, items.at[at]) : (int32_t)at;
        kept = view_is_newcomer(view, THAW_ITEMS, item) ? NULL : kept;
    }
    *opened = (likeness){.view = view, .side = THAW_ITEMS, .kept = kept};
    return kept != NULL;
}

thaw_status likeness_begin(thaw_context *context, arena *memory, const likeness *shared,
                           likeness_scorer *self) {
    *self = (likeness_scorer){.shared = shared, .nearest.capacity = shared->wanted};
    if (!shared->index) {
        return shared->kept ? THAW_OK : view_scorer(context, memory, shared->view, &self->scorer);
    }
    ALLOCATE(context, memory, self->nearest.entries, shared->wanted);
    return searcher_open(context, memory, shared->index, &self->search);
}

static sparse_row history_of(const likeness *shared, const profile *asker) {
    return shared->side == THAW_ITEMS && !asker->is_newcomer
               ? row_of(&shared->rows, asker->index)
               : row_below(asker->history, shared->rows.columns);
}

void likeness_score_some(likeness_scorer *self, const profile *asker, sparse_row others,
                         ranking *scores) {
    const likeness *shared = self->shared;
    for (int32_t at = 0; at < others.count; at++) {
        scores->score[at] = NAN;
    }
    if (shared->index) {
        search_some(self->search, history_of(shared, asker), others, scores->score);
    } else {
        shared->view->model->kind->similar_some(self->scorer, shared->side, asker, others, scores);
    }
}

void likeness_score(likeness_scorer *self, const profile *asker, ranking *scores) {
    const likeness *shared = self->shared;
    int32_t count = view_count(shared->view, shared->side);
    memset(scores->basis, BASIS_HISTORY, (size_t)count);
    for (int32_t index = 0; index < count; index++) {
        scores->score[index] = NAN;
    }
    if (shared->kept) {
        sparse_row nearest = row_of(shared->kept, asker->index);
        for (int32_t at = 0; at < nearest.count; at++) {
            scores->score[nearest.index[at]] = (float)value_at(nearest, at);
        }
        return;
    }
    if (!shared->index) {
        sparse_row others = {
            .count = shared->side == THAW_ITEMS ? count : count_of(shared->view->data, THAW_USERS)};
        shared->view->model->kind->similar_some(self->scorer, shared->side, asker, others, scores);
        return;
    }
    bool is_trained = asker->index >= 0 && asker->index < shared->rows.rows;
    sparse_row history = history_of(shared, asker);
    if (shared->wanted == shared->rows.rows) {
        search_every(self->search, history, is_trained ? asker->index : -1, scores->score);
        return;
    }
    self->nearest.count = 0;
    search_nearest(self->search, history, is_trained ? asker->index : -1, &self->nearest);
    for (int32_t at = 0; at < self->nearest.count; at++) {
        scores->score[self->nearest.entries[at].index] = self->nearest.entries[at].score;
    }
}
