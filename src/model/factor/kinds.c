/* `mf`, `ials` and `bayes`: three ways to fit the same factor model. */
#include "model/factor/factors.h"

#define AT(field) offsetof(factor_model, field)

/* clang-format off */
#define FACTORS(INITIAL, ...)                                                                      \
    {"factors", OPTION_INTEGER, AT(rank), INITIAL, "How many factors", {1, 2048}, __VA_ARGS__}
#define SWEEPS(INITIAL)                                                                            \
    {"sweeps", OPTION_INTEGER, AT(sweeps), INITIAL, "How many passes over the data", {1, 1e5}}
#define REGULARISATION                                                                             \
    {"regularization", OPTION_REAL, AT(regularisation), "1",                                       \
     "Multiplies the penalty on the factors that suits the data", {1e-4, 1e4}, {0.2, 4}}
#define CONFIDENCE(...)                                                                            \
    {"confidence", OPTION_REAL, AT(confidence), "1",                                               \
     "For implicit feedback, multiplies the weight of events against empty cells", {0, 1e4},       \
     __VA_ARGS__}
#define CHECKPOINT                                                                                 \
    {"checkpoint", OPTION_WORK_FILE, AT(checkpoint), "",                                           \
     "A file to save the training in after each sweep, and to resume from"}
#define FACTOR_FUNCTIONS                                                                           \
    .state_size = sizeof(factor_model), .is_lazy = true, .divides = DIVIDES_RATINGS, \
    .store = factors_store, .extend = factors_extend,          \
    .prepare = factors_prepare, .shortlist = factors_shortlist, .rank_some = factors_rank_some,    \
    .begin = factors_begin, .rank = factors_rank, .predict = factors_predict,                      \
    .explain = factors_explain, .similar_some = factors_similar_some,                              \
    .shortlist_similar = factors_shortlist_similar, .embeddings = embeddings
/* clang-format on */

static dense embeddings(const void *state, thaw_side side) {
    return ((const factor_model *)state)->sides[side].factors;
}

static thaw_status fit_mf(const training *job, void *state) {
    ((factor_model *)state)->is_implicit = !has_ratings(job->data);
    return factors_fit(job, FIT_BY_ALS, state);
}

static thaw_status fit_ials(const training *job, void *state) {
    ((factor_model *)state)->is_implicit = true;
    return factors_fit(job, FIT_BY_ALS, state);
}

static thaw_status fit_bayes(const training *job, void *state) {
    ((factor_model *)state)->is_implicit = !has_ratings(job->data);
    ((factor_model *)state)->regularisation = 1; /* used only to fold in implicit feedback */
    return factors_fit(job, FIT_BY_SAMPLING, state);
}

const model_kind mf_kind = {
    .name = "mf",
    .summary = "Biased matrix factorisation by alternating least squares",
    .options = (const option[]){FACTORS("30", {4, 200}),
                                SWEEPS("15"),
                                REGULARISATION,
                                CONFIDENCE({0}),
                                CHECKPOINT,
                                {0}},
    .has_gpu_form = true,
    .fit = fit_mf,
    .is_capped_by_raters = has_ratings,
    FACTOR_FUNCTIONS,
};

const model_kind ials_kind = {
    .name = "ials",
    .summary = "Implicit alternating least squares: factors for lists",
    .options = (const option[]){FACTORS("64", {8, 256}),
                                SWEEPS("15"),
                                REGULARISATION,
                                CONFIDENCE({0.1, 10}),
                                CHECKPOINT,
                                {0}},
    .has_gpu_form = true,
    .fit = fit_ials,
    FACTOR_FUNCTIONS,
};

const model_kind bayes_kind = {
    .name = "bayes",
    .summary = "Bayesian factors with priors from attributes, and no regularisation to tune",
    .options =
        (const option[]){FACTORS("30", {0}), SWEEPS("160"), CONFIDENCE({0}), CHECKPOINT, {0}},
    .has_intervals = true,
    .fit = fit_bayes,
    .is_capped_by_raters = has_ratings,
    FACTOR_FUNCTIONS,
};
