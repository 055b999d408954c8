/* A search in a model file. Loading checks whatever a searcher takes for an offset or a count. It
 * does not check that the rows, postings and values agree: if they do not, answers are only wrong.
 */
#include "similarity/index.h"

#include "base/parallel.h"
#include "io/store_data.h"

enum { ROWS_TO_A_TASK = 4096 };

static thaw_status store_order(store file, search *index) {
    int32_t rows = index->rows.rows;
    STORE(file, "original", index->original, rows);
    STORE(file, "position", index->position, rows);
    bool is_valid = true;
    for (int32_t row = 0; is_valid && row < rows; row++) {
        int32_t position = index->position[row];
        is_valid = position >= 0 && position < rows && index->original[position] == row;
    }
    return store_require(file, "position", is_valid);
}

typedef struct checking {
    store file;
    const sparse *rows;
} checking;

static thaw_status begin_checking(void *shared, worker *self) {
    const checking *job = shared;
    int32_t *last_row = NULL; /* by column: 1 + the last that had it */
    ALLOCATE(self->context, &self->memory, last_row, job->rows->columns);
    self->local = last_row;
    return THAW_OK;
}

/* A row's columns may come in any order, but each only once. */
static thaw_status check_columns(void *shared, worker *self, int64_t first, int64_t end) {
    const checking *job = shared;
    int32_t *last_row = self->local;
    int32_t columns = job->rows->columns;
    store file = job->file;
    file.context = self->context;
    for (int32_t position = (int32_t)first; position < end; position++) {
        sparse_row row = row_of(job->rows, position);
        for (int32_t at = 0; at < row.count; at++) {
            int32_t column = row.index[at];
            if (column < 0 || column >= columns || last_row[column] == position + 1) {
                return store_require(file, "index", false);
            }
            last_row[column] = position + 1;
        }
    }
    return THAW_OK;
}

static thaw_status store_rows(store file, search *index) {
    sparse *rows = &index->rows;
    TRY(store_count(file, "longest", &index->longest, rows->columns));
    STORE(file, "start", rows->start, (int64_t)rows->rows + 1);
    bool is_valid = rows->start[0] == 0;
    for (int32_t row = 0; is_valid && row < rows->rows; row++) {
        is_valid = rows->start[row + 1] >= rows->start[row] &&
                   rows->start[row + 1] - rows->start[row] <= index->longest;
    }
    TRY(store_require(file, "start", is_valid));
    STORE(file, "index", rows->index, sparse_count(rows));
    return parallel_run(file.context, &(parallel_loop){.count = file.is_loading ? rows->rows : 0,
                                                       .grain = ROWS_TO_A_TASK,
                                                       .shared = &(checking){file, rows},
                                                       .begin = begin_checking,
                                                       .body = check_columns});
}

static thaw_status store_forms(store file, search *index) {
    int64_t entries = sparse_count(&index->rows);
    STORE(file, "value", index->values, entries);
    if (has_reach(index)) {
        STORE(file, "reach", index->reach, entries);
    }
    if (is_filled(index)) {
        int64_t words = index->rows.rows * (int64_t)(sizeof(summary) / sizeof(int64_t));
        return store_array(file, "summaries", ELEMENT_I64, (void *)&index->summaries, words);
    }
    if (file.is_loading) { /* no pairwise measure reads them */
        ALLOCATE(file.context, file.memory, index->summaries, index->rows.rows);
    }
    return THAW_OK;
}

thaw_status search_store(store file, const search_options *options, sparse shape, search **index) {
    if (file.is_loading) {
        TRY(search_begin(file.context, file.memory, options, index));
        bool is_pattern = !reads_values(*index) ||
                          (options->missing == MISSING_ZERO && !store_has(file, "value", NULL));
        (*index)->rows = (sparse){shape.rows, shape.columns};
        (*index)->is_pattern = is_pattern;
        (*index)->shares_forms = is_pattern;
    }
    search *kept = *index;
    TRY(store_order(file, kept));
    TRY(store_rows(file, kept));
    TRY(store_sparse(store_part(file, "postings"), &kept->postings, shape.columns, shape.rows));
    TRY(store_require(file, "postings.value",
                      posts_values(kept) == (kept->postings.value != NULL)));
    if (!kept->is_pattern) {
        TRY(store_forms(file, kept));
    } else if (file.is_loading) {
        TRY(share_forms(file.context, file.memory, kept));
    }
    if (kept->family->store) {
        TRY(kept->family->store(file, kept));
    } else if (file.is_loading && kept->family->open) {
        TRY(kept->family->open(file.context, file.memory, kept));
    }
    return file.is_loading ? strangers_open(file.context, file.memory, kept) : THAW_OK;
}
