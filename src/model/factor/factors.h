/* What `mf`, `ials` and `bayes` share: factors for the trained users and items, a map from
 * attributes to factors, and one solve that folds in any other profile. */
#pragma once

#include "factor/gibbs.h"
#include "factor/sketch.h"
#include "model/kind.h"

typedef struct factor_side {
    /* A row for each trained user or item, then one for a blank profile. Those without events have
     * what their attributes predict. */
    dense factors;
    float *reciprocal_length; /* of each row, biases aside */
    float *doubt;             /* what not knowing each row exactly adds to a rating's variance */
    dense prior;              /* for ridge_predict */
    dense precision;          /* of a newcomer's factors, before any history */
    float *moments;           /* the mean square of each factor */
} factor_side;

/* The start of the three models' state. */
typedef struct factor_model {
    int32_t rank; /* the number of factors, biases aside */
    int32_t sweeps;
    double regularisation; /* this and the next multiply what suits the data's size */
    double confidence;
    option_text checkpoint;
    /* Learned: */
    double penalty;      /* on the squared length of a row */
    double alpha;        /* the weight that an event adds to an implicit cell's 1 */
    int32_t is_implicit; /* factors predict preference; otherwise a standardised rating */
    double mean;
    double scale;
    float *noise; /* each user's noise variance, then a newcomer's */
    factor_side sides[2];
    sketch items; /* of implicit factors, once factors_prepare has run */
} factor_model;

static inline int32_t bias_columns(const factor_model *model) {
    return model->is_implicit ? 0 : 2;
}

/* The half-width of a normal distribution's middle 90%. */
#define NINETY_PERCENT 1.645F

typedef enum factor_method { FIT_BY_ALS, FIT_BY_SAMPLING } factor_method;

/* Needs the options and `is_implicit` set. */
THAW_CHECKED thaw_status factors_fit(const training *job, factor_method method,
                                     factor_model *model);
THAW_CHECKED thaw_status factors_store(store file, const dataset *data, void *state);

/* Keeps a fit in the model's checkpoint file. Sets NULL if it names none. */
THAW_CHECKED thaw_status factors_open_keeper(const training *job, arena *memory,
                                             const factor_model *model, factor_method method,
                                             const sweep_keeper **keeper);

/* A sketch of `matrix`, if there is one. */
THAW_CHECKED thaw_status sketch_store(store file, dense matrix, sketch *coded);

/* One side's attributes, for a regression. */
feature_table attributes_of(const dataset *data, thaw_side side);

/* One feedback_value as a term of a row's problem, before any noise is allowed for. */
typedef struct factor_term {
    float weight;
    float pull;
} factor_term;

factor_term term_of(const factor_model *model, const feedback *meaning, double value);

/* The model, with factors for every item of a catalogue. */
typedef struct factor_extension {
    const factor_model *model;
    const catalogue *catalogue;
    const kernels *kernel;
    factor_side sides[2];
} factor_extension;

/* One thread's working memory. */
typedef struct factor_scorer {
    factor_extension shared;
    float *vector; /* the factors of the profile last embedded */
    float doubt;   /* and their doubt, if it was asked for */
    float noise;
    dense gram;
    float *spare;
    float *weight;
    float *pull;
    float *block; /* MOST_SHORTLISTS vectors, and their codes */
    int8_t *codes;
} factor_scorer;

/* Sets self->vector: to the trained factors if the profile is as training saw it, and otherwise by
 * one solve from its attributes and history. */
void factors_embed(factor_scorer *self, thaw_side side, const profile *who, bool with_doubt);

/* The product of self->vector with each item of the catalogue. */
void factors_score(const factor_scorer *self, float *scores);

/* Leaves in self->spare the asker's factors at unit length, and returns what they rest on. With
 * BASIS_POPULARITY there are none. */
basis factors_aim(factor_scorer *self, thaw_side side, const profile *asker);

/* For model_kind. */
THAW_CHECKED thaw_status factors_prepare(const training *job, void *state);
THAW_CHECKED thaw_status factors_extend(thaw_context *context, arena *memory, const void *state,
                                        const catalogue *items, const void **extension);
THAW_CHECKED thaw_status factors_begin(thaw_context *context, arena *memory, const void *extension,
                                       void **scorer);
void factors_rank(void *scorer, const profile *user, ranking *scores);
void factors_shortlist(void *scorer, shortlist *lists, int32_t count);
bool factors_shortlist_similar(void *scorer, shortlist *lists, int32_t count);
void factors_rank_some(void *scorer, const profile *user, sparse_row items, ranking *scores);
void factors_predict(void *scorer, const profile *user, prediction *ratings, int64_t count);
void factors_explain(void *scorer, const profile *user, int32_t item, reason *why);
void factors_similar_some(void *scorer, thaw_side side, const profile *asker, sparse_row others,
                          ranking *scores);

/* Sets one row's reciprocal_length. */
void measure_length(const factor_model *model, const factor_side *side, int32_t row);

extern const model_kind mf_kind;
extern const model_kind ials_kind;
extern const model_kind bayes_kind;
