/* Putting an exam's questions to a view. Batches bound the size of the tables that come back. */
#include "base/numbers.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "eval/answers.h"

enum { ROWS_PER_BATCH = 1 << 16 };
enum { FIRST_SPARE_TO_A_PLACE = 2, SPARE_GROWTH = 8 };
static const int32_t few_spare[] = {1, 5};

/* Copies a column, if the table has it, into an array with a place for each pair of the exam. */
static thaw_status keep_column(const sitting *job, const thaw_table *table, const char *name,
                               int64_t first, double **values) {
    int column = thaw_table_find(table, name);
    if (column >= 0 && !*values) {
        ALLOCATE(job->context, job->memory, *values, job->paper->pair_count);
    }
    int64_t rows = column >= 0 ? thaw_table_rows(table) : 0;
    for (int64_t row = 0; row < rows; row++) {
        (*values)[first + row] = thaw_table_number(table, row, column);
    }
    return THAW_OK;
}

static thaw_status keep_ratings(const sitting *job, const thaw_table *table, int64_t first,
                                answers *given) {
    TRY(keep_column(job, table, "rating", first, &given->rating));
    TRY(keep_column(job, table, "low", first, &given->low));
    return keep_column(job, table, "high", first, &given->high);
}

/* For each rated pair, the share of the other class that it is ordered rightly against. A tie
 * counts a half. `sizes` counts the pairs that are not liked, and those that are. */
static void find_placements(const keyed *order, const bool *is_liked, const double sizes[2],
                            double *placement) {
    int64_t count = (int64_t)(sizes[0] + sizes[1]);
    double below[2] = {0};
    for (int64_t first = 0, end = 0; first < count; first = end) {
        double tied[2] = {0};
        for (end = first; end < count && order[end].key == order[first].key; end++) {
            tied[is_liked[order[end].index]]++;
        }
        double of_class[2] = {1 - (below[1] + tied[1] / 2) / sizes[1],
                              (below[0] + tied[0] / 2) / sizes[0]};
        for (int64_t at = first; at < end; at++) {
            placement[order[at].index] = of_class[is_liked[order[at].index]];
        }
        below[0] += tied[0];
        below[1] += tied[1];
    }
}

/* AUC is the mean placement of the liked pairs. The others' deviations from it sum to 0, and are
 * added so that a user's term holds all their influence (DeLong's method, clustered by user). */
static thaw_status find_auc_terms(const sitting *job, answers *given) {
    SCRATCH(scratch);
    const exam *paper = job->paper;
    const pair_facts *facts = job->setting->all.pairs;
    keyed *order = NULL;
    double *placement = NULL;
    bool *is_liked = NULL; /* these two are the facts, close enough together to stay in the cache */
    bool *is_rated = NULL;
    double sizes[2] = {0};
    int64_t count = 0;
    ALLOCATE(job->context, &scratch, is_liked, paper->pair_count);
    ALLOCATE(job->context, &scratch, is_rated, paper->pair_count);
    ALLOCATE_UNSET(job->context, &scratch, order, 2 * paper->pair_count);
    ALLOCATE(job->context, &scratch, placement, paper->pair_count);
    ALLOCATE(job->context, job->memory, given->auc, paper->count);
    for (int64_t at = 0; at < paper->pair_count; at++) {
        is_liked[at] = facts[paper->pairs[at]].is_liked;
        is_rated[at] = facts[paper->pairs[at]].is_rated;
    }
    for (int64_t at = 0; at < paper->pair_count; at++) {
        if (is_rated[at]) {
            order[count++] = (keyed){key_of_number(given->rating[at]), at};
            sizes[is_liked[at]]++;
        }
    }
    if (sizes[0] == 0 || sizes[1] == 0) {
        return THAW_OK;
    }
    sort_keyed(order, order + count, count);
    find_placements(order, is_liked, sizes, placement);
    double auc = 0;
    for (int64_t at = 0; at < paper->pair_count; at++) {
        auc += is_liked[at] ? placement[at] / sizes[1] : 0;
    }
    for (int32_t next = 0; next < paper->count; next++) {
        const examinee *asked = &paper->users[next];
        for (int64_t at = asked->first; at < asked->first + asked->count; at++) {
            double part =
                is_liked[at] ? placement[at] : (placement[at] - auc) * sizes[1] / sizes[0];
            given->auc[next].sum += is_rated[at] ? part : 0;
            given->auc[next].count += is_rated[at] && is_liked[at];
        }
    }
    return THAW_OK;
}

