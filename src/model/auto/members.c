#include "model/auto/members.h"

#include "data/share.h"
#include "io/store_data.h"

enum {
    MOST_RANK = 2048,
    /* Events. Beyond this, sampling factors and comparing all items take too long. */
    LARGE_DATA = 25 * 1000000,
    /* EASE has only the most used items, of which a sample of this many events says enough. */
    MOST_FOR_EASE = 12 * 1000000,
    /* With few users it could have any number, at the cost of their square. */
    MOST_EASE_ITEMS = 32768,
};

static const neighbour_options neighbour_settings = {.measure = MEASURE_BCDCOR,
                                                     .k = 100,
                                                     .center = CENTRE_BIAS,
                                                     .is_signed = true,
                                                     .shrink = 50,
                                                     .min_overlap = 1};

void members_plan(const dataset *data, member_choice choice, members *plan) {
    double entries = (double)count_entries(data);
    double cells = (double)count_of(data, THAW_USERS) * count_of(data, THAW_ITEMS);
    /* Sparse data has many small communities, and each needs factors of its own. */
    int32_t rank = cells / entries > 200 && entries < 5e6 ? 128 : 64;
    *plan = (members){
        .habits = {.rank = MIN(rank, count_of(data, THAW_ITEMS)),
                   .sweeps = 8,
                   .regularisation = 1,
                   .confidence = 1},
        .tastes = {.rank = 30,
                   .sweeps = (int32_t)CLAMP(MIN(1e8 / entries, 40 + entries / 100), 24, 200)},
        .ease = {.regularisation = 1, .thrift = {.is_coarse = true, MOST_EASE_ITEMS}},
        .is_light = choice == MEMBERS_AS_SUITS ? entries > LARGE_DATA : choice == MEMBERS_LIGHT};
    if (plan->is_light) {
        plan->tastes = (factor_model){.rank = 30, .sweeps = 10, .regularisation = 1};
    }
}

void notify_of_sample(const training *job, const dataset *sample, const char *learner) {
    int32_t users = count_of(job->data, THAW_USERS);
    if (count_of(sample, THAW_USERS) < users) {
        notify(job->context, "auto learns %s from a random %d of the %d users", learner,
               count_of(sample, THAW_USERS), users);
    }
}

void members_announce(const training *job, const members *plan) {
    if (plan->is_light) {
        notify(job->context,
               "to save time, auto leaves out its item neighbours%s; members=full does not",
               has_ratings(job->data) ? " and uses mf in place of bayes" : "");
    }
    int32_t most = ease_item_limit(job->base->users, plan->ease.thrift);
    if (job->base->items > most) {
        notify(job->context, "auto leaves all but the %d most used items out of its ease member",
               most);
    }
    if (job->data->owners.team) {
        notify(job->context,
               "auto's factors use each process's share of the ratings; for its other members, "
               "each process also holds %s",
               plan->is_light && !has_guest(&plan->csrnet) ? "a sample" : "them all");
    }
}

static thaw_status fit_ease(const training *job, ease_model *ease) {
    SCRATCH(scratch);
    dataset sample = {0};
    baseline base = *job->base;
    TRY(dataset_gather(job->context, &scratch, job->data, MOST_FOR_EASE, &sample));
    notify_of_sample(job, &sample, "its ease member");
    if (sample.matrix.rows < job->data->matrix.rows) {
        TRY(baseline_fit(job->context, &scratch, &sample, USUAL_DAMPING, &base));
    }
    return ease_kind.fit(&(training){job->context, job->memory, &sample, &base}, ease);
}

static thaw_status fit_links(const training *job, item_links *links) {
    SCRATCH(scratch);
    dataset whole = {0};
    TRY(dataset_gather(job->context, &scratch, job->data, INT64_MAX, &whole));
    return links_fit(&(training){job->context, job->memory, &whole, job->base}, &neighbour_settings,
                     links);
}

static thaw_status fit_appeal(const training *job, dense *appeal) {
    SCRATCH(scratch);
    const baseline *base = job->base;
    feature_table table = attributes_of(job->data, THAW_ITEMS);
    int32_t items = count_of(job->data, THAW_ITEMS);
    double mean = mean_raters(job->data, base) * base->liked_rate;
    dense targets = {0};
    float *scale = NULL;
    double optimism = 0;
    TRY(dense_allocate(job->context, &scratch, items, APPEALS, &targets));
    TRY(dense_allocate(job->context, job->memory, table.features->columns + 1, APPEALS, appeal));
    ALLOCATE(job->context, &scratch, scale, items);
    for (int32_t item = 0; item < items; item++) {
        scale[item] = base->raters[item] > 0 ? 1.0F : 0.0F;
        dense_row(targets, item)[APPEAL_LOG] = relative_count(base->likers[item], mean);
        dense_row(targets, item)[APPEAL_COUNT] = (float)(base->likers[item] / mean - 1);
    }
    table.row_scale = scale;
    return ridge_fit(job->context, &table, targets, *appeal, &optimism);
}

