/* Sparing the zero-filled distance measures the pairs that cannot enter a list.
 *
 * All of a statistic is a plain sum over the overlap, except for the products of k (see filled.c).
 * Since min(s, t) <= sqrt(s t), those are at most the square of the sum of sqrt|x y|, for each
 * combination of signs. So one pass over the postings gives every partner a ceiling. Rows are
 * scaled to a distance variance of 1, which keeps the sums in the range of floats. */
#include "similarity/distance.h"

#include "base/sort.h"

#include <float.h>
#include <string.h>

/* Where rows share most of their columns, ceilings are too far above the statistics. */
static const double MOST_DENSITY = 0.25;
enum { LEAST_ROWS_TO_A_NEIGHBOUR = 64, AHEAD = 16 };

typedef float four __attribute__((vector_size(16)));

typedef struct ceiling_terms {
    float *entries;  /* two for each posting: sqrt|value| with the value's sign, and the reach */
    int32_t *places; /* for each posting, where its row has it */
    float *totals;   /* of reaches, by position */
} ceiling_terms;

/* Sums of products over the overlap: of the roots where y > 0 and where y < 0, of the reaches, and
 * of the values' sizes. */
enum { ABOVE, BELOW, REACHES, SIZES };

typedef struct ceiling_sums {
    four by_sign[2]; /* of x */
} ceiling_sums;

static double scale_of(const summary *whole) {
    return whole->variance > 0 ? 2 / sqrt(whole->variance) : 0;
}

static float root_at(prepared_row row, int32_t at, double scale) {
    double value = scale * pulled_in(row.whole, row.value[at]);
    return (float)copysign(sqrt(fabs(value)), value);
}

thaw_status ceilings_open(thaw_context *context, arena *memory, search *index) {
    double cells = (double)index->rows.rows * index->rows.columns;
    if (!index->reach || index->is_pattern ||
        (double)sparse_count(&index->rows) > MOST_DENSITY * cells) {
        return THAW_OK;
    }
    SCRATCH(scratch);
    int32_t *posted = NULL;
    ALLOCATE(context, &scratch, posted, index->rows.columns);
    ALLOCATE(context, memory, index->ceilings, 1);
    ceiling_terms *terms = index->ceilings;
    ALLOCATE(context, memory, terms->entries, 2 * sparse_count(&index->postings));
    ALLOCATE(context, memory, terms->places, sparse_count(&index->postings));
    ALLOCATE(context, memory, terms->totals, index->rows.rows);
    for (int32_t position = 0; position < index->rows.rows; position++) {
        prepared_row row = prepared_at(index, position);
        double scale = scale_of(row.whole);
        terms->totals[position] = (float)(scale * row.whole->total_reach);
        for (int32_t at = 0; at < row.count && !is_omitted(index, row.whole); at++) {
            int64_t to = index->postings.start[row.index[at]] + posted[row.index[at]]++;
            terms->places[to] = at;
            terms->entries[2 * to] = root_at(row, at, scale);
            terms->entries[2 * to + 1] = (float)(scale * row.reach[at]);
        }
    }
    return THAW_OK;
}

thaw_status ceilings_store(store file, search *index) {
    if (!has_reach(index) || !store_has(file, "entries", index->ceilings)) {
        return THAW_OK;
    }
    if (file.is_loading) {
        ALLOCATE(file.context, file.memory, index->ceilings, 1);
    }
    STORE(file, "entries", index->ceilings->entries, 2 * sparse_count(&index->postings));
    STORE(file, "places", index->ceilings->places, sparse_count(&index->postings));
    STORE(file, "totals", index->ceilings->totals, index->rows.rows);
    return THAW_OK;
}

bool uses_ceilings(const search *index, int32_t wanted) {
    return index->ceilings && wanted <= index->rows.rows / LEAST_ROWS_TO_A_NEIGHBOUR;
}

thaw_status ceilings_open_searcher(thaw_context *context, arena *memory, searcher *self) {
    ALLOCATE(context, memory, self->distance->sums, self->index->rows.rows);
    ALLOCATE_UNSET(context, memory, self->distance->leaders, self->index->rows.rows);
    return THAW_OK;
}

int32_t look_up_shared(const searcher *self, int32_t partner, int32_t *theirs) {
    const search *index = self->index;
    sparse_row row = row_of(&index->rows, partner);
    int32_t count = 0;
    for (int32_t entry = 0; entry < self->query.count; entry++) {
        int32_t column = self->query.index[entry];
        int32_t at = row_find(row_of(&index->postings, column), partner);
        int32_t place = at < 0 ? -1 : index->ceilings->places[index->postings.start[column] + at];
        if (place >= 0 && place < row.count && row.index[place] == column) { /* a file may lie */
            self->sorting[count++] = (keyed){.key = (uint64_t)place};
        }
    }
    sort_keyed(self->sorting, self->sorting + count, count);
    for (int32_t at = 0; at < count; at++) {
        theirs[at] = (int32_t)self->sorting[at].key;
    }
    return count;
}

static inline four terms_of(const float *entry) {
    float size = fabsf(entry[0]);
    return (four){size + entry[0], size - entry[0], entry[1], size * size};
}