thaw_status ask_ratings(const sitting *job, answers *given) {
    SCRATCH(scratch);
    const source *all = &job->setting->all;
    const exam *paper = job->paper;
    const char **ids[2] = {0};
    ALLOCATE(job->context, &scratch, ids[THAW_USERS], MIN(paper->pair_count, ROWS_PER_BATCH));
    ALLOCATE(job->context, &scratch, ids[THAW_ITEMS], MIN(paper->pair_count, ROWS_PER_BATCH));
    for (int64_t first = 0; first < paper->pair_count; first += ROWS_PER_BATCH) {
        int64_t count = MIN(paper->pair_count - first, ROWS_PER_BATCH);
        for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
            for (int64_t at = 0; at < count; at++) {
                ids[side][at] = id_of(all, side, member_of(all, paper->pairs[first + at], side));
            }
        }
        thaw_table *table = NULL;
        TRY(thaw_predict(job->context, job->view, (thaw_strings){ids[THAW_USERS], count},
                         (thaw_strings){ids[THAW_ITEMS], count}, &table));
        thaw_status status = keep_ratings(job, table, first, given);
        thaw_table_free(table);
        TRY(status);
    }
    return find_auc_terms(job, given);
}

/* A table of lists, whose users are in the order of the examinees from `first` on. */
typedef struct list_batch {
    const sitting *job;
    const thaw_table *table;
    int32_t first;
    int64_t *start; /* each of those examinees' first row */
    answers *given;
} list_batch;

/* Strikes out the reserved items, which would otherwise count as misses until they are revealed. */
static void keep_list(const list_batch *batch, int64_t at) {
    const sitting *job = batch->job;
    const source *all = &job->setting->all;
    int64_t next = batch->first + at;
    int32_t longest = job->setting->longest;
    int32_t *length = &batch->given->lengths[next];
    int column = thaw_table_find(batch->table, "item");
    for (int64_t row = batch->start[at]; row < batch->start[at + 1] && *length < longest; row++) {
        int32_t item =
            names_find(&all->data.ids[THAW_ITEMS], thaw_table_text(batch->table, row, column));
        int64_t pair = find_pair(all, job->paper->users[next].user, item);
        int role = pair < 0 ? ROLE_UNUSED : job->part->role[pair];
        if (role < 0) {
            batch->given->lists[next * longest + (*length)++] =
                (listed_item){item, role == ROLE_TESTED && all->pairs[pair].is_liked};
        }
    }
}

static thaw_status keep_range(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    for (int64_t at = first; at < end; at++) {
        keep_list(shared, at);
    }
    return THAW_OK;
}

static thaw_status keep_lists(list_batch batch, int32_t count) {
    SCRATCH(scratch);
    const sitting *job = batch.job;
    int column = thaw_table_find(batch.table, "user");
    const char *user = thaw_table_text(batch.table, 0, column); /* NULL past the last row */
    int64_t row = 0;
    ALLOCATE(job->context, &scratch, batch.start, count + 1);
    for (int32_t at = 0; at < count; at++) {
        const char *id =
            id_of(&job->setting->all, THAW_USERS, job->paper->users[batch.first + at].user);
        while (user && strcmp(user, id) == 0) {
            user = thaw_table_text(batch.table, ++row, column);
        }
        batch.start[at + 1] = row;
    }
    return parallel_run(
        job->context,
        &(parallel_loop){.count = count, .grain = 64, .shared = &batch, .body = keep_range});
}

static bool shows_opinion(const thaw_table *lists) {
    int score = thaw_table_find(lists, "score");
    int basis = thaw_table_find(lists, "basis");
    for (int64_t row = 0; row < thaw_table_rows(lists); row++) {
        if (thaw_table_number(lists, row, score) != thaw_table_number(lists, 0, score) ||
            strcmp(thaw_table_text(lists, row, basis), "popularity") != 0) {
            return true;
        }
    }
    return false;
}

