#include "model/csrnet/signals.h"

#include "base/random.h"
#include "model/csrnet/stage_one_parts.h"

#include <math.h>
#include <string.h>

float log_count_of(const csrnet *model, const float *embedding) {
    return embedding[model->first.rank + 1];
}

double place_on(const feedback *meaning, double rating) {
    double range = meaning->high - meaning->low;
    return range > 0 ? CLAMP((rating - meaning->low) / range, 0, 1) : 1;
}

double score_of(const csrnet *model, const float *user, const float *item) {
    double score = stage_one_score(&model->first, user, item);
    return model->scaling.levels ? score : score * reciprocal_length(user, model->first.rank);
}

/* Explicit factors say little of who comes to an item, so there popularity is the prior. */
double raw_reach(const csrnet *model, const float *item, double score) {
    const calibration *scaling = &model->scaling;
    float log_count = log_count_of(model, item);
    if (scaling->levels) {
        return log_count > 0 ? log_count : scaling->usual_log_count;
    }
    return asinh(score / scaling->score_scale);
}

double mean_level(const float *logits, int32_t levels, float *shares) {
    memcpy(shares, logits, (size_t)levels * sizeof *shares);
    softmax(shares, levels);
    double mean = 0;
    for (int32_t level = 0; level < levels; level++) {
        mean += (double)shares[level] * level / (levels - 1);
    }
    return mean;
}

static float scaled(const csrnet *model, thaw_side side, const float *embedding, int32_t column) {
    int32_t at = (int32_t)side * model->first.width + column;
    return (embedding[column] - model->scaling.centres[at]) * model->scaling.scales[at];
}

/* Each side has columns of its own. */
void fill_inputs(const csrnet *model, thaw_side side, const float *embedding, float *inputs) {
    int32_t width = model->first.width;
    memset(inputs, 0, (size_t)model->second.inputs * sizeof *inputs);
    for (int32_t column = 0; column < width; column++) {
        inputs[(int32_t)side * width + column] = scaled(model, side, embedding, column);
    }
}

void fill_prior(const csrnet *model, const feedback *meaning, const float *user, const float *item,
                bool wants_levels, float *prior) {
    const calibration *scaling = &model->scaling;
    int64_t outputs = OUTPUT_LEVELS + scaling->levels;
    double score = score_of(model, user, item);
    double point =
        scaling->levels && isfinite(score) ? place_on(meaning, score) * (PRIOR_POINTS - 1) : 0;
    int64_t below = MIN((int64_t)point, PRIOR_POINTS - 2);
    const float *row = scaling->priors + below * outputs;
    for (int32_t at = OUTPUT_LIKE; at < (wants_levels ? outputs : OUTPUT_LEVELS); at++) {
        prior[at] = row[at] + (float)(point - (double)below) * (row[outputs + at] - row[at]);
    }
    prior[OUTPUT_REACH] = (float)(raw_reach(model, item, score) + scaling->reach_shift);
}

void fill_query(const csrnet *model, const feedback *meaning, placed_embedding user,
                placed_embedding item, questions *asked) {
    const calibration *scaling = &model->scaling;
    int32_t rank = model->first.rank;
    pair_affinity pair = stage_one_pair(&model->first, user, item);
    const float signals[PAIR_SIGNALS] = {
        (float)asinh((score_of(model, user.embedding, item.embedding) - scaling->score_centre) /
                     scaling->score_scale),
        pair.affinity,
        pair.cosine,
        pair.clusters,
        scaled(model, THAW_USERS, user.embedding, rank),
        scaled(model, THAW_ITEMS, item.embedding, rank),
        scaled(model, THAW_USERS, user.embedding, rank + 1),
        scaled(model, THAW_ITEMS, item.embedding, rank + 1),
        log_count_of(model, user.embedding) == 0 ? 1 : 0,
        log_count_of(model, item.embedding) == 0 ? 1 : 0,
    };
    int32_t query = asked->prior.rows - 1;
    memcpy(dense_row(asked->signals, query), signals, sizeof signals);
    fill_prior(model, meaning, user.embedding, item.embedding, true,
               dense_row(asked->prior, query));
}

int case_of(const questions *asked, int32_t query) {
    const float *flags = dense_row(asked->signals, query) + PAIR_SIGNALS - 2;
    return (flags[THAW_USERS] ? CASE_NEW_USER : 0) | (flags[THAW_ITEMS] ? CASE_NEW_ITEM : 0);
}

void blend_outputs(const questions *asked, dense outputs, int32_t query, const float *trust,
                   float *blended) {
    const float *prior = dense_row(asked->prior, query);
    for (int32_t at = 0; at < outputs.columns; at++) {
        blended[at] =
            prior[at] + trust[MIN(at, OUTPUT_LEVELS)] * (dense_row(outputs, query)[at] - prior[at]);
    }
}

void fill_levels(const csrnet *model, const feedback *meaning, double rating, float *shares) {
    double place = place_on(meaning, rating) * (model->scaling.levels - 1);
    for (int32_t level = 0; level < model->scaling.levels; level++) {
        shares[level] = (float)fmax(1 - fabs(place - level), 0);
    }
}

double expected_rating(const csrnet *model, const feedback *meaning, const float *outputs) {
    float shares[MOST_RATING_LEVELS];
    return meaning->low + (meaning->high - meaning->low) *
                              mean_level(outputs + OUTPUT_LEVELS, model->scaling.levels, shares);
}

/* The latest time among the item's events, which start at or after `*next`. */
static double latest_time(event_row events, int32_t item, int32_t *next) {
    double latest = NAN;
    for (; *next < events.entries.count && events.entries.index[*next] <= item; ++*next) {
        latest =
            events.entries.index[*next] == item ? fmax(latest, time_at(events, *next)) : latest;
    }
    return latest;
}

int32_t recent_events(const csrnet *model, const dataset *data, const baseline *base,
                      const profile *user, keyed *work, past_event *recent) {
    sparse_row history = user->history;
    random_stream stream = random_open(data->seed, (uint64_t)history.count);
    for (int32_t at = 0, next = 0; at < history.count; at++) {
        double time = latest_time(user->events, history.index[at], &next);
        work[at] = (keyed){isnan(time) ? random_bits(&stream) >> 32 : key_of_number(time), at};
    }
    sort_keyed(work, work + history.count, history.count);
    int32_t count = MIN(history.count, model->options.history);
    for (int32_t at = 0; at < count; at++) {
        int32_t entry = (int32_t)work[history.count - count + at].index;
        double value = value_at(history, entry);
        value = has_ratings(data) ? (value - base->mean) / base->spread : value;
        recent[at] = (past_event){history.index[entry], (float)asinh(value)};
    }
    return count;
}
