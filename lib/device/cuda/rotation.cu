/* Rotary positions. A thread takes eight points of a head, in every head of one row, so that it
 * works out their angles once. */
#include "device/cuda/vector.cuh"

/* The fast sine and cosine are good only between −π and π. 2π is taken away in two parts. */
DEVICE_INLINE float within_a_turn(float angle) {
    float turns = rintf(angle * 0.159154943f);
    return fmaf(turns, 1.74845553e-7f, fmaf(turns, -6.28318548f, angle));
}

template <typename T>
static __global__ void rotation_kernel(struct rotation rotation) {
    size_t half = rotation.size / 2;
    float *frequencies = shared_memory<float>();
    for (size_t i = threadIdx.y * blockDim.x + threadIdx.x; i < half; i += blockDim.x * blockDim.y)
        frequencies[i] = rotation_frequency(&rotation, i);
    __syncthreads();
    Columns columns(threadIdx.x, half);
    size_t row = size_t{blockIdx.x} * blockDim.y + threadIdx.y;
    if (row >= rotation.x.rows)
        return;
    Vector angles = columns.of(frequencies) * static_cast<float>(rotation.positions[row]), sines,
           cosines;
    UNROLLED
    for (int i = 0; i < 8; i++)
        sine_and_cosine(within_a_turn(angles.at[i]), sines.at[i], cosines.at[i]);
    T *head = row_of<T>(rotation.x, row);
    for (T *end = head + rotation.x.columns; head < end; head += rotation.size) {
        Vector x = columns.of(head), y = columns.of(head + half);
        Vector first = x * cosines, second = y * cosines;
        first += y * sines * -1;
        second += x * sines;
        columns.put(head, first);
        columns.put(head + half, second);
    }
}

void gpu_rotate(struct device *device, const struct rotation *rotation) {
    unsigned across = blocks_for(rotation->size / 2, 8), down = blocks_for(STREAM_THREADS, across);
    launch(device,
           {"rotate",
            blocks_for(rotation->x.rows, down),
            {across, down},
            rotation->size / 2 * sizeof(float)},
           FOR_TYPE(rotation->x.type, rotation_kernel), *rotation);
}
