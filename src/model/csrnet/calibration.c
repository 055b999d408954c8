/* Fitting the scales and priors that signals.c applies. */
#include "base/random.h"
#include "model/csrnet/signals.h"

#include <math.h>

enum { SAMPLED_PAIRS = 4096, SCALING_ROUNDS = 8, BISECTIONS = 24 };

static const double steepest_tilt = 200;
static const double least_mean = 0.002;

/* The fewest even steps that every rating lies on. A finer scale is binned. */
static int32_t count_levels(const dataset *data) {
    int32_t levels = 2;
    for (int64_t at = 0; at < sparse_count(&data->matrix) && levels < MOST_RATING_LEVELS; at++) {
        double level = place_on(&data->meaning, data->matrix.value[at]) * (levels - 1);
        if (fabs(level - round(level)) > 1e-6) {
            levels++;
            at = -1;
        }
    }
    return levels;
}

/* The factors share one scale, so that their geometry is kept. */
static void measure_side(const csrnet *model, dense embeddings, float *centres, float *scales) {
    int32_t rank = model->first.rank;
    double shared = 0;
    for (int32_t column = 0; column < model->first.width; column++) {
        double sum = 0;
        double squares = 0;
        for (int32_t row = 0; row < embeddings.rows; row++) {
            double value = dense_row(embeddings, row)[column];
            sum += value;
            squares += value * value;
        }
        double mean = sum / embeddings.rows;
        double variance = fmax(squares / embeddings.rows - mean * mean, 0);
        centres[column] = (float)mean;
        scales[column] = (float)(column > rank ? 0.5 : 1 / sqrt(variance + 1e-4));
        shared += column < rank ? variance / rank : 0;
    }
    for (int32_t column = 0; column < rank; column++) {
        scales[column] = (float)(1 / sqrt(shared + 1e-4));
    }
}

static void measure_scores(const training *job, csrnet *model) {
    const dense *embeddings = model->first.embeddings;
    calibration *scaling = &model->scaling;
    const float *items[SAMPLED_PAIRS];
    double scores[SAMPLED_PAIRS];
    random_stream stream = random_open(job->data->seed, hash_text("calibration", 0));
    double squares = 0;
    double odds = 0;
    for (int at = 0; at < SAMPLED_PAIRS; at++) {
        const float *user =
            dense_row(embeddings[THAW_USERS], random_below(&stream, embeddings[THAW_USERS].rows));
        items[at] =
            dense_row(embeddings[THAW_ITEMS], random_below(&stream, embeddings[THAW_ITEMS].rows));
        scores[at] = score_of(model, user, items[at]);
        squares += pow(scores[at] - scaling->score_centre, 2);
        scaling->usual_log_count += log_count_of(model, items[at]) / SAMPLED_PAIRS;
    }
    scaling->score_scale = sqrt(squares / SAMPLED_PAIRS) + 1e-3;
    for (int at = 0; at < SAMPLED_PAIRS; at++) {
        odds += exp(raw_reach(model, items[at], scores[at]));
    }
    scaling->reach_shift = -log(odds / SAMPLED_PAIRS);
}

thaw_status calibration_fit(const training *job, csrnet *model) {
    calibration *scaling = &model->scaling;
    int64_t width = model->first.width;
    ALLOCATE(job->context, job->memory, scaling->centres, 2 * width);
    ALLOCATE(job->context, job->memory, scaling->scales, 2 * width);
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        measure_side(model, model->first.embeddings[side], scaling->centres + side * width,
                     scaling->scales + side * width);
    }
    if (has_ratings(job->data)) {
        scaling->levels = count_levels(job->data);
        scaling->score_centre = job->base->mean;
    }
    measure_scores(job, model);
    return THAW_OK;
}

/* The distribution nearest to `base` (logits) that has a given mean is an exponential tilt of it.
 */
