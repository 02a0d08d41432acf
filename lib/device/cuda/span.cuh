/* What both kinds of attention know of the sequence and the head that a block works on. Their grids
 * have `pieces` blocks of x for each sequence, and a y for each head. */
#pragma once

#include "device/cuda/eight.cuh"

struct Span {
    unsigned sequence, piece, head;
    unsigned first_query, queries, first_key, keys;

    DEVICE_INLINE explicit Span(const struct attention &attention) : head(blockIdx.y) {
        unsigned pieces = gridDim.x / static_cast<unsigned>(attention.sequences);
        sequence = blockIdx.x / pieces;
        piece = blockIdx.x % pieces;
        first_query = attention.query_starts[sequence];
        queries = attention.query_starts[sequence + 1] - first_query;
        first_key = attention.key_starts[sequence];
        keys = attention.key_starts[sequence + 1] - first_key;
    }
};

inline dim3 span_grid(const struct attention &attention, size_t pieces) {
    return {static_cast<unsigned>(attention.sequences * pieces),
            static_cast<unsigned>(attention.heads)};
}

DEVICE_INLINE float bias_at(const struct attention &attention, int distance) {
    if (!attention.bias)
        return 0;
    return attention.bias[static_cast<size_t>(bucket_of(distance)) * attention.heads + blockIdx.y];
}

/* Where the block's head starts in a row. */
template <typename T>
DEVICE_INLINE T *head_of(const struct tensor &tensor, size_t row, size_t size) {
    return row_of<T>(tensor, row) + blockIdx.y * size;
}
