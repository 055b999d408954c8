/* All pairs on a GPU. The rows stay there, and the queries go in batches that suit its memory. */
#include "similarity/index.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "kernel/device_search.h"

enum { PADDING = 64, MOST_BLOCKS = 8192, MOST_CELLS_TO_AN_ENTRY = 8, ROWS_TO_A_TASK = 256 };

/* Larger batches would gain nothing, and would be slower to cancel. */
static const int64_t MOST_WORKING_BYTES = (int64_t)2 << 30;

#define UPLOAD(gpu, array, count) device_upload(gpu, array, (count) * (int64_t)sizeof *(array))
#define ROOM_FOR(gpu, array, count) (gpu)->table->allocate(gpu, (count) * (int64_t)sizeof *(array))

typedef struct placing {
    const search *index;
    entry_place *places;
    int32_t *levels;
} placing;

static thaw_status place_rows(void *shared, worker *self, int64_t first, int64_t end) {
    const placing *job = shared;
    keyed *sorting = self->local;
    RESERVE(self->context, &self->memory, sorting, 2 * (int64_t)job->index->longest + 1);
    self->local = sorting;
    for (int32_t position = (int32_t)first; position < end; position++) {
        prepared_row row = prepared_at(job->index, position);
        entry_place *places = job->places + job->index->rows.start[position];
        for (int32_t at = 0; at < row.count; at++) {
            sorting[at] = (keyed){(uint64_t)row.index[at], at};
            job->levels[position] += at == 0 || row.value[at] != row.value[at - 1];
        }
        sort_keyed(sorting, sorting + row.count, row.count);
        for (int32_t at = 0; at < row.count; at++) {
            places[at] = (entry_place){(int32_t)sorting[at].key, (int32_t)sorting[at].index};
        }
    }
    return THAW_OK;
}

static thaw_status upload_rows(device *gpu, const search *index, device_search *job) {
    SCRATCH(scratch);
    int64_t entries = sparse_count(&index->rows);
    placing found = {index};
    ALLOCATE_UNSET(gpu->context, &scratch, found.places, entries);
    ALLOCATE(gpu->context, &scratch, found.levels, job->rows);
    TRY(parallel_run(gpu->context, &(parallel_loop){.count = job->rows,
                                                    .grain = ROWS_TO_A_TASK,
                                                    .shared = &found,
                                                    .body = place_rows}));
    job->start = UPLOAD(gpu, index->rows.start, job->rows + 1);
    job->index = UPLOAD(gpu, index->rows.index, entries);
    job->value = UPLOAD(gpu, index->rows.value, entries);
    job->reach = index->reach ? UPLOAD(gpu, index->reach, entries) : NULL;
    job->places = UPLOAD(gpu, found.places, entries);
    job->summaries = UPLOAD(gpu, index->summaries, job->rows);
    job->levels = UPLOAD(gpu, found.levels, job->rows);
    job->original = UPLOAD(gpu, index->original, job->rows);
    return gpu->status;
}

/* Sketches pay for short rows that are mostly complete, or are filled and not too sparse. */
static bool suits_sketches(const search *index) {
    const sparse *rows = &index->rows;
    int32_t complete = 0;
    for (int32_t position = 0; position < rows->rows; position++) {
        complete += prepared_at(index, position).count == rows->columns;
    }
    int64_t cells = (int64_t)rows->rows * rows->columns;
    return index->options.measure == MEASURE_BCDCOR &&
           rows->columns >= fewest_points(index->rule) && rows->columns <= MOST_SKETCHED_COLUMNS &&
           (is_filled(index) ? cells <= MOST_CELLS_TO_AN_ENTRY * sparse_count(rows)
                             : complete >= rows->rows / 2);
}

static int64_t query_bytes(const device_search *job) {
    size_t to_a_pair = sizeof *job->scores + (job->sketch_size ? 0 : sizeof *job->overlaps);
    return job->stride * (int64_t)to_a_pair + job->k * (int64_t)sizeof *job->lists;
}

static int64_t block_bytes(const device_search *job) {
    return (int64_t)PAIRS_TO_A_BLOCK * job->point_count * (int64_t)sizeof *job->points;
}

/* For one query at a time, without sketches. */
static int64_t least_bytes(const search *index, const device_search *job) {
    int64_t to_an_entry = 2 * sizeof(int32_t) + sizeof(entry_place) + sizeof(double);
    to_an_entry += index->reach ? (int64_t)sizeof(double) : 0;
    int64_t to_a_row = sizeof(int64_t) + sizeof(summary) + 2 * sizeof(int32_t);
    return sparse_count(&index->rows) * to_an_entry + job->rows * to_a_row +
           (job->columns + 2) * (int64_t)sizeof(int64_t) + query_bytes(job) + block_bytes(job);
}

