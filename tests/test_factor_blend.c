/* Every build of the blending kernels, against plain double precision. */
#include "base/numbers.h"
#include "support/builds.h"
#include "support/check.h"
#include "support/matrices.h"

enum { PARAMETERS = sizeof(blend) / sizeof(float) };

typedef union parameters {
    blend network;
    float at[PARAMETERS];
} parameters;

static const kernels *builds[MOST_BUILDS];
static int build_count;

static parameters random_network(random_stream *stream) {
    parameters made;
    for (int at = 0; at < PARAMETERS; at++) {
        made.at[at] = 0.3F * random_normal(stream);
    }
    return made;
}

static signal_set signals_in(dense values) {
    signal_set signals = {values.rows, values.columns};
    for (int32_t input = 0; input < values.rows; input++) {
        signals.at[input] = dense_row(values, input);
    }
    return signals;
}

static double plain_score(const blend *network, const signal_set *signals, int32_t candidate) {
    double score = network->offset;
    for (int32_t input = 0; input < signals->inputs; input++) {
        score += (double)network->linear[input] * signals->at[input][candidate];
    }
    for (int unit = 0; unit < BLEND_HIDDEN; unit++) {
        double sum = network->bias[unit];
        for (int32_t input = 0; input < signals->inputs; input++) {
            sum += (double)network->weights[input][unit] * signals->at[input][candidate];
        }
        score += network->output[unit] * MAX(sum, 0);
    }
    return score;
}

static const struct {
    int32_t inputs;
    int32_t count;
} shapes[] = {{1, 1}, {3, 16}, {7, BLEND_BATCH}, {13, 49}, {BLEND_MOST_INPUTS, 21}};

static void blends_signals(void **state) {
    for (int trial = 0; trial < COUNT_OF(shapes) * build_count; trial++) {
        SCRATCH(memory);
        int shape = trial / build_count;
        random_stream stream = random_open(1, (uint64_t)shape);
        parameters given = random_network(&stream);
        signal_set signals =
            signals_in(random_dense(&memory, &stream, shapes[shape].inputs, shapes[shape].count));
        float *scores = random_dense(&memory, &stream, 1, signals.count).at;
        builds[trial % build_count]->blend_signals(&given.network, &signals, scores);
        for (int32_t at = 0; at < signals.count; at++) {
            assert_near(scores[at], plain_score(&given.network, &signals, at), 1e-4);
        }
    }
}

/* The step is small enough to cross no unit's kink. */
static double finite_difference(parameters given, int at, const signal_set *signals,
                                const float *slopes) {
    parameters moved = given;
    moved.at[at] += 1e-6F;
    double change = 0;
    for (int32_t next = 0; next < signals->count; next++) {
        change += slopes[next] * (plain_score(&moved.network, signals, next) -
                                  plain_score(&given.network, signals, next));
    }
    return change / ((double)moved.at[at] - given.at[at]);
}

static void the_gradient_matches_finite_differences(void **state) {
    for (int shape = 0; shape < COUNT_OF(shapes); shape++) {
        SCRATCH(memory);
        random_stream stream = random_open(2, (uint64_t)shape);
        parameters given = random_network(&stream);
        parameters before = random_network(&stream);
        parameters after[MOST_BUILDS] = {0};
        signal_set signals =
            signals_in(random_dense(&memory, &stream, shapes[shape].inputs, shapes[shape].count));
        const float *slopes = random_dense(&memory, &stream, 1, signals.count).at;
        for (int build = 0; build < build_count; build++) {
            after[build] = before;
            builds[build]->blend_gradient(&given.network, &signals, slopes, &after[build].network);
        }
        for (int at = 0; at < PARAMETERS; at++) {
            double expected = before.at[at] + finite_difference(given, at, &signals, slopes);
            for (int build = 0; build < build_count; build++) {
                assert_near(after[build].at[at], expected, 1e-4);
            }
        }
    }
}

static void compresses_signals(void **state) {
    enum { COUNT = 141 };
    for (int trial = 0; trial < (COUNT + 1) * build_count; trial++) {
        SCRATCH(memory);
        int32_t measured = trial / build_count;
        random_stream stream = random_open(3, (uint64_t)measured);
        dense both = random_dense(&memory, &stream, 2, COUNT);
        float *signal = dense_row(both, 1);
        dense_copy(dense_rows(both, 0, 1), dense_rows(both, 1, 1));
        float scale = builds[trial % build_count]->sum_squares(signal, measured);
        assert_near(scale, dot(both.at, both.at, measured), 1e-4);
        builds[trial % build_count]->compress_signal(signal, COUNT, scale);
        for (int32_t at = 0; at < COUNT; at++) {
            assert_near(signal[at], copysignf(sqrtf(fabsf(both.at[at]) * scale), both.at[at]),
                        1e-5);
        }
    }
}

