#include "model/neighbour/item_links.h"

#include "io/store_data.h"
#include "kernel/device.h"

/* One of the two neighbourhoods, while it is being built. */
typedef struct linking {
    const training *job;
    const neighbour_options *options;
    bool is_taste;
    arena *scratch;
    triplets links;
    item_links *made;
} linking;

static thaw_status open_search(const linking *work, arena *memory, search **index) {
    SCRATCH(scratch);
    const training *job = work->job;
    sparse by_user = job->data->matrix;
    sparse by_item = {0};
    TRY(check_every_user(job->context, job->data));
    if (!work->is_taste) {
        TRY(sparse_at_least(job->context, &scratch, &job->data->matrix, job->base->liked_from,
                            &by_user));
    } else if (work->options->compare == COMPARE_RESIDUALS) {
        TRY(residual_matrix(job, &scratch, work->options, &by_user));
    }
    search_options options =
        work->is_taste ? taste_search(work->options) : habit_search(work->options);
    options.is_lean = !uses_device(job->context);
    TRY(sparse_transpose(job->context, &scratch, &by_user, &by_item));
    return search_open(job->context, memory, &by_item, &options, index);
}

/* What feedback on `from` says of `to`, where `pair` has their similarity and overlap. */
static thaw_status add_link(linking *work, int32_t from, int32_t to, scored pair) {
    const baseline *base = work->job->base;
    double weight = 0;
    if (work->is_taste) {
        weight = taste_weight(work->options, pair.score);
    } else if (pair.score > 0) {
        weight = (double)pair.note / base->likers[from] - (double)base->likers[to] / base->users;
        weight = MAX(weight, 0);
    }
    if (weight == 0) {
        return THAW_OK;
    }
    return triplets_add(work->job->context, work->scratch, &work->links,
                        (struct triplet){from, to, weight});
}

static thaw_status find_neighbours(const linking *work, arena *memory, neighbours *found) {
    SCRATCH(scratch);
    search *index = NULL;
    TRY(open_search(work, &scratch, &index));
    return search_all(work->job->context, memory, index, work->options->k, found);
}

static bool compares_as_likeness(const linking *work) {
    const dataset *data = work->job->data;
    if (has_ratings(data)) {
        return work->is_taste && work->options->compare == COMPARE_RATINGS;
    }
    bool is_all_ones = work->job->base->liked_from <= 1;
    for (int64_t at = 0; is_all_ones && at < sparse_count(&data->matrix); at++) {
        is_all_ones = data->matrix.value[at] == 1;
    }
    return is_all_ones;
}

static thaw_status keep_nearest(const linking *work, const neighbours *found) {
    SCRATCH(scratch);
    triplets kept = {0};
    for (int32_t item = 0; item < found->rows; item++) {
        const scored *other = found->entries + (int64_t)item * found->k;
        const scored *end = other + MIN(found->count[item], work->made->depth);
        for (; other < end && other->score > 0; other++) {
            struct triplet entry = {item, other->index, other->score};
            TRY(triplets_add(work->job->context, &scratch, &kept, entry));
        }
    }
    work->made->nearest = (sparse){found->rows, found->rows};
    return sparse_from_triplets(work->job->context, work->job->memory, &kept, &work->made->nearest);
}

/* A rating is predicted from the item's own neighbours, while reach spreads from an item in the
 * history to its neighbours. */
static thaw_status link_trained(linking *work) {
    SCRATCH(scratch);
    neighbours found = {0};
    TRY(find_neighbours(work, &scratch, &found));
    for (int32_t item = 0; item < found.rows; item++) {
        const scored *nearest = found.entries + (int64_t)item * found.k;
        for (const scored *other = nearest; other < nearest + found.count[item]; other++) {
            TRY(work->is_taste ? add_link(work, other->index, item, *other)
                               : add_link(work, item, other->index, *other));
        }
    }
    return work->made->depth > 0 && compares_as_likeness(work) ? keep_nearest(work, &found)
                                                               : THAW_OK;
}

