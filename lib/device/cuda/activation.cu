/* Bias, an activation function and dropout. Each function gives its value and its slope. */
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

template <typename T>
static __global__ void activation_forward_kernel(struct activation activation) {
    Columns columns = strip_columns(activation.x.columns);
    Vector bias = activation.bias ? columns.of(activation.bias) : Vector{};
    for (size_t row = blockIdx.x; row < activation.x.rows; row += gridDim.x) {
        Vector x = columns.of(row_of<T>(activation.x, row)), slope = {{1, 1, 1, 1, 1, 1, 1, 1}};
        x += bias;
        if (activation.kind == ACTIVATION_GELU)
            apply_gelu(x, slope);
        else if (activation.kind == ACTIVATION_TANH)
            apply_tanh(x, slope);
        else if (activation.kind == ACTIVATION_RELU)
            apply_relu(x, slope);
        columns.put(row_of<T>(activation.y, row), dropped(x, activation.dropout, row, columns));
        if (activation.x.data != activation.y.data)
            columns.put(row_of<T>(activation.x, row),
                        dropped(slope, activation.dropout, row, columns));
    }
}

void gpu_activation_forward(struct device *device, const struct activation *activation) {
    launch(device, over_strips("activation forward", activation->x),
           FOR_TYPE(activation->x.type, activation_forward_kernel), *activation);
}

template <typename T>
static __global__ void activation_backward_kernel(struct tensor slopes, struct tensor gradients,
                                                  float *partial) {
    Columns columns = strip_columns(slopes.columns);
    Vector sums = {};
    for (size_t row = blockIdx.x; row < slopes.rows; row += gridDim.x) {
        Vector gradient =
            columns.of(row_of<T>(gradients, row)) * columns.of(row_of<T>(slopes, row));
        columns.put(row_of<T>(gradients, row), gradient);
        sums += gradient;
    }
    columns.put(partial + blockIdx.x * slopes.columns, sums);
}

void gpu_activation_backward(struct device *device, const struct activation *activation,
                             const struct activation_gradients *gradients) {
    Launch how = over_strips("activation backward", activation->x);
    float *partial = scratch_for<float>(device, how.grid.x * activation->x.columns);
    launch(device, how, FOR_TYPE(activation->x.type, activation_backward_kernel), activation->x,
           gradients->y, partial);
    if (activation->bias)
        add_partial_sums(device, partial, how.grid.x, activation->x.columns, {gradients->bias});
}