static thaw_status list_catalogue(const sitting *job, arena *memory, thaw_strings *only) {
    const source *all = &job->setting->all;
    const char **ids = NULL;
    ALLOCATE(job->context, memory, ids, job->paper->catalogue);
    *only = (thaw_strings){ids};
    for (int32_t item = 0; item < count_of(&all->data, THAW_ITEMS); item++) {
        if (takes_part(job->which, job->part, THAW_ITEMS, item)) {
            ids[only->count++] = id_of(all, THAW_ITEMS, item);
        }
    }
    return THAW_OK;
}

/* How many places the user's list needs for those that will be struck out. */
static int32_t spare_places(const sitting *job, const examinee *asked) {
    const sparse *matrix = &job->setting->all.data.matrix;
    int32_t spare = 0;
    for (int64_t pair = matrix->start[asked->user]; pair < matrix->start[asked->user + 1]; pair++) {
        spare += job->part->role[pair] >= 0 &&
                 takes_part(job->which, job->part, THAW_ITEMS, matrix->index[pair]) &&
                 !is_revealed(job->setting, job->which, job->part, pair);
    }
    return spare;
}

/* One round of asking, which allows only so many spare places. */
typedef struct list_round {
    thaw_list_request request;
    const char **ids;
    int32_t *spare; /* by examinee; -1 once the list is known to be whole */
    int64_t most_spare;
    int32_t most_needed; /* users who may need more wait for a later round */
} list_round;

static thaw_status ask_round(const sitting *job, list_round *round, answers *given) {
    int32_t longest = job->setting->longest;
    thaw_list_request request = round->request;
    for (int32_t first = 0, end = 0; first < job->paper->count; first = end) {
        request.ids = (thaw_strings){round->ids};
        request.length = longest;
        for (; end < job->paper->count && request.ids.count * request.length < ROWS_PER_BATCH;
             end++) {
            if (round->spare[end] >= 0 && round->spare[end] <= round->most_needed) {
                int64_t needed = longest + MIN(round->spare[end], round->most_spare);
                request.length = MAX(request.length, needed);
                round->ids[request.ids.count++] =
                    id_of(&job->setting->all, THAW_USERS, job->paper->users[end].user);
                given->lengths[end] = 0;
            }
        }
        if (request.ids.count == 0) {
            break;
        }
        thaw_table *table = NULL;
        TRY(thaw_recommend(job->context, job->view, &request, &table));
        thaw_status status =
            keep_lists((list_batch){job, table, first, .given = given}, end - first);
        given->has_opinion = given->has_opinion || shows_opinion(table);
        thaw_table_free(table);
        TRY(status);
    }
    return THAW_OK;
}

/* Notes whose lists are whole, and returns whether any is not. */
static bool close_round(const sitting *job, const list_round *round, const answers *given) {
    bool is_wanted = false;
    for (int32_t at = 0; at < job->paper->count; at++) {
        bool is_whole = given->lengths[at] == job->setting->longest ||
                        round->spare[at] <= MIN(round->most_spare, round->most_needed);
        round->spare[at] = is_whole ? -1 : round->spare[at];
        is_wanted |= !is_whole;
    }
    return is_wanted;
}

/* All the lists of a request are as long as its longest, so users who need few spare places go
 * first. Few others need all of theirs, and those whose lists fall short are asked again. */
thaw_status ask_lists(const sitting *job, answers *given) {
    SCRATCH(scratch);
    const exam *paper = job->paper;
    int64_t longest = job->setting->longest;
    list_round round = {.most_spare = FIRST_SPARE_TO_A_PLACE * longest};
    ALLOCATE(job->context, job->memory, given->lists, paper->count * longest);
    ALLOCATE(job->context, job->memory, given->lengths, paper->count);
    ALLOCATE(job->context, &scratch, round.ids, paper->count);
    ALLOCATE(job->context, &scratch, round.spare, paper->count);
    if (!job->which->is_pool) {
        TRY(list_catalogue(job, &scratch, &round.request.only));
    }
    for (int32_t at = 0; at < paper->count; at++) {
        const examinee *asked = &paper->users[at];
        round.spare[at] = gets_list(job->setting, asked) ? spare_places(job, asked) : -1;
    }
    for (int turn = 0; turn == 0 || close_round(job, &round, given); turn++) {
        round.most_needed = turn < COUNT_OF(few_spare) ? few_spare[turn] : INT32_MAX;
        round.most_spare *= turn > COUNT_OF(few_spare) ? SPARE_GROWTH : 1;
        TRY(ask_round(job, &round, given));
    }
    return THAW_OK;
}
