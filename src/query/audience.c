/* Who should be shown an item: the users in whose own lists it scores highest. */
#include "base/parallel.h"
#include "query/filter.h"
#include "query/lists.h"

#include <math.h>
#include <string.h>

enum { MOST_LEADERS = 1 << 16 }; /* that a thread keeps for all the items together */

typedef struct audience {
    const thaw_view *view;
    names items;
    int32_t *index_of; /* each of those in the catalogue */
    bool excludes[MOST_KINDS];
    const uint8_t *is_blocked; /* users who need no score; NULL if all do */
    int64_t users;
    int32_t length; /* of a list; 0 if there would be too many leaders */
    float *scores;  /* items x users */
    uint8_t *bases;
} audience;

typedef struct audience_space {
    ranker *own;
    best *leaders; /* for each item: the best users that this thread has scored */
} audience_space;

static thaw_status begin_users(void *shared, worker *self) {
    const audience *job = shared;
    int32_t items = names_count(&job->items);
    audience_space *space = NULL;
    scored *room = NULL;
    ALLOCATE(self->context, &self->memory, space, 1);
    ALLOCATE(self->context, &self->memory, space->leaders, items);
    ALLOCATE(self->context, &self->memory, room, (int64_t)items * job->length);
    for (int64_t at = 0; at < items; at++) {
        space->leaders[at] = (best){room + at * job->length, .capacity = job->length};
    }
    self->local = space;
    return ranker_open(self->context, &self->memory, job->view, &space->own);
}

/* Also sets the bar for the next user: a score below it can enter no item's list. */
static void score_user(const audience *job, const audience_space *space, int32_t index) {
    ranking *scores = &space->own->scores;
    sparse_row items = {names_count(&job->items), job->index_of};
    shortlist list = {view_profile(job->view, THAW_USERS, view_id(job->view, THAW_USERS, index)),
                      .excludes = job->excludes};
    if (items.count == 1 && !shortlist_admits(&list, items.index[0])) {
        job->scores[index] = -INFINITY;
        return;
    }
    bool is_narrow = view_rank_some(job->view, space->own->scorer, &list.user, items, scores);
    scores->bar = job->length ? INFINITY : 0;
    for (int32_t at = 0; at < items.count; at++) {
        int32_t place = is_narrow ? at : items.index[at];
        float score = shortlist_admits(&list, items.index[at])
                          ? (float)(scores->offset + scores->score[place])
                          : -INFINITY;
        job->scores[at * job->users + index] = score;
        job->bases[at * job->users + index] = scores->basis[place];
        if (job->length) {
            best_offer(&space->leaders[at], (scored){isnan(score) ? -INFINITY : score, index});
            scores->bar = MIN(scores->bar, bar_of(&space->leaders[at]));
        }
    }
}

static thaw_status score_users(void *shared, worker *self, int64_t first, int64_t end) {
    const audience *job = shared;
    for (int32_t index = (int32_t)first; index < end; index++) {
        if (!job->is_blocked || !job->is_blocked[index]) {
            score_user(job, self->local, index);
        }
    }
    return THAW_OK;
}

static void score(const list_source *source, void *scorer, const profile *item, ranking *scores) {
    (void)scorer;
    const audience *job = source->shared;
    int64_t first = names_find(&job->items, item->id) * job->users;
    memcpy(scores->score, job->scores + first, (size_t)job->users * sizeof *job->scores);
    memcpy(scores->basis, job->bases + first, (size_t)job->users);
}

/* Quietly, since the lists will give the same notices. */
static thaw_status find_unwanted(thaw_context *context, arena *memory,
                                 const thaw_list_request *request, audience *job) {
    thaw_context quiet = {.threads = context->threads};
    thaw_status status =
        find_blocked(&quiet, memory, job->view, THAW_USERS, request, &job->is_blocked);
    return status == THAW_OK ? THAW_OK : FAIL(context, status, "%s", quiet.message);
}

thaw_status thaw_audience(thaw_context *context, const thaw_view *view,
                          const thaw_list_request *request, thaw_table **lists) {
    SCRATCH(scratch);
    audience job = {.view = view, .users = view_count(view, THAW_USERS)};
    *lists = NULL;
    if (!request->ids.at) {
        return FAIL(context, THAW_BAD_ARGUMENT, "an audience is for named items");
    }
    TRY(check_every_user(context, view->data));
    TRY(find_unwanted(context, &scratch, request, &job));
    TRY(find_exclusions(context, &view->meaning, request->exclude_events, job.excludes));
    ALLOCATE(context, &scratch, job.index_of, request->ids.count);
    for (int64_t next = 0; next < request->ids.count; next++) {
        int32_t at = 0;
        int32_t item = view_find(view, THAW_ITEMS, request->ids.at[next]);
        TRY(names_add(context, &scratch, &job.items, request->ids.at[next], &at));
        job.index_of[at] = item < 0 ? view_count(view, THAW_ITEMS) : item;
    }
    int64_t length = request->length > 0 ? request->length : USUAL_LENGTH;
    job.length = length <= MOST_LEADERS / MAX(names_count(&job.items), 1) ? (int32_t)length : 0;
    int64_t cells = job.users * names_count(&job.items);
    TRY(require_memory(context, 5.0 * (double)cells, "the audience of so many items"));
    ALLOCATE(context, &scratch, job.scores, cells);
    ALLOCATE(context, &scratch, job.bases, cells);
    TRY(parallel_run(context, &(parallel_loop){.stage = "Scoring users",
                                               .count = job.users,
                                               .grain = 16,
                                               .shared = &job,
                                               .begin = begin_users,
                                               .body = score_users}));
    list_source source = {.view = view,
                          .request = request,
                          .asker = THAW_ITEMS,
                          .listed = THAW_USERS,
                          .listed_heading = "user",
                          .shared = &job,
                          .score = score};
    return make_lists(context, &source, lists);
}
