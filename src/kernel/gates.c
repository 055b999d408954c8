/* The gates of a GRU whose update is scaled by attention (CSRNet's equations 32-38):
 *
 *     reset = sigmoid(x_r + h U_r)        proposal = tanh(x_c + reset * (h U_c))
 *     update = sigmoid(x_u + h U_u)       h' = h + attention * update * (proposal - h)
 */
#include "kernel/variant.h"

/* exp(-x) as 2^whole times a Taylor series in the rest; the relative error is about 2e-7. */
static inline floats sigmoid(floats x) {
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    integers size = lesser((integers)x & INT32_MAX, (integers)((floats){0} + 60.0F));
    x = -(floats)(size | ((integers)x & INT32_MIN));
    floats shifted = x * 1.44269504F + rounder;
    floats rest = x - (shifted - rounder) * 0.693147181F;
    floats series = rest * (1.0F / 720) + 1.0F / 120;
    series = series * rest + 1.0F / 24;
    series = series * rest + 1.0F / 6;
    series = series * rest + 0.5F;
    series = series * rest + 1;
    series = series * rest + 1;
    floats power = (floats)((((integers)shifted + 127) & 0xff) << 23);
    return 1 / (1 + series * power);
}

static inline float attention_of(const gru_step *step, int32_t lane) {
    return step->attention.at ? *dense_row(step->attention, lane) : 1;
}

/* In two passes, because short chains of dependent instructions overlap better. */
void VARIANT(gru_forward)(const gru_step *step) {
    int64_t width = step->before.columns / LANES;
    const floats *input = (const floats *)step->input;
    for (int32_t lane = 0; lane < step->gates.rows; lane++) {
        floats *gates = (floats *)dense_row(step->gates, lane);
        for (int64_t at = 0; at < 2 * width; at++) {
            gates[at] = sigmoid(input[at] + gates[at]);
        }
    }
    for (int32_t lane = 0; lane < step->gates.rows; lane++) {
        floats *gates = (floats *)dense_row(step->gates, lane);
        const floats *before = (const floats *)dense_row(step->before, lane);
        floats *after = (floats *)dense_row(step->after, lane);
        float attention = attention_of(step, lane);
        for (int64_t at = 0; at < width; at++) {
            floats sum = input[2 * width + at] + gates[at] * gates[2 * width + at];
            floats proposal = 2 * sigmoid(2 * sum) - 1;
            gates[3 * width + at] = proposal;
            after[at] = before[at] + attention * gates[width + at] * (proposal - before[at]);
        }
    }
}

void VARIANT(gru_backward)(const gru_step *step, dense state, float *input, dense attention) {
    int64_t width = step->before.columns / LANES;
    floats *inputs = (floats *)input;
    for (int32_t lane = 0; lane < step->gates.rows; lane++) {
        floats *gates = (floats *)dense_row(step->gates, lane);
        const floats *before = (const floats *)dense_row(step->before, lane);
        floats *gradient = (floats *)dense_row(state, lane);
        float weight = attention_of(step, lane);
        floats of_attention = {0};
        for (int64_t at = 0; at < width; at++) {
            floats reset = gates[at];
            floats update = gates[width + at];
            floats proposal = gates[3 * width + at];
            floats moved = gradient[at] * update * (proposal - before[at]);
            floats of_proposal = gradient[at] * weight * update;
            floats of_sum = of_proposal * (1 - proposal * proposal);
            floats of_reset = of_sum * gates[2 * width + at] * reset * (1 - reset);
            floats of_update = moved * weight * (1 - update);
            of_attention += moved;
            gradient[at] -= of_proposal;
            gates[at] = of_reset;
            gates[width + at] = of_update;
            gates[2 * width + at] = of_sum * reset;
            inputs[at] += of_reset;
            inputs[width + at] += of_update;
            inputs[2 * width + at] += of_sum;
        }
        float total = 0;
        for (int at = 0; at < LANES; at++) {
            total += of_attention[at];
        }
        if (attention.at) {
            *dense_row(attention, lane) += total;
        }
    }
}
