/* The nearest users of a user, or items of an item. */
#include "query/lists.h"

#include <math.h>
#include <string.h>

typedef struct comparison {
    sparse rows; /* the trained users' or items' histories */
    search *index;
    int32_t wanted; /* enough neighbours to fill a list, whatever is blocked */
} comparison;

typedef struct finder {
    searcher *search;
    best nearest;
} finder;

static thaw_status begin(const list_source *source, thaw_context *context, arena *memory,
                         void **scorer) {
    const comparison *shared = source->shared;
    finder *self = NULL;
    ALLOCATE(context, memory, self, 1);
    ALLOCATE(context, memory, self->nearest.entries, shared->wanted);
    self->nearest.capacity = shared->wanted;
    *scorer = self;
    return searcher_open(context, memory, shared->index, &self->search);
}

static void score(const list_source *source, void *scorer, const profile *asker, ranking *scores) {
    const comparison *shared = source->shared;
    finder *self = scorer;
    bool is_trained = asker->index >= 0 && asker->index < shared->rows.rows;
    sparse_row history = source->asker == THAW_ITEMS && !asker->is_newcomer
                             ? row_of(&shared->rows, asker->index)
                             : row_below(asker->history, shared->rows.columns);
    self->nearest.count = 0;
    search_nearest(self->search, history, is_trained ? asker->index : -1, &self->nearest);
    int32_t count = view_count(source->view, source->listed);
    memset(scores->basis, BASIS_HISTORY, (size_t)count);
    for (int32_t index = 0; index < count; index++) {
        scores->score[index] = NAN;
    }
    for (int32_t at = 0; at < self->nearest.count && self->nearest.entries[at].score > 0; at++) {
        scores->score[self->nearest.entries[at].index] = self->nearest.entries[at].score;
    }
    if (asker->index >= 0) {
        scores->score[asker->index] = -INFINITY;
    }
}

static thaw_status compare_side(thaw_context *context, arena *memory, const thaw_model *model,
                                thaw_side side, comparison *made) {
    search_options options = {.measure = MEASURE_COSINE,
                              .missing =
                                  has_ratings(&model->data) ? MISSING_CENTRED_ZERO : MISSING_ZERO,
                              .min_overlap = 1};
    if (model->kind->likeness) {
        model->kind->likeness(model->state, &model->data, &options);
    }
    made->rows = model->data.matrix;
    if (side == THAW_ITEMS) {
        TRY(sparse_transpose(context, memory, &model->data.matrix, &made->rows));
    }
    return search_open(context, memory, &made->rows, &options, &made->index);
}

thaw_status thaw_similar(thaw_context *context, const thaw_view *view, thaw_side side,
                         const thaw_list_request *request, thaw_table **lists) {
    SCRATCH(scratch);
    comparison shared = {0};
    const float *popularity = NULL;
    *lists = NULL;
    if (side != THAW_USERS && side != THAW_ITEMS) {
        return FAIL(context, THAW_BAD_ARGUMENT, "the side is neither users nor items");
    }
    TRY(compare_side(context, &scratch, view->model, side, &shared));
    TRY(side_popularity(context, &scratch, view, side, &popularity));
    int64_t length = CLAMP(request->length, USUAL_LENGTH, shared.rows.rows);
    shared.wanted = request->only.at
                        ? shared.rows.rows
                        : (int32_t)MIN(length + request->except.count, shared.rows.rows);
    list_source source = {.view = view,
                          .request = request,
                          .asker = side,
                          .listed = side,
                          .stage = "Comparing",
                          .listed_heading = "similar",
                          .popularity = popularity,
                          .shared = &shared,
                          .begin = begin,
                          .score = score};
    return make_lists(context, &source, lists);
}
