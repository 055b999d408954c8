#include "factor/gibbs.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "factor/average.h"
#include "factor/short_rows.h"

#include <string.h>

/* Users differ in how noisily they rate; this is the shape of the gamma prior on that. */
static const double NOISE_SHAPE = 6;
/* Implicit cells have no noise to measure, so an observed one is given this precision. The cells
 * of dense data vary more, and get at most a multiple of 1 / density, or they would be memorised.
 */
static const double IMPLICIT_SHARPNESS = 40;
static const double DENSE_SHARPNESS = 2.5;
/* Weak gamma priors on the precision of the factors, and of the regression's weights. */
static const double FACTOR_RATE = 0.1;
static const double WEIGHT_RATE = 0.001;

/* On a smaller side, a second way to draw short rows would save too little. */
enum { MANY_ROWS = 10000 };

typedef struct chain_side {
    dense sample;
    regression prior;          /* its residuals are the sample less the prior mean */
    float *variances;          /* of those residuals */
    float *membership_squares; /* of their weights, summed over this sweep's turns so far */
    dense precision;
    random_stream stream; /* for the prior */
    int32_t longest;
    int32_t active;
} chain_side;

typedef struct chain {
    const factor_problem *problem;
    const posterior *result;
    const kernels *kernel;
    chain_side sides[2];
    float *sharpness; /* each user's noise precision */
    double mean_sharpness;
    int32_t sweep;
    int side;
    int turn;    /* at sampling the priors */
    float share; /* of this sweep in the averages; 0 while burning in */
} chain;

typedef struct row_space {
    dense gram;
    short_solver few; /* all zero where it is not used */
    float *mean;
    float *noise;
    float *weight;
    float *pull;
} row_space;

static random_stream stream_for(const chain *run, int side, int64_t row) {
    return random_open(run->problem->seed + (uint64_t)run->sweep + 1, (uint64_t)(row * 2 + side));
}

static bool is_unit(const chain *run, int side, int32_t column) {
    return run->problem->has_biases && column == unit_column(side);
}

static thaw_status begin_rows(void *shared, worker *self) {
    const chain *run = shared;
    const chain_side *own = &run->sides[run->side];
    row_space *space = NULL;
    ALLOCATE(self->context, &self->memory, space, 1);
    ALLOCATE(self->context, &self->memory, space->mean, own->sample.stride);
    ALLOCATE(self->context, &self->memory, space->noise, 2 * (int64_t)own->sample.stride);
    ALLOCATE(self->context, &self->memory, space->weight, own->longest);
    ALLOCATE(self->context, &self->memory, space->pull, own->longest);
    self->local = space;
    if (own->active >= MANY_ROWS) {
        TRY(short_solver_open(self->context, &self->memory, own->precision, &space->few));
    }
    return dense_allocate(self->context, &self->memory, own->sample.columns, own->sample.columns,
                          &space->gram);
}

static void sample_sharpness(chain *run, int32_t user, row_terms terms, float *fitted,
                             random_stream *stream) {
    int32_t count = terms.weights.count;
    run->kernel->score_rows(terms.others, terms.weights.index, count,
                            dense_row(run->sides[THAW_USERS].sample, user), fitted);
    float squares = 0;
    for (int32_t at = 0; at < count; at++) {
        squares += (terms.pull[at] - fitted[at]) * (terms.pull[at] - fitted[at]);
    }
    double rate = NOISE_SHAPE / run->mean_sharpness + squares / 2.0;
    run->sharpness[user] = (float)random_gamma(stream, NOISE_SHAPE + count / 2.0, rate);
    run->result->noise[user] += run->share / run->sharpness[user];
}

