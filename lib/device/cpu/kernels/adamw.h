/* The kernels over flat arrays of weights. */
#pragma once

#include "device/cpu/kernels/vector.h"

static double sum_squares(const float *values, size_t count) {
    enum { STRETCH = 1024 }; /* few enough to add up in float32 */
    double sum = 0;
    for (size_t i = 0; i < count; i += STRETCH)
        sum += dot(values + i, values + i, size_min(STRETCH, count - i));
    return sum;
}

/* The moments of a rare piece's row decay for thousands of steps, and denormal numbers are slow. */
INLINE vector flushed(vector x) {
    return choose(magnitude(x) < 1e-35f, splat(0), x);
}

/* Most rows of the embeddings get no gradient, and many never have: so zeros are not written back.
 */
static void adamw(const struct adamw *arguments, size_t first, size_t last) {
    const struct adamw step = *arguments;
    for (size_t i = first; i < last; i += LANES) {
        vector gradient = load(step.gradients + i, LANES) * step.gradient_scale;
        vector m = load(step.m + i, LANES), v = load(step.v + i, LANES);
        vector weight = load(step.weights + i, LANES);
        if (is_zero((vector)((bits)gradient | (bits)m | (bits)v))) {
            store(step.weights + i, LANES, weight - weight * step.shrink);
            continue;
        }
        m = flushed(m + (gradient - m) * step.m_rate);
        v = flushed(v + (gradient * gradient - v) * step.v_rate);
        vector move = step.step_size * m / (square_root(v) * step.root_scale + step.epsilon);
        store(step.weights + i, LANES, weight - (weight * step.shrink + move));
        store(step.m + i, LANES, m);
        store(step.v + i, LANES, v);
        if (!is_zero(gradient))
            store(step.gradients + i, LANES, splat(0));
    }
}

static void blend(float *to, const float *from, float fraction, size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        add_to(to + i, LANES, (load(from + i, LANES) - load(to + i, LANES)) * fraction);
}
