#include "model/auto/clock.h"

#include "io/store_data.h"

#include <math.h>

/* Half-lives, as shares of all the events. */
static const double QUICK_LIFE = 0.015;
static const double SLOW_LIFE = 0.1;
/* What an event counts for beside the one after it. */
static const float FADING = 0.7F;

thaw_status order_by_time(thaw_context *context, arena *memory, const dataset *data, keyed **order,
                          int64_t *count) {
    int64_t events = sparse_count(&data->events.entries);
    ALLOCATE(context, memory, *order, 2 * events);
    *count = 0;
    for (int64_t at = 0; data->events.time && at < events; at++) {
        if (!isnan(data->events.time[at])) {
            (*order)[(*count)++] = (keyed){key_of_number(data->events.time[at]), at};
        }
    }
    sort_keyed(*order, *order + *count, *count);
    return THAW_OK;
}

static int period_of(const item_clock *fitted, double time) {
    int period = 0;
    while (period < PERIODS - 1 && !(time < fitted->boundaries[period])) {
        period++;
    }
    return period;
}

thaw_status clock_fit(const training *job, item_clock *fitted) {
    SCRATCH(scratch);
    const event_rows *events = &job->data->events;
    keyed *order = NULL;
    int64_t count = 0;
    TRY(order_by_time(job->context, &scratch, job->data, &order, &count));
    ALLOCATE(job->context, job->memory, fitted->boundaries, PERIODS - 1);
    TRY(dense_allocate(job->context, job->memory, DEMAND_ROWS, events->entries.columns,
                       &fitted->demand));
    for (int period = 1; count > 0 && period < PERIODS; period++) {
        fitted->boundaries[period - 1] = events->time[order[count * period / PERIODS].index];
    }
    double age = 0;
    for (int64_t next = count - 1; next >= 0; next--) {
        int64_t at = order[next].index;
        int32_t item = events->entries.index[at];
        if (next + 1 < count && order[next].key != order[next + 1].key) {
            age = (double)(count - 1 - next) / (double)count;
        }
        dense_row(fitted->demand, period_of(fitted, events->time[at]))[item]++;
        dense_row(fitted->demand, HEAT_QUICK)[item] += (float)exp2(-age / QUICK_LIFE);
        dense_row(fitted->demand, HEAT_SLOW)[item] += (float)exp2(-age / SLOW_LIFE);
        dense_row(fitted->demand, FIRST_SEEN)[item] = (float)age;
    }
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
