/* Lists from implicit factors, which are ordered by a plain product. */
#include "model/factor/factors.h"

#include <string.h>

_Static_assert((int)MOST_SHORTLISTS <= (int)MOST_SKETCH_QUERIES, "a block is one search");

thaw_status factors_prepare(const training *job, void *state) {
    factor_model *model = state;
    if (!model->is_implicit || model->items.order) {
        return THAW_OK;
    }
    dense items = model->sides[THAW_ITEMS].factors;
    return sketch_build(job->context, job->memory, dense_rows(items, 0, items.rows - 1),
                        &model->items);
}

thaw_status sketch_store(store file, dense matrix, sketch *coded) {
    SCRATCH(scratch);
    if (!store_has(file, "order", coded->order)) {
        return THAW_OK;
    }
    if (file.is_loading) {
        *coded = (sketch){.rows = matrix.rows, .columns = matrix.columns};
    }
    STORE(file, "order", coded->order, coded->rows);
    STORE(file, "codes", coded->codes, sketch_tiles(coded) * tile_bytes(coded));
    STORE(file, "facts", coded->facts, sketch_tiles(coded) * TILE_FACTS);
    bool *is_listed_yet = NULL;
    ALLOCATE(file.context, &scratch, is_listed_yet, coded->rows);
    for (int32_t place = 0; place < coded->rows; place++) {
        int32_t row = coded->order[place];
        TRY(store_require(file, "order", row >= 0 && row < coded->rows && !is_listed_yet[row]));
        is_listed_yet[row] = true;
    }
    return THAW_OK;
}

typedef struct asker {
    const catalogue *items;
    shortlist *list;
} asker;

/* The sketch has a fresh item as training left it. */
static bool admits(const void *given, int32_t item) {
    const asker *who = given;
    return shortlist_admits(who->list, item) &&
           (who->items->fresh_count == 1 || !is_fresh(who->items, item));
}

static scored score_fresh(const factor_scorer *self, int32_t next, const float *vector) {
    scored item = {.index = self->shared.catalogue->fresh[next].index};
    self->shared.kernel->score_rows(self->shared.sides[THAW_ITEMS].factors, &item.index, 1, vector,
                                    &item.score);
    return item;
}

static void offer_fresh(const factor_scorer *self, shortlist *list) {
    const catalogue *items = self->shared.catalogue;
    for (int32_t next = 0; next < items->fresh_count - 1; next++) {
        shortlist_offer(list, items, score_fresh(self, next, self->vector));
    }
}

/* Keeps a copy of the vector, at this place of the block. */
static sketch_query query_of(const factor_scorer *self, int32_t place, const float *vector,
                             const asker *who) {
    int64_t stride = self->gram.stride;
    return (sketch_query){
        memcpy(self->block + place * stride, vector, (size_t)stride * sizeof *vector),
        self->codes + place * stride, &who->list->trained, who};
}

void factors_shortlist(void *scorer, shortlist *lists, int32_t count) {
    factor_scorer *self = scorer;
    const factor_model *model = self->shared.model;
    const catalogue *items = self->shared.catalogue;
    asker askers[MOST_SHORTLISTS];
    sketch_query queries[MOST_SHORTLISTS];
    if (!model->is_implicit || count < 1) {
        return;
    }
    for (int32_t at = 0; at < count; at++) {
        factors_embed(self, THAW_USERS, &lists[at].user, false);
        offer_fresh(self, &lists[at]);
        askers[at] = (asker){items, &lists[at]};
        queries[at] = query_of(self, at, self->vector, &askers[at]);
    }
    sketch_find(&(sketch_search){self->shared.kernel, &model->items,
                                 model->sides[THAW_ITEMS].factors, admits},
                queries, count);
    for (int32_t at = 0; at < count; at++) {
        note_bases(&lists[at], items);
    }
}

static bool is_comparable(const catalogue *items, const shortlist *list, int32_t item) {
    return item != list->user.index && own_basis(items, item) != BASIS_POPULARITY;
}

static bool admits_as_similar(const void *given, int32_t item) {
    const asker *who = given;
    return is_comparable(who->items, who->list, item) && admits(who, item);
}

static void offer_fresh_as_similar(const factor_scorer *self, shortlist *list) {
    const catalogue *items = self->shared.catalogue;
    for (int32_t next = 0; next < items->fresh_count - 1; next++) {
        scored item = score_fresh(self, next, self->spare);
        item.score *= self->shared.sides[THAW_ITEMS].reciprocal_length[item.index];
        if (is_comparable(items, list, item.index)) {
            shortlist_offer(list, items, item);
        }
    }
}

bool factors_shortlist_similar(void *scorer, shortlist *lists, int32_t count) {
    factor_scorer *self = scorer;
    const factor_model *model = self->shared.model;
    const catalogue *items = self->shared.catalogue;
    const factor_side *trained = &model->sides[THAW_ITEMS];
    asker askers[MOST_SHORTLISTS];
    sketch_query queries[MOST_SHORTLISTS];
    int32_t aimed = 0;
    if (!model->is_implicit) {
        return false;
    }
    for (shortlist *list = lists; list < lists + count; list++) {
        if (factors_aim(self, THAW_ITEMS, &list->user) != BASIS_POPULARITY) {
            askers[aimed] = (asker){items, list};
            queries[aimed] = query_of(self, aimed, self->spare, &askers[aimed]);
            aimed++;
            offer_fresh_as_similar(self, list);
        }
    }
    if (aimed == 0) {
        return true;
    }
    sketch_find(&(sketch_search){self->shared.kernel, &model->items, trained->factors,
                                 admits_as_similar, trained->reciprocal_length},
                queries, aimed);
    for (int32_t at = 0; at < aimed; at++) {
        note_bases_from(askers[at].list, items, own_basis(items, askers[at].list->user.index));
    }
    return true;
}