static void finds_the_greatest_and_the_hopefuls(void **state) {
    enum { MOST = 141 };
    for (int trial = 0; trial < MOST * build_count; trial++) {
        SCRATCH(memory);
        const kernels *kernel = builds[trial % build_count];
        int32_t count = 1 + trial / build_count;
        random_stream stream = random_open(4, (uint64_t)count);
        float *scores = random_dense(&memory, &stream, 1, MOST).at;
        int32_t places[MOST + 16] = {0};
        uint8_t is_blocked[MOST + 16] = {0};
        for (int32_t at = 0; count % 2 && at < count; at++) {
            is_blocked[at] = (uint8_t)(random_below(&stream, 3) * 100);
        }
        int32_t first = count % 3 ? 0 : count / 2;
        hopefuls found = {scores, 0.3F, places, .is_blocked = count % 2 ? is_blocked : NULL};
        for (int32_t next = first; next < count;) {
            found.wanted = found.count + 3;
            next = kernel->find_hopefuls(&found, next, count);
        }
        int32_t greatest = 0;
        int32_t expected = 0;
        for (int32_t at = 0; at < count; at++) {
            greatest = scores[at] > scores[greatest] ? at : greatest;
            if (at >= first && scores[at] >= found.bar && !is_blocked[at]) {
                assert_int_equal(places[expected++], at);
            }
        }
        assert_int_equal(found.count, expected);
        scores[count - 1] = scores[greatest];
        assert_int_equal(kernel->find_greatest(scores, count), greatest);
    }
}

static void finds_strong_products(void **state) {
    enum { ROWS = 40, INNER = 3 };
    for (int build = 0; build < build_count; build++) {
        SCRATCH(memory);
        random_stream stream = random_open(5, 0);
        int64_t start[ROWS + 1] = {0};
        int32_t index[ROWS * INNER];
        for (int32_t at = 0; at < ROWS * INNER; at++) {
            index[at] = at * at % 7;
            start[at / INNER + 1] = at + 1;
        }
        strong_search search = {start, index, random_dense(&memory, &stream, 1, ROWS * INNER).at,
                                random_dense(&memory, &stream, 7, STRONG_COLUMNS),
                                random_dense(&memory, &stream, 1, ROWS).at};
        for (int column = 0; column < STRONG_COLUMNS; column++) {
            search.bars[column] = 1 + 0.03F * (float)column;
        }
        int32_t found = 0;
        for (int32_t row = 0; row < ROWS; row++) {
            bool is_found = builds[build]->find_strong(&search, row, ROWS) == row;
            found += is_found;
            for (int column = 0; column < STRONG_COLUMNS; column++) {
                double entry = 0;
                for (int64_t at = start[row]; at < start[row + 1]; at++) {
                    entry += search.value[at] * dense_row(search.matrix, index[at])[column];
                }
                entry *= search.scales[row];
                assert_int_equal(is_found && search.passed >> column & 1,
                                 fabs(entry) >= search.bars[column]);
                assert_near(is_found ? search.products[column] : entry, entry, 1e-5);
            }
        }
        assert_in_range(found, 5, ROWS - 5);
    }
}

static void exponentiates(void **state) {
    enum { COUNT = 1024, SHIFT = 3 };
    for (int build = 0; build < build_count; build++) {
        float values[COUNT];
        for (int at = 0; at < COUNT; at++) {
            values[at] = (float)(2 * at - COUNT) / 8;
        }
        builds[build]->exponentiate(values, COUNT, SHIFT);
        for (int at = 0; at < COUNT; at++) {
            double power = CLAMP((2 * at - COUNT) / 8.0 - SHIFT, -80, 80);
            assert_near(values[at] / exp(power), 1, 1e-7 * (3 + fabs(power)));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blends_signals),
        cmocka_unit_test(the_gradient_matches_finite_differences),
        cmocka_unit_test(compresses_signals),
        cmocka_unit_test(finds_the_greatest_and_the_hopefuls),
        cmocka_unit_test(finds_strong_products),
        cmocka_unit_test(exponentiates),
    };
    build_count = list_builds(builds);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