static void sample_row(chain *run, const row_space *space, int32_t row, row_terms terms) {
    const chain_side *own = &run->sides[run->side];
    random_stream stream = stream_for(run, run->side, row);
    float *sample = dense_row(own->sample, row);
    float *residual = dense_row(own->prior.residuals, row);
    bool is_short = terms.weights.count <= space->few.most;
    random_normals(&stream, own->sample.columns + (is_short ? terms.weights.count : 0),
                   space->noise);
    for (int32_t at = 0; at < own->sample.columns; at++) {
        space->mean[at] = sample[at] - residual[at];
    }
    if (run->problem->has_biases) {
        space->mean[unit_column(run->side)] = 1;
    }
    for (int32_t at = 0; at < own->sample.columns; at++) {
        sample[at] = space->mean[at] / own->variances[at];
    }
    for (int32_t at = 0; at < terms.weights.count; at++) {
        float sharpness = run->sharpness[run->side == THAW_USERS ? row : terms.weights.index[at]];
        space->weight[at] = sharpness * terms.weights.weight[at];
        space->pull[at] = sharpness * terms.pull[at];
    }
    row_terms scaled = terms;
    scaled.weights.weight = space->weight;
    scaled.pull = space->pull;
    if (is_short) {
        draw_short_row(&space->few, &scaled, space->noise, sample);
    } else {
        solve_row(run->kernel, &scaled, space->noise, space->gram, sample);
    }
    for (int32_t at = 0; at < own->sample.columns; at++) {
        residual[at] = sample[at] - space->mean[at];
    }
    if (run->side == THAW_USERS && !run->problem->is_implicit) {
        sample_sharpness(run, row, terms, space->pull, &stream);
    }
}

static thaw_status sample_rows(void *shared, worker *self, int64_t first, int64_t end) {
    chain *run = shared;
    for (int32_t row = (int32_t)first; row < end; row++) {
        row_terms terms =
            terms_of(&run->problem->seen[run->side], row, run->sides[1 - run->side].sample,
                     run->sides[run->side].precision);
        if (terms.weights.count > 0) {
            sample_row(run, self->local, row, terms);
        }
    }
    return THAW_OK;
}

static void add_squares(dense matrix, float *restrict sums) {
    for (int32_t row = 0; row < matrix.rows; row++) {
        for (int32_t at = 0; at < matrix.columns; at++) {
            sums[at] += dense_row(matrix, row)[at] * dense_row(matrix, row)[at];
        }
    }
}

static void sum_squares(dense matrix, float *sums) {
    memset(sums, 0, (size_t)matrix.columns * sizeof *sums);
    add_squares(matrix, sums);
}

static void sample_variances(const chain *run, int side) {
    const chain_side *own = &run->sides[side];
    const regression *prior = &own->prior;
    random_stream stream = own->stream;
    sum_squares(prior->residuals, own->variances);
    for (int32_t at = 0; at < own->sample.columns; at++) {
        double precision =
            random_gamma(&stream, 1 + own->active / 2.0, FACTOR_RATE + own->variances[at] / 2.0);
        own->variances[at] = is_unit(run, side, at) ? 1 / UNIT_PRECISION : (float)(1 / precision);
    }
    for (int32_t group = 0; group < prior->groups; group++) {
        int32_t count = prior->first[group + 1] - prior->first[group];
        float *penalties = dense_row(prior->penalties, group);
        if (group == prior->groups - 2) {
            continue; /* the intercept */
        }
        const float *squares = own->membership_squares;
        if (group < prior->groups - 1) {
            sum_squares(dense_rows(prior->weights, prior->first[group], count), penalties);
            squares = penalties;
        }
        for (int32_t at = 0; at < own->sample.columns; at++) {
            penalties[at] =
                own->variances[at] *
                (float)random_gamma(&stream, 1 + count / 2.0, WEIGHT_RATE + squares[at] / 2.0);
        }
    }
}

/* A prior's weights are drawn in order, and a membership's weight needs a row of the other side. So
 * the processes that hold those rows take turns. Implicit feedback has no memberships. */
static int count_turns(const chain *run) {
    return run->problem->is_implicit ? 1 : team_size(run->problem->seen->owners.team);
}

