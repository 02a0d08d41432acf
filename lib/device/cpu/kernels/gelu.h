/* gelu(x) = x·Φ(x), whose slope is Φ(x) + x·φ(x). */
#pragma once

#include "device/cpu/kernels/vector.h"

/* Φ comes from formula 26.2.17 of Abramowitz and Stegun, which is within 7.5e-8 and needs only the
 * density φ that the slope needs too. */
static void gelu_forward(const struct gelu *gelu, struct share share) {
    const float *bias = gelu->bias;
    size_t width = gelu->x.columns;
    for (size_t row = share.first; row < share.last; row++) {
        float *in = row_of(&gelu->x, row), *out = row_of(&gelu->y, row);
        for (size_t i = 0; i < width; i += LANES) {
            vector x = load(in + i, width - i) + load(bias + i, width - i);
            vector density = 0.398942280f * exponential(-0.5f * x * x);
            vector t = 1.0f / (1.0f + 0.2316419f * (vector)((bits)x & 0x7fffffff));
            vector series = t * 1.330274429f - 1.821255978f;
            series = series * t + 1.781477937f;
            series = series * t - 0.356563782f;
            series = series * t + 0.319381530f;
            vector tail = density * series * t;
            vector below = choose(x < 0.0f, tail, 1.0f - tail);
            store(out + i, width - i, x * below);
            store(in + i, width - i, below + x * density);
        }
    }
}

static void gelu_backward(const struct gelu *gelu, const struct gelu_gradients *gradients,
                          struct share share) {
    size_t width = gelu->x.columns;
    for (size_t row = share.first; row < share.last; row++) {
        const float *slope = row_of(&gelu->x, row);
        float *gradient = row_of(&gradients->y, row);
        for (size_t i = 0; i < width; i += LANES) {
            vector value = load(gradient + i, width - i) * load(slope + i, width - i);
            store(gradient + i, width - i, value);
            add_to(share.scratch + i, width - i, value);
        }
    }
}