static thaw_status fit_mean_ratings(const training *job, float **means) {
    const sparse *ratings = &job->data->matrix;
    const baseline *base = job->base;
    ALLOCATE(job->context, job->memory, *means, ratings->columns);
    for (int64_t at = 0; at < sparse_count(ratings); at++) {
        int32_t item = ratings->index[at];
        (*means)[item] +=
            (float)((ratings->value[at] - base->mean) / base->spread / (base->raters[item] + 3));
    }
    TEAM_ADD(job->data->owners.team, *means, ratings->columns);
    return THAW_OK;
}

static thaw_status fit_moments(const training *job, const factor_model *model, dense *moments) {
    dense factors = trained_factors(model);
    TRY(dense_allocate(job->context, job->memory, factors.columns, factors.columns, moments));
    dense_multiply(job->context,
                   (product){factors, true, factors, .scale = 1 / (float)factors.rows}, *moments);
    return THAW_OK;
}

thaw_status members_fit(const training *job, members *fitted) {
    TRY(ials_kind.fit(job, &fitted->habits));
    TRY(fit_moments(job, &fitted->habits, &fitted->habit_moments));
    if (has_ratings(job->data)) {
        TRY((fitted->is_light ? &mf_kind : &bayes_kind)->fit(job, &fitted->tastes));
        TRY(fit_moments(job, &fitted->tastes, &fitted->taste_moments));
        TRY(fit_mean_ratings(job, &fitted->mean_ratings));
    }
    TRY(fit_ease(job, &fitted->ease));
    TRY(fitted->is_light ? links_leave_empty(job, &fitted->links) : fit_links(job, &fitted->links));
    if (job->data->events.time) {
        TRY(clock_fit(job, &fitted->clock));
    }
    TRY(guest_fit(job, &fitted->csrnet));
    return fit_appeal(job, &fitted->appeal);
}

thaw_status pack_factors(thaw_context *context, arena *memory, dense habits, dense tastes,
                         sparse_row items, packed_matrix *coarse) {
    TRY(packed_allocate(context, memory, habits.columns + tastes.columns, items.count, true,
                        coarse));
    TRY(pack_transposed(context, habits, items, *coarse));
    return pack_transposed(context, tastes, items, packed_rows_from(*coarse, habits.columns));
}

thaw_status members_prepare(const training *job, members *fitted) {
    if (!is_packed(fitted->coarse)) {
        TRY(pack_factors(job->context, job->memory, trained_factors(&fitted->habits),
                         trained_factors(&fitted->tastes),
                         (sparse_row){.count = count_of(job->data, THAW_ITEMS)}, &fitted->coarse));
    }
    return guest_prepare(job, &fitted->csrnet);
}

/* Any bytes and scales are safe to use. A file may lack them. */
static thaw_status store_coarse(store file, const dataset *data, members *fitted) {
    packed_matrix *coarse = &fitted->coarse;
    int64_t rows =
        trained_factors(&fitted->habits).columns + trained_factors(&fitted->tastes).columns;
    if (!store_has(file, "bytes", coarse->bytes)) {
        return THAW_OK;
    }
    if (file.is_loading) {
        *coarse = packed_shape(count_of(data, THAW_ITEMS));
    }
    STORE(file, "bytes", coarse->bytes, rows * coarse->stride);
    STORE(file, "scales", coarse->scales, rows);
    return THAW_OK;
}

static thaw_status store_factors(store file, const dataset *data, factor_model *model,
                                 bool is_implicit, dense *moments) {
    TRY(store_count(file, "rank", &model->rank, MOST_RANK));
    TRY(factors_store(file, data, model));
    TRY(store_require(file, "rank", model->rank > 0 && model->is_implicit == is_implicit));
    int32_t columns = trained_factors(model).columns;
    return store_dense(file, "moments", moments, columns, columns);
}

thaw_status members_store(store file, const dataset *data, members *fitted) {
    TRY(store_factors(store_part(file, "ials"), data, &fitted->habits, true,
                      &fitted->habit_moments));
    if (has_ratings(data)) {
        TRY(store_factors(store_part(file, "bayes"), data, &fitted->tastes, false,
                          &fitted->taste_moments));
        STORE(file, "mean_ratings", fitted->mean_ratings, count_of(data, THAW_ITEMS));
    }
    TRY(store_coarse(store_part(file, "coarse"), data, fitted));
    TRY(ease_kind.store(store_part(file, "ease"), data, &fitted->ease));
    TRY(links_store(store_part(file, "neighbours"), data, &fitted->links));
    if (data->events.time) {
        TRY(clock_store(store_part(file, "clock"), data, &fitted->clock));
    }
    TRY(guest_store(store_part(file, "csrnet"), data, &fitted->csrnet));
    return store_dense(file, "appeal", &fitted->appeal, data->features[THAW_ITEMS].columns + 1,
                       APPEALS);
}
