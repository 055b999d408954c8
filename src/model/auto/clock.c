#include "model/auto/clock.h"

#include "io/store_data.h"

#include <math.h>

/* Half-lives, as shares of all the events. */
static const double QUICK_LIFE = 0.015;
static const double SLOW_LIFE = 0.1;
/* What an event counts for beside the one after it. */
static const float FADING = 0.7F;

enum { MOST_TIMES = 1 << 17 }; /* sorted at once */

/* Orders those of the events from `first` to `end` that have a time. `order` has room for twice as
 * many. Returns how many there are. */
static int64_t order_by_time(const double *times, int64_t first, int64_t end, keyed *order) {
    int64_t count = 0;
    for (int64_t at = first; times && at < end; at++) {
        if (!isnan(times[at])) {
            order[count++] = (keyed){key_of_number(times[at]), at};
        }
    }
    sort_keyed(order, order + count, count);
    return count;
}

/* Sets the line's `sampled`, and as many times, from evenly spaced events of all the processes. */
static thaw_status sample_times(thaw_context *context, arena *memory, const dataset *data,
                                timeline *line, double **times) {
    const thaw_team *team = data->owners.team;
    division held = {0};
    TRY(divide_as_held(context, memory, team, sparse_count(&data->events.entries), &held));
    int64_t events = held.first[team_size(team)];
    span own = own_block(&held, events);
    line->sampled = MIN(events, MOST_TIMES);
    ALLOCATE(context, memory, *times, line->sampled);
    for (int64_t next = 0; next < line->sampled; next++) {
        int64_t at = next * events / line->sampled;
        if (at >= own.first && at < own.end) {
            (*times)[next] = data->events.time ? data->events.time[at - own.first] : NAN;
        }
    }
    TEAM_ADD(team, *times, line->sampled);
    return THAW_OK;
}

thaw_status timeline_open(thaw_context *context, arena *memory, const dataset *data,
                          timeline *line) {
    SCRATCH(scratch);
    double *times = NULL;
    keyed *order = NULL;
    TRY(sample_times(context, &scratch, data, line, &times));
    ALLOCATE(context, &scratch, order, 2 * line->sampled);
    ALLOCATE(context, memory, line->times, line->sampled);
    line->count = order_by_time(times, 0, line->sampled, order);
    for (int64_t next = 0; next < line->count; next++) {
        line->times[next] = times[order[next].index];
    }
    return THAW_OK;
}

double time_at_share(const timeline *line, double share) {
    return line->count ? line->times[(int64_t)(share * (double)line->count)] : INFINITY;
}

static int period_of(const item_clock *fitted, double time) {
    int period = 0;
    for (int at = 0; at < PERIODS - 1; at++) {
        period += !(time < fitted->boundaries[at]);
    }
    return period;
}

/* An event's age is the share of all the events that are later. */
static void count_demand(const event_rows *events, const timeline *line, const keyed *order,
                         int64_t count, const item_clock *fitted) {
    int64_t later = 0;
    for (int64_t next = count - 1; next >= 0; next--) {
        double time = events->time[order[next].index];
        int32_t item = events->entries.index[order[next].index];
        while (later < line->count && line->times[line->count - 1 - later] > time) {
            later++;
        }
        double age = (double)later / (double)line->count;
        float *first_seen = dense_row(fitted->demand, FIRST_SEEN) + item;
        dense_row(fitted->demand, period_of(fitted, time))[item]++;
        dense_row(fitted->demand, HEAT_QUICK)[item] += (float)exp2(-age / QUICK_LIFE);
        dense_row(fitted->demand, HEAT_SLOW)[item] += (float)exp2(-age / SLOW_LIFE);
        *first_seen = MAX(*first_seen, (float)age);
    }
}

thaw_status clock_fit(const training *job, item_clock *fitted) {
    SCRATCH(scratch);
    const event_rows *events = &job->data->events;
    int64_t total = sparse_count(&events->entries);
    timeline line = {0};
    keyed *order = NULL;
    TRY(timeline_open(job->context, &scratch, job->data, &line));
    ALLOCATE(job->context, &scratch, order, 2 * line.sampled);
    ALLOCATE(job->context, job->memory, fitted->boundaries, PERIODS - 1);
    TRY(dense_allocate(job->context, job->memory, DEMAND_ROWS, events->entries.columns,
                       &fitted->demand));
    for (int period = 1; line.count > 0 && period < PERIODS; period++) {
        fitted->boundaries[period - 1] = time_at_share(&line, (double)period / PERIODS);
    }
    for (int64_t first = 0; line.count > 0 && first < total; first += MOST_TIMES) {
        TRY(report_progress(job->context, "Measuring demand", first, total));
        int64_t count = order_by_time(events->time, first, MIN(first + MOST_TIMES, total), order);
        count_demand(events, &line, order, count, fitted);
    }
    dense demand = fitted->demand;
    TEAM_ADD(job->data->owners.team, demand.at, (int64_t)FIRST_SEEN * demand.stride);
    TEAM_MAX(job->data->owners.team, dense_row(demand, FIRST_SEEN), demand.columns);
    return THAW_OK;
}

thaw_status clock_store(store file, const dataset *data, item_clock *fitted) {
    STORE(file, "boundaries", fitted->boundaries, PERIODS - 1);
    return store_dense(file, "demand", &fitted->demand, DEMAND_ROWS, count_of(data, THAW_ITEMS));
}

void clock_score(const kernels *kernel, const item_clock *fitted, event_row events, float *scores) {
    int32_t periods[PERIODS];
    float activity[PERIODS] = {0};
    weighted_rows active = {0, periods, activity};
    for (int32_t at = 0; at < events.entries.count; at++) {
        activity[period_of(fitted, time_at(events, at))]++;
    }
    for (int period = 0; period < PERIODS; period++) {
        periods[active.count] = period;
        activity[active.count] = activity[period];
        active.count += activity[period] > 0;
    }
    kernel->add_rows(fitted->demand, active, scores);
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
