/* Rows that share no entry with the query still have a similarity under the set measures and the
 * zero treatments. It is monotone in one number for each row, so with the rows sorted by that
 * number the best are found without visiting the rest. */
#include "similarity/index.h"

#include "base/sort.h"

enum { RISING, FALLING, UNSORTED, ORDERS };

/* The positions of the rows for which it is defined. Ties are in the original order. */
typedef struct strangers {
    int32_t count;
    int32_t *orders[ORDERS];
} strangers;

/* `sorting` has room for twice the rows. Returns how many rows it put in `positions`. */
static int32_t sort_strangers(const search *index, double direction, keyed *sorting,
                              int32_t *positions) {
    static const summary anyone = {
        .count = 1, .sum = 1, .squares = 1, .spread = 1, .total_reach = 1, .variance = 1};
    int32_t count = 0;
    for (int32_t row = 0; row < index->rows.rows; row++) {
        int32_t position = index->position[row];
        double similarity = index->family->apart(index, &anyone, summary_at(index, position));
        if (!isnan(similarity)) {
            sorting[count++] = (keyed){key_of_number(direction * similarity), position};
        }
    }
    sort_keyed(sorting, sorting + count, count);
    for (int32_t at = 0; at < count; at++) {
        positions[at] = (int32_t)sorting[at].index;
    }
    return count;
}

bool lists_strangers(const search *index) {
    return index->options.min_overlap <= 0 && index->family->apart &&
           (is_filled(index) || !reads_values(index));
}

thaw_status strangers_open(thaw_context *context, arena *memory, search *index) {
    static const double directions[ORDERS] = {[RISING] = 1, [FALLING] = -1, [UNSORTED] = 0};
    if (!lists_strangers(index)) {
        return THAW_OK;
    }
    SCRATCH(scratch);
    keyed *sorting = NULL;
    ALLOCATE(context, &scratch, sorting, 2 * (int64_t)index->rows.rows);
    ALLOCATE(context, memory, index->strangers, 1);
    strangers *all = index->strangers;
    for (int order = 0; order < ORDERS; order++) {
        ALLOCATE(context, memory, all->orders[order], index->rows.rows);
        all->count = sort_strangers(index, directions[order], sorting, all->orders[order]);
    }
    return THAW_OK;
}

/* What a row would score if it shared no entry with the query. */
static scored as_stranger(const searcher *self, int32_t position) {
    const search *index = self->index;
    double similarity = index->family->apart(index, self->query.whole, summary_at(index, position));
    return candidate(index->original[position], shrunk(index, (float)similarity, 0), 0);
}

static const int32_t *best_first(const searcher *self, const strangers *all) {
    float rising = as_stranger(self, all->orders[RISING][0]).score;
    float falling = as_stranger(self, all->orders[FALLING][0]).score;
    if (rising == falling) {
        return all->orders[UNSORTED];
    }
    return all->orders[rising > falling ? RISING : FALLING];
}

static bool shares_an_entry(const searcher *self, int32_t position) {
    enum { SCANNED_TO_A_LOOK_UP = 16 };
    sparse_row row = row_of(&self->index->rows, position);
    bool scans = row.count / SCANNED_TO_A_LOOK_UP <= self->query.count;
    for (int32_t at = 0; at < (scans ? row.count : self->query.count); at++) {
        if (scans
                ? self->slot[row.index[at]] != 0
                : row_find(row_of(&self->index->postings, self->query.index[at]), position) >= 0) {
            return true;
        }
    }
    return false;
}

static bool would_keep(const best *nearest, scored entry) {
    return !isnan(entry.score) &&
           (nearest->count < nearest->capacity || is_better(entry, nearest->entries[0]));
}

void offer_strangers(searcher *self, int32_t except, best *nearest) {
    const strangers *all = self->index->strangers;
    if (!all || all->count == 0) {
        return;
    }
    const int32_t *order = best_first(self, all);
    for (int32_t at = 0; at < all->count; at++) {
        scored next = as_stranger(self, order[at]);
        if (!would_keep(nearest, next)) {
            break;
        }
        bool was_omitted = is_omitted(self->index, self->query.whole) ||
                           is_omitted(self->index, summary_at(self->index, order[at]));
        if (order[at] != except && (was_omitted || !shares_an_entry(self, order[at]))) {
            next.note = was_omitted ? overlap_with(self, order[at]) : 0;
            best_insert(nearest, next);
        }
    }
}