/* The weights make each sum what it adds to the statistic, once squared, or takes from it. */
static void add_postings(searcher *self, int32_t limit) {
    const search *index = self->index;
    prepared_row query = self->query;
    ceiling_sums *sums = self->distance->sums;
    double out = left_out(index->rule);
    double scale = scale_of(query.whole);
    for (int32_t entry = 0; entry < query.count; entry++) {
        int32_t column = query.index[entry];
        sparse_row posting = row_of(&index->postings, column);
        const float *terms = index->ceilings->entries + 2 * index->postings.start[column];
        float x = root_at(query, entry, scale);
        double reach = scale * query.reach[entry] * 2 / (index->rows.columns - 2 * out);
        four weights = {fabsf(x) / 2, fabsf(x) / 2, (float)reach, (float)out * x * x};
        prefetch_words(index->postings.index + posting_ahead(self, entry));
        prefetch_words(index->ceilings->entries + 2 * posting_ahead(self, entry));
        for (int64_t at = 0; at < posting.count && posting.index[at] < limit; at++) {
            __builtin_prefetch(sums + posting.index[MIN(at + AHEAD, posting.count - 1)]);
            sums[posting.index[at]].by_sign[x < 0] += weights * terms_of(terms + 2 * at);
        }
    }
}

/* `totals` is the last term of CENTRED_PRODUCT. */
static inline float ceiling_of(const searcher *self, scored partner, float totals) {
    const search *index = self->index;
    const four *sums = self->distance->sums[partner.index].by_sign;
    four squares = sums[0] * sums[0] + sums[1] * sums[1];
    four plain = sums[0] + sums[1];
    float added = squares[ABOVE] + squares[BELOW] + totals;
    float taken = plain[REACHES] + plain[SIZES];
    float rounding = 2 * FLT_EPSILON * ((float)partner.note + 8) * (added + taken);
    distance_sums most = {index->rows.columns, added - taken + rounding, 1, 1, 1};
    if (index->rule.is_covariance) {
        most.xx = self->query.whole->variance;
        most.yy = summary_at(index, partner.index)->variance;
        most.xy *= sqrt(most.xx * most.yy);
    }
    return shrunk(index, (float)distance_statistic(index->rule, most), partner.note);
}

/* Whether a candidate is at least as good as `bar`, which has an original row. */
static inline bool reaches_bar(const search *index, scored entry, scored bar) {
    return entry.score >= bar.score && !is_better(bar, by_original_row(index, entry));
}

static scored offer_leader(const search *index, best *leaders, scored entry) {
    best_offer(leaders, by_original_row(index, entry));
    return leaders->count == leaders->capacity ? leaders->entries[0] : NO_BAR;
}

/* No list takes a score below this, once the overlaps are found. Without a sign no stranger scores
 * below 0, as most rows that share one entry do. */
static float least_useful(const searcher *self) {
    const search *index = self->index;
    if (index->options.wants_positive) {
        return FLT_TRUE_MIN;
    }
    bool has_strangers = index->strangers && index->rows.rows - self->found > self->wanted;
    return has_strangers && !index->rule.is_signed ? 0 : -INFINITY;
}

void find_ceilings(searcher *self, int32_t limit) {
    const search *index = self->index;
    const summary *own = self->query.whole;
    double n = index->rows.columns;
    float total =
        (float)CENTRED_PRODUCT(n, left_out(index->rule), 0, 0, scale_of(own) * own->total_reach);
    find_overlaps(self, limit);
    add_postings(self, limit);
    float least = least_useful(self);
    scored *kept = self->candidates;
    for (scored *next = kept, *end = next + self->found; next < end; next++) {
        __builtin_prefetch(index->ceilings->totals + next[MIN(AHEAD, end - next - 1)].index);
        scored most = *next;
        most.score = ceiling_of(self, most, total * index->ceilings->totals[most.index]);
        self->distance->sums[most.index] = (ceiling_sums){0};
        if (most.score >= least) {
            *kept++ = most;
        }
    }
    self->found = (int32_t)(kept - self->candidates);
    if (index->least_overlap > 1) { /* some rows have sums but were no candidates */
        memset(self->distance->sums, 0, (size_t)limit * sizeof(ceiling_sums));
    }
}

void sweep_under_ceilings(searcher *self, int32_t limit) {
    const search *index = self->index;
    /* One more than is wanted, since one may be the query's own row. */
    best leaders = {.entries = self->distance->leaders, .capacity = self->wanted + 1};
    scored *candidates = self->candidates;
    scored bar = NO_BAR;
    find_ceilings(self, limit);
    for (int32_t at = 0; at < self->found; at++) {
        bar = reaches_bar(index, candidates[at], bar)
                  ? offer_leader(index, &leaders, candidates[at])
                  : bar;
    }
    leaders.count = 0;
    int32_t kept = 0;
    /* Those with the highest ceilings come first, and set a bar that few of the others reach. */
    for (int pass = 0; pass < 2; pass++) {
        scored attained = NO_BAR;
        for (int32_t at = kept; at < self->found; at++) {
            if (reaches_bar(index, candidates[at], bar)) {
                scored next = compare_with(self, candidates[at]);
                candidates[at] = candidates[kept];
                candidates[kept++] = next;
                next.score = shrunk(index, next.score, next.note);
                attained = offer_leader(index, &leaders, next);
                bar = pass == 0 ? bar : attained;
            }
        }
        bar = attained;
    }
    self->found = kept;
}