static thaw_status link_fresh(linking *work, const catalogue *items) {
    thaw_context *context = work->job->context;
    int32_t users = count_of(items->data, THAW_USERS);
    best nearest = {.capacity = MIN(work->options->k, items->count)};
    search *index = NULL;
    searcher *finder = NULL;
    int32_t *indices = NULL;
    double *values = NULL;
    TRY(open_search(work, work->scratch, &index));
    TRY(searcher_open(context, work->scratch, index, &finder));
    ALLOCATE(context, work->scratch, nearest.entries, nearest.capacity);
    ALLOCATE(context, work->scratch, indices, users);
    ALLOCATE(context, work->scratch, values, users);
    for (int32_t next = 0; next < items->fresh_count; next++) {
        const profile *item = &items->fresh[next];
        sparse_row query = row_below(item->history, users);
        TRY(report_progress(context, "Adding items", next, items->fresh_count));
        if (!work->is_taste) {
            query = history_at_least(query, items->base->liked_from, indices);
        } else if (work->options->compare == COMPARE_RESIDUALS) {
            query = fresh_residuals(work->options, items, item, values);
        }
        nearest.count = 0;
        search_nearest(finder, query, -1, &nearest);
        for (const scored *other = nearest.entries; other < nearest.entries + nearest.count;
             other++) {
            TRY(add_link(work, other->index, item->index, *other));
            TRY(add_link(work, item->index, other->index, *other));
        }
    }
    return THAW_OK;
}

/* Links the fresh items of `items`, or the trained ones if that is NULL. */
static thaw_status build(const training *job, const neighbour_options *options, bool is_taste,
                         const catalogue *items, item_links *made) {
    SCRATCH(scratch);
    linking work = {
        .job = job, .options = options, .is_taste = is_taste, .scratch = &scratch, .made = made};
    sparse *links = is_taste ? &made->taste : &made->habit;
    links->rows = items ? items->count : count_of(job->data, THAW_ITEMS);
    links->columns = links->rows;
    bool is_needed = is_taste ? has_ratings(job->data) : uses_habit(options, job->data);
    bool has_history = !items;
    for (int32_t at = 0; items && at < items->fresh_count; at++) {
        has_history |= items->fresh[at].history.count > 0;
    }
    if (is_needed && has_history) {
        TRY(items ? link_fresh(&work, items) : link_trained(&work));
    }
    return sparse_from_triplets(job->context, job->memory, &work.links, links);
}

thaw_status links_fit(const training *job, const neighbour_options *options, item_links *links) {
    TRY(build(job, options, true, NULL, links));
    return build(job, options, false, NULL, links);
}

thaw_status links_leave_empty(const training *job, item_links *links) {
    int32_t items = count_of(job->data, THAW_ITEMS);
    links->taste = (sparse){items, items};
    TRY(sparse_allocate(job->context, job->memory, &links->taste, 0, true));
    links->habit = links->taste;
    return THAW_OK;
}

thaw_status links_fold_in(thaw_context *context, arena *memory, const neighbour_options *options,
                          const catalogue *items, item_links *links) {
    training job = {context, memory, items->data, items->base};
    TRY(build(&job, options, true, items, links));
    return build(&job, options, false, items, links);
}

thaw_status links_store(store file, const dataset *data, item_links *links) {
    int32_t items = count_of(data, THAW_ITEMS);
    TRY(store_sparse(store_part(file, "taste"), &links->taste, items, items));
    TRY(store_sparse(store_part(file, "habit"), &links->habit, items, items));
    if (store_has(file, "depth", links->nearest.start)) {
        TRY(store_count(file, "depth", &links->depth, INT32_MAX));
        TRY(store_sparse(store_part(file, "nearest"), &links->nearest, items, items));
    }
    return store_require(file, "value", links->taste.value && links->habit.value);
}
