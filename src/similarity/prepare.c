/* Bringing rows and queries into the form that the measures read. */
#include "similarity/index.h"

#include "base/sort.h"
#include "similarity/distance.h"

static void copy_by_value(sparse_row row, prepared_row prepared, keyed *sorting) {
    for (int32_t at = 0; at < row.count; at++) {
        sorting[at] = (keyed){.key = key_of_number(value_at(row, at)), .index = at};
    }
    sort_keyed(sorting, sorting + row.count, row.count);
    for (int32_t at = 0; at < row.count; at++) {
        prepared.index[at] = row.index[sorting[at].index];
        prepared.value[at] = value_at(row, (int32_t)sorting[at].index);
    }
}

static void copy_by_column(sparse_row row, prepared_row prepared) {
    for (int32_t at = 0; at < row.count; at++) {
        prepared.index[at] = row.index[at];
        prepared.value[at] = value_at(row, at);
    }
}

/* What to take from each entry of a row whose gaps are filled with 0. */
static double origin_of(const search *index, sparse_row row, prepared_row prepared) {
    if (index->options.missing == MISSING_CENTRED_ZERO) {
        return row_mean(row);
    }
    /* With no gap, a shift changes no correlation, and it keeps a large offset out of the sums. */
    bool may_shift = index->family == &distance_family || index->options.measure == MEASURE_PEARSON;
    bool is_full = row.count > 0 && row.count == index->rows.columns;
    return may_shift && is_full ? prepared.value[row.count / 2] : 0;
}

static void sum_values(const search *index, prepared_row row) {
    summary *whole = row.whole;
    whole->is_flat = true;
    for (int32_t at = 0; at < row.count; at++) {
        whole->is_flat &= row.value[at] == row.value[0];
        whole->sum += row.value[at];
        whole->squares += row.value[at] * row.value[at];
    }
    if (index->options.missing == MISSING_CENTRED_ZERO) {
        whole->sum = 0; /* rather than its rounding error */
    }
    whole->spread = whole->squares - whole->sum * whole->sum / index->rows.columns;
}

void summarise_row(const search *index, prepared_row row) {
    *row.whole = (summary){.count = row.count};
    if (is_filled(index)) {
        sum_values(index, row);
    }
    if (has_reach(index)) {
        measure_reach(index, row);
    }
}

void prepare_row(const search *index, sparse_row row, prepared_row prepared, keyed *sorting) {
    if (index->family == &distance_family && row.value) {
        copy_by_value(row, prepared, sorting);
    } else {
        copy_by_column(row, prepared);
    }
    double origin = is_filled(index) ? origin_of(index, row, prepared) : 0;
    for (int32_t at = 0; origin != 0 && at < row.count; at++) {
        prepared.value[at] -= origin;
    }
    summarise_row(index, prepared);
}

static void unload_query(searcher *self) {
    for (int32_t at = 0; at < self->query.count; at++) {
        self->slot[self->query.index[at]] = 0;
    }
    self->query.count = 0;
}

void load_query(searcher *self, prepared_row query) {
    unload_query(self);
    self->query = query;
    self->found = 0;
    for (int32_t at = 0; at < query.count; at++) {
        self->slot[query.index[at]] = at + 1;
    }
    if (self->index->family->load) {
        self->index->family->load(self);
    }
}

void load_vector(searcher *self, sparse_row vector) {
    unload_query(self); /* while its entries are still there */
    vector = row_below(vector, self->index->rows.columns);
    self->room.count = vector.count;
    prepare_row(self->index, vector, self->room, self->sorting);
    load_query(self, self->room);
}
