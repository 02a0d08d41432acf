/* Bias and gelu(x) = x·Φ(x), whose slope is Φ(x) + x·φ(x). */
#include "device/cuda/eight.cuh"
#include "device/normal.h"

template <typename T>
static __global__ void gelu_forward_kernel(struct gelu gelu) {
    Columns columns = strip_columns(gelu.x.columns);
    Eight bias = columns.of(gelu.bias);
    for (size_t row = blockIdx.x; row < gelu.x.rows; row += gridDim.x) {
        Eight x = columns.of(row_of<T>(gelu.x, row)), slope;
        x += bias;
        UNROLLED
        for (int i = 0; i < 8; i++) {
            float density = NORMAL_PEAK * exponential(-0.5f * x.at[i] * x.at[i]);
            float t = reciprocal(1 + NORMAL_TAIL_RATE * fabsf(x.at[i])),
                  tail = density * NORMAL_TAIL_SERIES(t);
            float below = x.at[i] < 0 ? tail : 1 - tail;
            slope.at[i] = below + x.at[i] * density;
            x.at[i] *= below;
        }
        columns.put(row_of<T>(gelu.y, row), x);
        columns.put(row_of<T>(gelu.x, row), slope);
    }
}

void gpu_gelu_forward(struct device *device, const struct gelu *gelu) {
    launch(device, over_strips("gelu forward", gelu->x),
           FOR_TYPE(gelu->x.type, gelu_forward_kernel), *gelu);
}

template <typename T>
static __global__ void gelu_backward_kernel(struct tensor slopes, struct tensor gradients,
                                            float *partial) {
    Columns columns = strip_columns(slopes.columns);
    Eight sums = {};
    for (size_t row = blockIdx.x; row < slopes.rows; row += gridDim.x) {
        Eight gradient = columns.of(row_of<T>(gradients, row)) * columns.of(row_of<T>(slopes, row));
        columns.put(row_of<T>(gradients, row), gradient);
        sums += gradient;
    }
    columns.put(partial + blockIdx.x * slopes.columns, sums);
}

void gpu_gelu_backward(struct device *device, const struct gelu *gelu,
                       const struct gelu_gradients *gradients) {
    Launch how = over_strips("gelu backward", gelu->x);
    float *partial = scratch_for<float>(device, how.grid.x * gelu->x.columns);
    launch(device, how, FOR_TYPE(gelu->x.type, gelu_backward_kernel), gelu->x, gradients->y,
           partial);
    add_partial_sums(device, partial, how.grid.x, gelu->x.columns, {gradients->bias});
}