/* The two sides' priors do not depend on each other, so each can have a thread. */
static thaw_status take_turn(void *shared, worker *self, int64_t side, int64_t end) {
    (void)self;
    (void)end;
    chain *run = shared;
    chain_side *own = &run->sides[side];
    const division *members = &run->problem->seen[1 - side].owners;
    bool is_last = run->turn == count_turns(run) - 1;
    if (holder_of(members, run->turn) != team_rank(members->team)) {
        return THAW_OK;
    }
    span steps = {run->turn > 0 ? 1 + members->first[run->turn] : 0,
                  is_last ? own->prior.weights.rows : 1 + members->first[run->turn + 1]};
    regression_sweep(&own->prior, steps, &own->stream, own->variances);
    if (!run->problem->is_implicit) {
        dense weights = membership_weights(&own->prior);
        span drawn = own_block(members, weights.rows);
        add_squares(dense_rows(weights, (int32_t)drawn.first, (int32_t)span_length(drawn)),
                    own->membership_squares);
    }
    if (is_last) {
        sample_variances(run, (int)side);
    }
    return THAW_OK;
}

/* All of a prior but its residuals, with the first `weights` of its weights. */
static void carry_prior(carried *state, chain_side *own, int32_t weights) {
    carry_matrix(state, dense_rows(own->prior.weights, 0, weights));
    carry_matrix(state, own->prior.penalties);
    carry(state, own->variances, (size_t)own->sample.columns * sizeof *own->variances);
    carry(state, &own->stream, sizeof own->stream);
}

/* Who has a side's residuals: in each turn its taker, and before and after them each row's owner.
 */
static int holder_in_turn(const chain *run, int side, int turn, int owner) {
    bool is_turn = turn >= 0 && turn < count_turns(run);
    return is_turn ? holder_of(&run->problem->seen[1 - side].owners, turn) : owner;
}

static void pass_residuals(const chain *run, int side, int to_turn) {
    const division *owners = &run->problem->seen[side].owners;
    dense residuals = run->sides[side].prior.residuals;
    for (int rank = 0; owners->team && rank < owners->team->size; rank++) {
        span block = block_of(owners, rank);
        team_pass(owners->team, dense_row(residuals, block.first),
                  span_length(block) * residuals.stride * (int64_t)sizeof *residuals.at,
                  holder_in_turn(run, side, to_turn - 1, rank),
                  holder_in_turn(run, side, to_turn, rank));
    }
}

/* The memberships' weights stay with the process that draws them. */
static void end_turn(chain *run, int side) {
    const division *members = &run->problem->seen[1 - side].owners;
    chain_side *own = &run->sides[side];
    carried changed = {0};
    carry_prior(&changed, own, own->prior.weights.rows - membership_weights(&own->prior).rows);
    carry(&changed, own->membership_squares, (size_t)own->sample.columns * sizeof(float));
    for (int at = 0; at < changed.count; at++) {
        team_broadcast(members->team, changed.parts[at].bytes, changed.parts[at].size,
                       holder_of(members, run->turn));
    }
    pass_residuals(run, side, run->turn + 1);
}

static thaw_status sample_priors(thaw_context *context, chain *run) {
    for (int side = 0; side < 2; side++) {
        chain_side *own = &run->sides[side];
        own->stream = stream_for(run, side, -1);
        memset(own->membership_squares, 0, (size_t)own->sample.columns * sizeof(float));
        pass_residuals(run, side, 0);
    }
    for (run->turn = 0; run->turn < count_turns(run); run->turn++) {
        TRY(parallel_run(context, &(parallel_loop){.count = 2, .shared = run, .body = take_turn}));
        end_turn(run, THAW_USERS);
        end_turn(run, THAW_ITEMS);
    }
    return THAW_OK;
}

