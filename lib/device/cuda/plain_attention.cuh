/* What the kernels of plain attention share. */
#pragma once

#include "device/cuda/attention.cuh"

struct Matrices {
    void *probabilities, *gradients;  /* [queries, heads, most keys] of the working type */
    float *bias_partial;              /* [sequences, bias rows, heads] */
    float *uv_partial, *gate_partial; /* [queries, 2, hidden] and [queries, heads], if relative */
};

template <typename T>
DEVICE_INLINE T *matrix_row(void *matrix, const struct attention &attention, size_t query) {
    return static_cast<T *>(matrix) + (query * attention.heads + blockIdx.y) * attention.most_keys;
}

DEVICE_INLINE float score_scale(const struct attention &attention) {
    return rsqrtf(static_cast<float>(attention.query.columns) /
                  static_cast<float>(attention.heads));
}

/* From the scores' gradients, those of the queries and of all the relative terms. */
void relative_attention_backward(struct device *device, const struct attention &attention,
                                 const struct attention_gradients &gradients,
                                 const Matrices &matrices);