static void tilt(const float *base, int32_t levels, double mean, float *logits, float *shares) {
    double low = -steepest_tilt;
    double high = steepest_tilt;
    for (int round = 0; round < BISECTIONS; round++) {
        double middle = (low + high) / 2;
        for (int32_t level = 0; level < levels; level++) {
            logits[level] = base[level] + (float)(middle * ((double)level / (levels - 1) - mean));
        }
        *(mean_level(logits, levels, shares) < mean ? &low : &high) = middle;
    }
}

/* Fills the priors, and counts how often they expect each level. */
static void tabulate(const training *job, calibration *scaling, const float *base,
                     const double *predicted, double *expected) {
    int32_t levels = scaling->levels;
    double liked_from = place_on(&job->data->meaning, job->base->liked_from) - 1e-6;
    for (int64_t point = 0; point < PRIOR_POINTS; point++) {
        float *prior = scaling->priors + point * (OUTPUT_LEVELS + levels);
        float shares[MOST_RATING_LEVELS];
        double chances[2] = {1e-9, 1e-9};
        tilt(base, levels, CLAMP((double)point / (PRIOR_POINTS - 1), least_mean, 1 - least_mean),
             prior + OUTPUT_LEVELS, shares);
        for (int32_t level = 0; level < levels; level++) {
            chances[(double)level / (levels - 1) >= liked_from] += shares[level];
            expected[level] += predicted[point] * shares[level];
        }
        prior[OUTPUT_LIKE] = (float)log(chances[1] / chances[0]);
    }
}

/* Iterative scaling: adjusts the base until each level is expected as often as it is seen. */
thaw_status calibration_fit_priors(const training *job, csrnet *model, const example *examples,
                                   const double *scores, int64_t count) {
    calibration *scaling = &model->scaling;
    const feedback *meaning = &job->data->meaning;
    double predicted[PRIOR_POINTS] = {0};
    double seen[MOST_RATING_LEVELS] = {0};
    float base[MOST_RATING_LEVELS] = {0};
    ALLOCATE(job->context, job->memory, scaling->priors,
             (int64_t)PRIOR_POINTS * (OUTPUT_LEVELS + scaling->levels));
    if (!scaling->levels) {
        scaling->priors[OUTPUT_LIKE] =
            (float)log(job->base->liked_rate / (1 - job->base->liked_rate));
        return THAW_OK;
    }
    for (int64_t at = 0; at < count; at++) {
        float shares[MOST_RATING_LEVELS];
        predicted[lround(place_on(meaning, scores[at]) * (PRIOR_POINTS - 1))]++;
        fill_levels(model, meaning, examples[at].value, shares);
        for (int32_t level = 0; level < scaling->levels; level++) {
            seen[level] += shares[level];
        }
    }
    for (int round = 0; round < SCALING_ROUNDS; round++) {
        double expected[MOST_RATING_LEVELS] = {0};
        tabulate(job, scaling, base, predicted, expected);
        for (int32_t level = 0; level < scaling->levels; level++) {
            base[level] += (float)log((seen[level] + 1) / (expected[level] + 1));
        }
    }
    return THAW_OK;
}

thaw_status calibration_store(store file, csrnet *model) {
    calibration *scaling = &model->scaling;
    TRY(store_count(file, "levels", &scaling->levels, MOST_RATING_LEVELS));
    TRY(store_require(file, "levels", scaling->levels != 1));
    STORE(file, "centres", scaling->centres, 2 * (int64_t)model->first.width);
    STORE(file, "scales", scaling->scales, 2 * (int64_t)model->first.width);
    STORE(file, "priors", scaling->priors,
          (int64_t)PRIOR_POINTS * (OUTPUT_LEVELS + scaling->levels));
    TRY(store_real(file, "score_centre", &scaling->score_centre));
    TRY(store_real(file, "score_scale", &scaling->score_scale));
    TRY(store_real(file, "reach_shift", &scaling->reach_shift));
    return store_real(file, "usual_log_count", &scaling->usual_log_count);
}
