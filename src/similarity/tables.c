/* Ratings with few levels: for each partner, count how its levels meet the query's. */
#include "similarity/distance.h"

#include "base/numbers.h"

#include <string.h>

/* Partners are counted a tile at a time. The cells for one level of the query fill a plane, which
 * stays in cache; the padding keeps planes out of each other's cache sets. */
enum { TILE_CELLS = 16384, PLANE = TILE_CELLS + BLOCK_ROWS };

typedef struct level_index {
    level_list levels;
    int32_t *cells; /* parallel to the postings: each one's cell in an endless plane */
} level_index;

typedef struct table_work {
    int32_t counts[MOST_LEVELS * PLANE];
    int64_t *next; /* for each of the query's entries, the first posting not yet counted */
} table_work;

/* Where the value is among the levels, or would go. */
static int32_t level_of(const level_list *known, double value) {
    int32_t level = 0;
    while (level < known->count && known->value[level] < value) {
        level++;
    }
    return level;
}

/* Returns false if that makes too many. */
static bool add_levels(level_list *known, prepared_row row) {
    for (int32_t at = 0; at < row.count; at++) {
        if (at > 0 && row.value[at] == row.value[at - 1]) {
            continue;
        }
        int32_t level = level_of(known, row.value[at]);
        if (level < known->count && known->value[level] == row.value[at]) {
            continue;
        }
        if (known->count == MOST_LEVELS) {
            return false;
        }
        for (int32_t moved = known->count++; moved > level; moved--) {
            known->value[moved] = known->value[moved - 1];
        }
        known->value[level] = row.value[at];
    }
    return true;
}

/* A row's cell for the lowest level. Each level's is BLOCK_ROWS further on. */
static int32_t first_cell(const level_index *table, int32_t position) {
    return position / BLOCK_ROWS * table->levels.count * BLOCK_ROWS + position % BLOCK_ROWS;
}

static bool may_have_tables(const search *index) {
    return !is_filled(index) && index->longest > 0 &&
           index->rows.rows <= INT32_MAX / MOST_LEVELS / 2;
}

static thaw_status assign_cells(thaw_context *context, const search *index, level_index *table) {
    SCRATCH(scratch);
    int32_t *posted = NULL;
    ALLOCATE(context, &scratch, posted, index->rows.columns);
    for (int32_t position = 0; position < index->rows.rows; position++) {
        prepared_row row = prepared_at(index, position);
        int32_t cell = first_cell(table, position);
        int32_t level = 0;
        for (int32_t at = 0; at < row.count; at++) {
            while (table->levels.value[level] < row.value[at]) {
                level++;
            }
            int32_t column = row.index[at];
            table->cells[index->postings.start[column] + posted[column]++] =
                cell + level * BLOCK_ROWS;
        }
    }
    return THAW_OK;
}

thaw_status tables_open(thaw_context *context, arena *memory, search *index) {
    if (!may_have_tables(index)) {
        return THAW_OK;
    }
    level_list known = {0};
    for (int32_t position = 0; position < index->rows.rows; position++) {
        if (!add_levels(&known, prepared_at(index, position))) {
            return THAW_OK;
        }
    }
    ALLOCATE(context, memory, index->levels, 1);
    ALLOCATE(context, memory, index->levels->cells, sparse_count(&index->rows));
    index->levels->levels = known;
    return assign_cells(context, index, index->levels);
}

thaw_status tables_store(store file, search *index) {
    if (!may_have_tables(index) || !store_has(file, "cells", index->levels)) {
        return THAW_OK;
    }
    if (file.is_loading) {
        ALLOCATE(file.context, file.memory, index->levels, 1);
    }
    level_index *table = index->levels;
    double *values = table->levels.value;
    TRY(store_count(file, "count", &table->levels.count, MOST_LEVELS));
    STORE(file, "levels", values, table->levels.count);
    STORE(file, "cells", table->cells, sparse_count(&index->postings));
    if (file.is_loading) {
        memcpy(table->levels.value, values, (size_t)table->levels.count * sizeof *values);
    }
    bool is_valid = table->levels.count > 0;
    for (int64_t at = 0; at < sparse_count(&index->postings); at++) {
        uint32_t beyond =
            (uint32_t)table->cells[at] - (uint32_t)first_cell(table, index->postings.index[at]);
        is_valid &=
            (beyond % BLOCK_ROWS == 0) & (beyond / BLOCK_ROWS < (uint32_t)table->levels.count);
    }
    return store_require(file, "cells", is_valid);
}

thaw_status tables_open_searcher(thaw_context *context, arena *memory, searcher *self) {
    ALLOCATE(context, memory, self->distance->tables, 1);
    ALLOCATE(context, memory, self->distance->tables->next, self->index->rows.columns);
    return THAW_OK;
}

double tables_cost(const searcher *self, double overlap) {
    level_list own = {0};
    if (!self->index->levels || !add_levels(&own, self->query)) {
        return INFINITY;
    }
    double partner_levels = self->index->levels->levels.count;
    double restarts = 8.0 * self->query.count * partner_levels / TILE_CELLS;
    return 2 + 0.25 * own.count * partner_levels + 0.5 * overlap + restarts;
}

/* Counts the postings whose cells are from `first` up to `end`. */
static void count_tile(searcher *self, int32_t first, int32_t end) {
    const int32_t *cells = self->index->levels->cells;
    table_work *work = self->distance->tables;
    prepared_row query = self->query;
    int64_t offset = -(int64_t)first;
    for (int32_t entry = 0; entry < query.count; entry++) {
        offset += entry > 0 && query.value[entry] != query.value[entry - 1] ? PLANE : 0;
        int64_t last = self->index->postings.start[query.index[entry] + 1];
        int64_t next = work->next[entry];
        prefetch_words(cells + work->next[MIN(entry + POSTINGS_AHEAD, query.count - 1)]);
        work->next[entry] += tally_below(cells + next, last - next, end, work->counts, offset);
    }
}

void compare_by_tables(searcher *self, int32_t blocks) {
    const search *index = self->index;
    table_work *work = self->distance->tables;
    level_list own = {0};
    add_levels(&own, self->query);
    for (int32_t entry = 0; entry < self->query.count; entry++) {
        work->next[entry] = index->postings.start[self->query.index[entry]];
    }
    count_tables tile = {.rule = index->rule,
                         .least_overlap = index->least_overlap,
                         .x = &own,
                         .y = &index->levels->levels,
                         .counts = work->counts,
                         .plane = PLANE};
    int32_t block_cells = tile.y->count * BLOCK_ROWS;
    for (int32_t first = 0; first < blocks; first += tile.blocks) {
        tile.blocks = MIN(TILE_CELLS / block_cells, blocks - first);
        count_tile(self, first * block_cells, (first + tile.blocks) * block_cells);
        index->kernels->compare_tables(&tile, self->distance->results + first);
    }
}
