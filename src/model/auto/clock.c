#include "model/auto/clock.h"

#include "base/parallel.h"
#include "io/store_data.h"

#include <math.h>

/* Half-lives, as shares of all the events. */
static const float QUICK_LIFE = 0.015F;
static const float SLOW_LIFE = 0.1F;
/* What an event counts for beside the one after it. */
static const float FADING = 0.7F;

enum { MOST_TIMES = 1 << 17 };

thaw_status timeline_open(thaw_context *context, arena *memory, const dataset *data,
                          timeline *line) {
    SCRATCH(scratch);
    int64_t events = sparse_count(&data->events.entries);
    keyed *order = NULL;
    *line = (timeline){.sampled = MIN(events, MOST_TIMES)};
    ALLOCATE(context, &scratch, order, 2 * line->sampled);
    ALLOCATE(context, memory, line->times, line->sampled);
    for (int64_t next = 0; data->events.time && next < line->sampled; next++) {
        int64_t at = next * events / line->sampled;
        if (!isnan(data->events.time[at])) {
            order[line->count++] = (keyed){key_of_number(data->events.time[at]), at};
        }
    }
    sort_keyed(order, order + line->count, line->count);
    for (int64_t next = 0; next < line->count; next++) {
        line->times[next] = data->events.time[order[next].index];
    }
    return THAW_OK;
}

double time_at_share(const timeline *line, double share) {
    return line->count ? line->times[(int64_t)(share * (double)line->count)] : INFINITY;
}

/* The share of the events that are later. */
static float age_of(const timeline *line, double time) {
    int64_t low = 0;
    for (int64_t size = line->count; size > 1; size -= size / 2) {
        low += line->times[low + size / 2 - 1] <= time ? size / 2 : 0;
    }
    return (float)(line->count - low - (line->times[low] <= time)) / (float)line->count;
}

static int period_of(const item_clock *fitted, double time) {
    int period = 0;
    for (int at = 0; at < PERIODS - 1; at++) {
        period += !(time < fitted->boundaries[at]);
    }
    return period;
}

typedef struct clocking {
    const event_rows *events;
    const item_clock *fitted;
    timeline line;
    dense by_item; /* the transpose of `demand`, in which an event touches one place */
} clocking;

/* Each thread passes over all the events and counts those of its own items, in their order. */
static thaw_status count_demand(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const clocking *job = shared;
    for (int32_t user = 0; user < job->events->entries.rows; user++) {
        event_row row = events_of(job->events, user);
        int32_t last = row_below(row.entries, (int32_t)end).count;
        for (int32_t at = row_below(row.entries, (int32_t)first).count; at < last; at++) {
            float *demand = dense_row(job->by_item, row.entries.index[at]);
            if (isnan(row.time[at])) {
                continue;
            }
            float age = age_of(&job->line, row.time[at]);
            demand[period_of(job->fitted, row.time[at])]++;
            demand[HEAT_QUICK] += exp2f(-age / QUICK_LIFE);
            demand[HEAT_SLOW] += exp2f(-age / SLOW_LIFE);
            demand[FIRST_SEEN] = MAX(demand[FIRST_SEEN], age);
        }
    }
    return THAW_OK;
}

thaw_status clock_fit(const training *job, item_clock *fitted) {
    SCRATCH(scratch);
    thaw_context *context = job->context;
    int32_t items = count_of(job->data, THAW_ITEMS);
    clocking work = {&job->data->events, fitted};
    TRY(timeline_open(context, &scratch, job->data, &work.line));
    ALLOCATE(context, job->memory, fitted->boundaries, PERIODS - 1);
    TRY(dense_allocate(context, job->memory, DEMAND_ROWS, items, &fitted->demand));
    if (work.line.count == 0) {
        return THAW_OK;
    }
    for (int period = 1; period < PERIODS; period++) {
        fitted->boundaries[period - 1] = time_at_share(&work.line, (double)period / PERIODS);
    }
    TRY(dense_allocate(context, &scratch, items, DEMAND_ROWS, &work.by_item));
    TRY(parallel_run(context, &(parallel_loop){.count = items,
                                               .grain = divide_up(items, thread_count(context)),
                                               .shared = &work,
                                               .body = count_demand}));
    dense_transpose(work.by_item, fitted->demand);
    return THAW_OK;
}

thaw_status clock_store(store file, const dataset *data, item_clock *fitted) {
    STORE(file, "boundaries", fitted->boundaries, PERIODS - 1);
    return store_dense(file, "demand", &fitted->demand, DEMAND_ROWS, count_of(data, THAW_ITEMS));
}

void clock_score(const kernels *kernel, const item_clock *fitted, event_row events, float *scores) {
    int32_t periods[PERIODS];
    float activity[PERIODS] = {0};
    for (int period = 0; period < PERIODS; period++) {
        periods[period] = period;
    }
    for (int32_t at = 0; at < events.entries.count; at++) {
        activity[period_of(fitted, time_at(events, at))]++;
    }
    kernel->add_rows(fitted->demand, (weighted_rows){PERIODS, periods, activity}, scores);
}

weighted_rows latest_items(const profile *user, double least, int32_t items[MOST_RECENT],
                           float weights[MOST_RECENT]) {
    event_row events = user->events;
    double times[MOST_RECENT];
    int32_t count = 0;
    for (int32_t next = 0; next < events.entries.count; next++) {
        double time = isnan(time_at(events, next)) ? INFINITY : time_at(events, next);
        if ((count == MOST_RECENT && time <= times[count - 1]) ||
            value_at(user->history, row_find(user->history, events.entries.index[next])) < least) {
            continue;
        }
        int32_t at = count < MOST_RECENT ? count++ : count - 1;
        for (; at > 0 && times[at - 1] < time; at--) {
            times[at] = times[at - 1];
            items[at] = items[at - 1];
        }
        times[at] = time;
        items[at] = events.entries.index[next];
    }
    for (int32_t at = 0; at < count; at++) {
        weights[at] = at == 0 ? 1 : weights[at - 1] * (times[at] == times[at - 1] ? 1 : FADING);
    }
    return (weighted_rows){count, items, weights};
}
