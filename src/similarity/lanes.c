/* Short rows that fill much of the matrix: lay them side by side, one in each vector lane. */
#include "similarity/distance.h"

#include "base/numbers.h"

/* The panel has a cell for every gap too, so this bounds its size by that of the matrix. */
enum { MOST_CELLS_TO_AN_ENTRY = 8 };

typedef struct panel {
    int32_t *cells; /* laid out as lane_rows says */
    double *units;  /* by row: the rating difference that 1 stands for */
} panel;

bool suits_lanes(const search *index, const sparse *matrix) {
    int64_t entries = sparse_count(matrix);
    int64_t cells = (int64_t)matrix->rows * matrix->columns;
    return matrix->value && entries > 0 && cells <= MOST_CELLS_TO_AN_ENTRY * entries &&
           (is_filled(index) ? cells : entries) <= (int64_t)LANE_ENTRIES * matrix->rows;
}

typedef struct lane_scale {
    double low;
    double unit;
} lane_scale;

static lane_scale scale_of(const search *index, prepared_row row) {
    double low = row.count > 0 ? row.value[0] : 0;
    double high = row.count > 0 ? row.value[row.count - 1] : 0;
    if (is_filled(index) && row.count < index->rows.columns) {
        low = MIN(low, 0);
        high = MAX(high, 0);
    }
    return (lane_scale){.low = low, .unit = (high - low) / (LANE_TOP - 1)};
}

/* A row with no usable range becomes constant, which sends its pairs to the exact path. */
static int32_t to_lane(lane_scale scale, double value) {
    return isnormal(scale.unit) ? 1 + (int32_t)((value - scale.low) / scale.unit + 0.5) : 1;
}

static void lay_row(const search *index, int32_t position, panel *laid) {
    int64_t columns = index->rows.columns;
    prepared_row row = prepared_at(index, position);
    lane_scale scale = scale_of(index, row);
    int32_t *cells =
        laid->cells + position / BLOCK_ROWS * columns * BLOCK_ROWS + position % BLOCK_ROWS;
    if (is_filled(index) && row.count < columns) {
        for (int64_t column = 0; column < columns; column++) {
            cells[column * BLOCK_ROWS] = to_lane(scale, 0);
        }
    }
    for (int32_t at = 0; at < row.count; at++) {
        cells[(int64_t)row.index[at] * BLOCK_ROWS] = to_lane(scale, row.value[at]);
    }
    laid->units[position] = scale.unit;
}

static int64_t count_lanes(const search *index) {
    return divide_up(index->rows.rows, BLOCK_ROWS) * BLOCK_ROWS;
}

thaw_status lanes_open(thaw_context *context, arena *memory, search *index) {
    ALLOCATE(context, memory, index->panel, 1);
    ALLOCATE(context, memory, index->panel->cells, count_lanes(index) * index->rows.columns);
    ALLOCATE(context, memory, index->panel->units, count_lanes(index));
    for (int32_t position = 0; position < index->rows.rows; position++) {
        lay_row(index, position, index->panel);
    }
    return THAW_OK;
}

thaw_status lanes_store(store file, search *index) {
    if (!store_has(file, "cells", index->panel)) {
        return THAW_OK;
    }
    if (file.is_loading) {
        ALLOCATE(file.context, file.memory, index->panel, 1);
    }
    int64_t count = count_lanes(index) * index->rows.columns;
    STORE(file, "cells", index->panel->cells, count);
    STORE(file, "units", index->panel->units, count_lanes(index));
    bool is_valid = true;
    for (int64_t at = 0; at < count; at++) {
        is_valid &= (uint32_t)index->panel->cells[at] <= LANE_TOP;
    }
    return store_require(file, "cells", is_valid);
}

double lanes_cost(const searcher *self) {
    const search *index = self->index;
    double count = is_filled(index) ? index->rows.columns : self->query.count;
    if (!index->panel || count > LANE_ENTRIES) {
        return INFINITY;
    }
    return 6 + count * (4 + count / 8) / index->kernels->lanes;
}

static void add_entry(lane_rows *rows, int32_t column, int32_t x) {
    rows->column[rows->count] = column;
    rows->x[rows->count++] = x;
}

/* In ascending order, so any filled gaps come between the negative entries and the rest. */
static void lay_query(const searcher *self, lane_scale scale, lane_rows *rows) {
    prepared_row query = self->query;
    int32_t at = 0;
    for (; at < query.count && query.value[at] < 0; at++) {
        add_entry(rows, query.index[at], to_lane(scale, query.value[at]));
    }
    for (int32_t column = 0; is_filled(self->index) && column < rows->columns; column++) {
        if (!self->slot[column]) {
            add_entry(rows, column, to_lane(scale, 0));
        }
    }
    for (; at < query.count; at++) {
        add_entry(rows, query.index[at], to_lane(scale, query.value[at]));
    }
}

void compare_by_lanes(searcher *self, int32_t blocks) {
    const search *index = self->index;
    block_results *results = self->distance->results;
    lane_scale scale = scale_of(index, self->query);
    lane_rows rows = {.rule = index->rule,
                      .blocks = blocks,
                      .columns = index->rows.columns,
                      .panel = index->panel->cells};
    lay_query(self, scale, &rows);
    index->kernels->compare_lanes(&rows, results);
    for (int32_t row = 0; index->rule.is_covariance && row < blocks * BLOCK_ROWS; row++) {
        float *similarity = &results[row / BLOCK_ROWS].similarity[row % BLOCK_ROWS];
        *similarity = (float)(*similarity * scale.unit * index->panel->units[row]);
    }
}