/* For a checkpoint. */
static void gather_priors(const chain *run) {
    for (int side = 0; side < 2; side++) {
        const regression *prior = &run->sides[side].prior;
        gather_rows(&run->problem->seen[side], prior->residuals);
        if (!run->problem->is_implicit) {
            gather_rows(&run->problem->seen[1 - side], membership_weights(prior));
        }
    }
}

static void set_precision(const chain *run) {
    const chain_side *own = &run->sides[run->side];
    dense others = run->sides[1 - run->side].sample;
    dense precision = own->precision;
    memset(precision.at, 0,
           (size_t)precision.rows * (size_t)precision.stride * sizeof *precision.at);
    if (run->problem->is_implicit) {
        /* On one thread: a chain would magnify any difference in rounding. */
        dense_multiply(
            &(thaw_context){.threads = 1},
            (product){
                .a = others, .transpose_a = true, .b = others, .scale = (float)run->mean_sharpness},
            precision);
    }
    for (int32_t at = 0; at < precision.rows; at++) {
        dense_row(precision, at)[at] += 1 / own->variances[at];
    }
}

static thaw_status open_side(thaw_context *context, arena *memory, chain *run, int side,
                             feature_table table) {
    const observations *seen = &run->problem->seen[side];
    const sparse *pattern = &seen->pattern;
    chain_side *own = &run->sides[side];
    int32_t width = own->sample.columns;
    float *scale = NULL;
    ALLOCATE(context, memory, scale, pattern->rows);
    for (int32_t row = 0; row < pattern->rows; row++) {
        scale[row] = count_in(seen, row) > 0 ? 1.0F : 0.0F;
        own->active += count_in(seen, row) > 0;
        own->longest = MAX(own->longest, row_of(pattern, row).count);
    }
    table.row_scale = scale;
    table.memberships = run->problem->is_implicit ? NULL : &run->problem->seen[1 - side].pattern;
    table.holders = table.memberships ? holders_of(seen) : NULL;
    TRY(regression_open(context, memory, &table, width, &own->prior));
    TRY(dense_allocate(context, memory, width, width, &own->precision));
    ALLOCATE(context, memory, own->variances, own->sample.stride);
    ALLOCATE(context, memory, own->membership_squares, own->sample.stride);
    for (int32_t at = 0; at < width; at++) {
        own->variances[at] = is_unit(run, side, at) ? 1 / UNIT_PRECISION : 0.05F;
        for (int32_t row = 0; !is_unit(run, side, at) && row < pattern->rows; row++) {
            dense_row(own->prior.residuals, row)[at] = dense_row(own->sample, row)[at];
        }
    }
    return THAW_OK;
}

static thaw_status open_chain(thaw_context *context, arena *memory,
                              const feature_table attributes[2], chain *run) {
    factor_problem start = *run->problem;
    const observations *users = &start.seen[THAW_USERS];
    TRY(kernels_choose(context, &run->kernel));
    for (int side = 0; side < 2; side++) {
        TRY(dense_allocate(context, memory, start.seen[side].pattern.rows,
                           start.factors[side].columns, &run->sides[side].sample));
        start.factors[side] = run->sides[side].sample;
    }
    TRY(initialise_factors(context, &start));
    gather_rows(users, start.factors[THAW_USERS]);
    gather_rows(&start.seen[THAW_ITEMS], start.factors[THAW_ITEMS]);
    TRY(open_side(context, memory, run, THAW_USERS, attributes[THAW_USERS]));
    TRY(open_side(context, memory, run, THAW_ITEMS, attributes[THAW_ITEMS]));
    double weight = 0;
    for (int64_t at = 0; at < sparse_count(&users->pattern); at++) {
        weight += users->weight[users->shares_weights ? 0 : at] / (double)count_seen(users);
    }
    TEAM_ADD(holders_of(users), &weight, 1);
    double density =
        (double)count_seen(users) / run->sides[THAW_USERS].active / run->sides[THAW_ITEMS].active;
    double sharpness = MIN(IMPLICIT_SHARPNESS, DENSE_SHARPNESS / density);
    run->mean_sharpness = start.is_implicit ? sharpness / (1 + weight) : 1.5;
    ALLOCATE(context, memory, run->sharpness, users->pattern.rows);
    for (int32_t user = 0; user < users->pattern.rows; user++) {
        run->sharpness[user] = (float)run->mean_sharpness;
    }
    return THAW_OK;
}