/* Shares out the memory that is `spare` beyond the least. Returns how many queries make a batch. */
static int32_t equip(device *gpu, const search *index, int64_t spare, device_search *job) {
    int64_t sketch_size =
        divide_up((int64_t)job->columns * (job->columns - 1) / 2, PADDING) * PADDING;
    if (suits_sketches(index) && job->rows * sketch_size * (int64_t)sizeof(uint16_t) <= spare / 2) {
        spare /= 2;
        job->sketch_size = (int32_t)sketch_size;
        job->sketches = ROOM_FOR(gpu, job->sketches, job->rows * sketch_size);
        gpu->table->search->sketch(gpu, job);
    } else {
        job->posting_start = UPLOAD(gpu, index->postings.start, job->columns + 1);
        job->postings = UPLOAD(gpu, index->postings.index, sparse_count(&index->postings));
    }
    int64_t share = MIN(spare / 2, MOST_WORKING_BYTES);
    int64_t batch = MIN(1 + share / query_bytes(job), job->rows);
    int64_t useful_blocks = MIN(batch * job->stride / PADDING, MOST_BLOCKS);
    job->blocks = (int32_t)MIN(1 + share / MAX(block_bytes(job), 1), useful_blocks);
    job->points =
        ROOM_FOR(gpu, job->points, (int64_t)job->blocks * PAIRS_TO_A_BLOCK * job->point_count);
    job->scores = ROOM_FOR(gpu, job->scores, batch * job->stride);
    job->overlaps = job->sketch_size ? NULL : ROOM_FOR(gpu, job->overlaps, batch * job->stride);
    job->lists = ROOM_FOR(gpu, job->lists, batch * job->k);
    return (int32_t)batch;
}

typedef struct filing {
    const int32_t *original; /* of the batch's rows */
    scored *heaps;
    neighbours *found;
} filing;

static thaw_status file_lists(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const filing *job = shared;
    int32_t k = job->found->k;
    for (int64_t slot = first; slot < end; slot++) {
        int64_t row = job->original[slot];
        best list = {job->heaps + slot * k, k, k};
        best_sort(&list);
        for (int32_t at = 0; at < k && list.entries[at].index != NO_NEIGHBOUR; at++) {
            job->found->entries[row * k + at] = list.entries[at];
            job->found->count[row]++;
        }
    }
    return THAW_OK;
}

static thaw_status run_batches(device *gpu, const search *index, const device_search *job,
                               int32_t batch, neighbours *found) {
    SCRATCH(scratch);
    filing done = {.found = found};
    ALLOCATE_UNSET(gpu->context, &scratch, done.heaps, (int64_t)batch * job->k);
    for (int64_t first = 0; first < job->rows; first += batch) {
        int64_t count = MIN(batch, job->rows - first);
        TRY(report_progress(gpu->context, "finding neighbours", first, job->rows));
        gpu->table->search->find(gpu, job, (int32_t)first, (int32_t)count);
        gpu->table->copy(gpu, FROM_DEVICE, job->lists, done.heaps,
                         count * job->k * (int64_t)sizeof *done.heaps);
        TRY(device_wait(gpu));
        done.original = index->original + first;
        TRY(parallel_run(gpu->context, &(parallel_loop){.count = count,
                                                        .grain = ROWS_TO_A_TASK,
                                                        .shared = &done,
                                                        .body = file_lists}));
    }
    return THAW_OK;
}

thaw_status search_check_device(thaw_context *context, measure chosen) {
    if (uses_device(context) && chosen != MEASURE_BCDCOR && chosen != MEASURE_DCOR &&
        chosen != MEASURE_DCOV) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "the measure %s has no form for a GPU. These have one: bcdcor, dcor, dcov",
                    measure_names[chosen]);
    }
    return THAW_OK;
}

thaw_status fill_lists_on_device(thaw_context *context, const search *index, neighbours *found) {
    DEVICE(gpu);
    device_search job = {.rule = index->rule,
                         .is_filled = is_filled(index),
                         .least_overlap = index->strangers ? 0 : index->least_overlap,
                         .shrink = (float)index->options.shrink,
                         .k = found->k,
                         .rows = found->rows,
                         .columns = index->rows.columns,
                         .stride = (int32_t)(divide_up(found->rows, PADDING) * PADDING),
                         .point_count = index->longest > SHARED_POINTS ? index->longest : 0};
    int64_t least = least_bytes(index, &job);
    TRY(search_check_device(context, index->options.measure));
    if (index->options.is_lean) {
        return FAIL(context, THAW_BAD_ARGUMENT, "a lean search has no form for a GPU");
    }
    TRY(device_open(context, &gpu));
    TRY(device_require(&gpu, (double)least, "finding these neighbours"));
    int64_t spare = gpu.table->room(&gpu) - least;
    TRY(upload_rows(&gpu, index, &job));
    int32_t batch = equip(&gpu, index, MAX(spare, 0), &job);
    return run_batches(&gpu, index, &job, batch, found);
}
