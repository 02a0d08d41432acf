/* Bias, an activation function, a gate and dropout. Each function gives its value and its slope,
 * and each pass keeps one of them: working the slope out again costs less than storing it. */
#include "device/cuda/vector.cuh"
#include "device/normal.h"

/* gelu(x) = x·Φ(x) */
DEVICE_INLINE void apply_gelu(Vector &x, Vector &slope) {
    UNROLLED
    for (int i = 0; i < 8; i++) {
        float density = NORMAL_PEAK * exponential(-0.5f * x.at[i] * x.at[i]);
        float t = reciprocal(1 + NORMAL_TAIL_RATE * fabsf(x.at[i])),
              tail = density * NORMAL_TAIL_SERIES(t);
        float below = x.at[i] < 0 ? tail : 1 - tail;
        slope.at[i] = below + x.at[i] * density;
        x.at[i] *= below;
    }
}

DEVICE_INLINE void apply_tanh(Vector &x, Vector &slope) {
    UNROLLED
    for (int i = 0; i < 8; i++) {
        x.at[i] = tanhf(x.at[i]);
        slope.at[i] = 1 - x.at[i] * x.at[i];
    }
}

DEVICE_INLINE void apply_relu(Vector &x, Vector &slope) {
    UNROLLED
    for (int i = 0; i < 8; i++) {
        slope.at[i] = x.at[i] > 0 ? 1.0f : 0.0f;
        x.at[i] *= slope.at[i];
    }
}

/* Turns x into the function's value, and returns the slope. */
DEVICE_INLINE Vector apply(enum activation_kind kind, Vector &x) {
    Vector slope = {{1, 1, 1, 1, 1, 1, 1, 1}};
    if (kind == ACTIVATION_GELU)
        apply_gelu(x, slope);
    else if (kind == ACTIVATION_TANH)
        apply_tanh(x, slope);
    else if (kind == ACTIVATION_RELU)
        apply_relu(x, slope);
    return slope;
}

template <typename T>
static __global__ void activation_forward_kernel(struct activation activation) {
    Columns columns = strip_columns(activation.x.columns);
    Vector bias = activation.bias ? columns.of(activation.bias) : Vector{};
    for (size_t row = blockIdx.x; row < activation.x.rows; row += gridDim.x) {
        Vector x = columns.of(row_of<T>(activation.x, row));
        x += bias;
        apply(activation.kind, x);
        if (activation.gate.columns)
            x = x * columns.of(row_of<T>(activation.gate, row));
        columns.put(row_of<T>(activation.y, row), dropped(x, activation.dropout, row, columns));
    }
}

void gpu_activation_forward(struct device *device, const struct activation *activation) {
    auto *kernel = FOR_TYPE(activation->x.type, activation_forward_kernel);
    Launch how = in_one_wave(device, over_strips("activation forward", activation->x), kernel);
    launch(device, how, kernel, *activation);
}

template <typename T>
static __global__ void activation_backward_kernel(struct activation activation,
                                                  struct activation_gradients gradients,
                                                  float *partial) {
    Columns columns = strip_columns(activation.x.columns);
    Vector bias = activation.bias ? columns.of(activation.bias) : Vector{}, sums = {};
    for (size_t row = blockIdx.x; row < activation.x.rows; row += gridDim.x) {
        Vector x = columns.of(row_of<T>(activation.x, row));
        Vector gradient = columns.of(row_of<T>(gradients.y, row));
        x += bias;
        Vector slope = apply(activation.kind, x);
        if (activation.gate.columns) {
            columns.put(row_of<T>(gradients.gate, row),
                        dropped(gradient * x, activation.dropout, row, columns));
            slope = slope * columns.of(row_of<T>(activation.gate, row));
        }
        gradient = dropped(gradient * slope, activation.dropout, row, columns);
        columns.put(row_of<T>(gradients.y, row), gradient);
        sums += gradient;
    }
    columns.put(partial + blockIdx.x * activation.x.columns, sums);
}

void gpu_activation_backward(struct device *device, const struct activation *activation,
                             const struct activation_gradients *gradients) {
    auto *kernel = FOR_TYPE(activation->x.type, activation_backward_kernel);
    Launch how = in_one_wave(device, over_strips("activation backward", activation->x), kernel);
    float *partial = scratch_for<float>(device, how.grid.x * activation->x.columns);
    launch(device, how, kernel, *activation, *gradients, partial);
    if (activation->bias)
        add_partial_sums(device, partial, how.grid.x, activation->x.columns, {gradients->bias});
}
