/* Bias, an activation function, a gate and dropout. Each function gives its value and its slope. */
#pragma once

#include "device/cpu/kernels/vector.h"
#include "device/normal.h"

/* gelu(x) = x·Φ(x) */
INLINE vector gelu(vector x, vector *slope) {
    vector density = NORMAL_PEAK * exponential(-0.5f * x * x);
    vector t = 1.0f / (1.0f + NORMAL_TAIL_RATE * magnitude(x));
    vector tail = density * NORMAL_TAIL_SERIES(t), below = choose(x < 0.0f, tail, 1.0f - tail);
    *slope = below + x * density;
    return x * below;
}

INLINE vector hyperbolic_tangent(vector x, vector *slope) {
    vector small = exponential(-2.0f * magnitude(x)), size = (1.0f - small) / (1.0f + small);
    *slope = 1.0f - size * size;
    return choose(x < 0.0f, -size, size);
}

INLINE vector rectify(vector x, vector *slope) {
    *slope = choose(x > 0.0f, splat(1), splat(0));
    return x * *slope;
}

static void activation_forward(const struct activation *arguments, struct thread_work work) {
    const struct activation activation = *arguments;
    size_t width = activation.x.columns;
    for (size_t row = work.first; row < work.last; row++) {
        float *in = row_of(&activation.x, row), *out = row_of(&activation.y, row);
        uint32_t row_hash = dropout_row(&activation.dropout, row, 0);
        for (size_t i = 0; i < width; i += LANES) {
            vector x = load(in + i, width - i), slope = splat(1);
            if (activation.bias)
                x += load(activation.bias + i, width - i);
            if (activation.kind == ACTIVATION_GELU)
                x = gelu(x, &slope);
            else if (activation.kind == ACTIVATION_TANH)
                x = hyperbolic_tangent(x, &slope);
            else if (activation.kind == ACTIVATION_RELU)
                x = rectify(x, &slope);
            vector kept = dropout_factors(activation.dropout, row_hash, i);
            if (activation.gate.columns) {
                float *gate = row_of(&activation.gate, row) + i;
                vector opening = load(gate, width - i);
                store(gate, width - i, x * kept);
                kept *= opening;
            }
            store(out + i, width - i, x * kept);
            if (in != out)
                store(in + i, width - i, slope * kept);
        }
    }
}

static void activation_backward(const struct activation *activation,
                                const struct activation_gradients *gradients,
                                struct thread_work work) {
    size_t width = activation->x.columns;
    for (size_t row = work.first; row < work.last; row++) {
        const float *slope = row_of(&activation->x, row);
        float *gradient = row_of(&gradients->y, row);
        for (size_t i = 0; i < width; i += LANES) {
            vector given = load(gradient + i, width - i),
                   value = given * load(slope + i, width - i);
            if (activation->gate.columns)
                store(row_of(&gradients->gate, row) + i, width - i,
                      given * load(row_of(&activation->gate, row) + i, width - i));
            store(gradient + i, width - i, value);
            add_to(work.scratch + i, width - i, value);
        }
    }
}
