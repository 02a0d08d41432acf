/* The log softmax of a few classes in each row. A block takes a row. */
#include "device/cuda/vector.cuh"

#include <float.h>

constexpr unsigned PICK_THREADS = 8 * WARP;

/* Those that are past the classes are −∞. */
template <typename T>
DEVICE_INLINE Vector logits_at(const struct picks &picks, unsigned vector) {
    Columns columns(vector, picks.classes);
    Vector values = columns.of(row_of<T>(picks.logits, blockIdx.x));
    UNROLLED
    for (int i = 0; i < 8; i++)
        values.at[i] = i < columns.left ? values.at[i] : -INFINITY;
    return values;
}

DEVICE_INLINE Vector exponentials(Vector values, float less) {
    UNROLLED
    for (int i = 0; i < 8; i++)
        values.at[i] = exponential(values.at[i] - less);
    return values;
}

template <typename T>
static __global__ void __launch_bounds__(PICK_THREADS) pick_kernel(struct picks picks) {
    float top = -FLT_MAX, sum = 0;
    for (unsigned vector = threadIdx.x; 8 * vector < picks.classes; vector += PICK_THREADS) {
        Vector values = logits_at<T>(picks, vector);
        UNROLLED
        for (int i = 0; i < 8; i++)
            top = fmaxf(top, values.at[i]);
    }
    float2 *by_warp = shared_memory<float2>();
    top = warp_maximum(top);
    if (threadIdx.x % WARP == 0)
        by_warp[threadIdx.x / WARP].x = top;
    __syncthreads();
    for (unsigned warp = 0; warp < PICK_THREADS / WARP; warp++)
        top = fmaxf(top, by_warp[warp].x);
    for (unsigned vector = threadIdx.x; 8 * vector < picks.classes; vector += PICK_THREADS)
        sum += sum_of(exponentials(logits_at<T>(picks, vector), top));
    float log_sum = top + logf(block_sum(sum));
    if (threadIdx.x == 0)
        picks.log_sums[blockIdx.x] = log_sum;
    for (size_t i = threadIdx.x; i < picks.count; i += PICK_THREADS) {
        size_t pick = blockIdx.x * picks.count + i;
        picks.values[pick] =
            to_float(row_of<T>(picks.logits, blockIdx.x)[picks.ids[pick]]) - log_sum;
    }
}

template <typename T>
static __global__ void __launch_bounds__(PICK_THREADS) pick_backward_kernel(struct picks picks) {
    const uint32_t *ids = picks.ids + blockIdx.x * picks.count;
    const float *gradients = picks.values + blockIdx.x * picks.count;
    float total = 0, log_sum = picks.log_sums[blockIdx.x];
    for (size_t pick = 0; pick < picks.count; pick++)
        total += gradients[pick];
    for (unsigned vector = threadIdx.x; 8 * vector < picks.logits.columns; vector += PICK_THREADS) {
        Vector gradient = exponentials(logits_at<T>(picks, vector), log_sum) * -total;
        for (size_t pick = 0; pick < picks.count; pick++) {
            UNROLLED
            for (unsigned i = 0; i < 8; i++)
                gradient.at[i] += 8 * vector + i == ids[pick] ? gradients[pick] : 0;
        }
        Columns(vector, picks.logits.columns).put(row_of<T>(picks.logits, blockIdx.x), gradient);
    }
}

static Launch over_rows(const char *name, const struct picks &picks) {
    return {name, static_cast<unsigned>(picks.logits.rows), PICK_THREADS,
            PICK_THREADS / WARP * sizeof(float2)};
}

void gpu_pick_forward(struct device *device, const struct picks *picks) {
    launch(device, over_rows("picks", *picks), FOR_TYPE(picks->logits.type, pick_kernel), *picks);
}

void gpu_pick_backward(struct device *device, const struct picks *picks) {
    launch(device, over_rows("picks backward", *picks),
           FOR_TYPE(picks->logits.type, pick_backward_kernel), *picks);
}
