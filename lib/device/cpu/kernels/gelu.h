/* gelu(x) = x·Φ(x), whose slope is Φ(x) + x·φ(x). */
#pragma once

#include "device/cpu/kernels/vector.h"
#include "device/normal.h"

static void gelu_forward(const struct gelu *gelu, struct share share) {
    const float *bias = gelu->bias;
    size_t width = gelu->x.columns;
    for (size_t row = share.first; row < share.last; row++) {
        float *in = row_of(&gelu->x, row), *out = row_of(&gelu->y, row);
        for (size_t i = 0; i < width; i += LANES) {
            vector x = load(in + i, width - i) + load(bias + i, width - i);
            vector density = NORMAL_PEAK * exponential(-0.5f * x * x);
            vector t = 1.0f / (1.0f + NORMAL_TAIL_RATE * (vector)((bits)x & 0x7fffffff));
            vector tail = density * NORMAL_TAIL_SERIES(t);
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