static thaw_status sweep(thaw_context *context, chain *run) {
    const observations *users = &run->problem->seen[THAW_USERS];
    for (run->side = 0; run->side < 2; run->side++) {
        const observations *seen = &run->problem->seen[run->side];
        const chain_side *own = &run->sides[run->side];
        set_precision(run);
        TRY(parallel_run_own(context, &seen->owners,
                             &(parallel_loop){.count = own->sample.rows,
                                              .grain = 32,
                                              .shared = run,
                                              .begin = begin_rows,
                                              .body = sample_rows}));
        gather_rows(seen, own->sample);
        if (run->side == THAW_USERS) {
            team_gather(&users->owners, run->sharpness, sizeof *run->sharpness);
            team_gather(&users->owners, run->result->noise, sizeof *run->result->noise);
        }
    }
    double total = 0;
    for (int32_t user = 0; user < users->pattern.rows; user++) {
        total += count_in(users, user) ? run->sharpness[user] : 0;
    }
    run->mean_sharpness = MIN(total / run->sides[THAW_USERS].active, 100);
    return sample_priors(context, run);
}

static carried state_of(chain *run) {
    size_t users = (size_t)run->sides[THAW_USERS].sample.rows;
    carried state = {&run->sweep};
    for (int side = 0; side < 2; side++) {
        carry_matrix(&state, run->sides[side].prior.residuals);
        carry_prior(&state, &run->sides[side], run->sides[side].prior.weights.rows);
        carry_matrix(&state, run->sides[side].sample);
        carry_matrix(&state, run->problem->factors[side]);
        carry_matrix(&state, run->result->variances[side]);
    }
    carry(&state, run->sharpness, users * sizeof *run->sharpness);
    carry(&state, run->result->noise, users * sizeof *run->result->noise);
    carry(&state, &run->mean_sharpness, sizeof run->mean_sharpness);
    return state;
}

thaw_status gibbs_fit(thaw_context *context, const factor_problem *problem,
                      const feature_table attributes[2], const posterior *result) {
    SCRATCH(scratch);
    chain run = {.problem = problem, .result = result};
    TRY(open_chain(context, &scratch, attributes, &run));
    average mean = {0};
    for (int side = 0; side < 2; side++) {
        mean.sides[side] =
            (average_side){run.sides[side].sample, problem->factors[side], result->variances[side]};
    }
    TRY(average_open(context, &scratch, problem, &mean));
    int32_t burn_in = problem->sweeps / 4;
    const sweep_keeper *keeper = problem->keeper;
    carried state = state_of(&run);
    TRY(keeper ? keeper->resume(keeper, &state) : THAW_OK);
    while (run.sweep < problem->sweeps) {
        TRY(report_progress(context, "Sampling factors", run.sweep, problem->sweeps));
        run.share = run.sweep < burn_in ? 0 : 1 / (float)(problem->sweeps - burn_in);
        TRY(sweep(context, &run));
        if (run.share > 0) {
            TRY(average_add(context, &mean, run.share));
        }
        if (++run.sweep == problem->sweeps || keeper) {
            average_gather(&mean);
        }
        if (keeper) {
            gather_priors(&run);
            TRY(keeper->save(keeper, &state));
        }
    }
    for (int side = 0; side < 2; side++) {
        dense squares = result->variances[side];
        for (int64_t at = 0; at < (int64_t)squares.rows * squares.stride; at++) {
            float factor = problem->factors[side].at[at];
            squares.at[at] = MAX(squares.at[at] - factor * factor, 0);
        }
    }
    return THAW_OK;
}
