/* Dropout, the same on every back end. A mask is never stored: whether an element is kept is a hash
 * of where it is, which the backward pass works out again. The host gives each row a key, from the
 * seed, step, sequence, pass and position; the site and the column are hashed in here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define ON_ANY_DEVICE static inline __host__ __device__
#else
#define ON_ANY_DEVICE static inline
#endif

/* Zeroed, it drops nothing. */
struct dropout {
    const uint32_t *row_keys;
    uint32_t site;      /* tells the layers and their parts apart */
    uint32_t threshold; /* an element is dropped if its hash is below this */
    float scale;        /* of those that are kept */
};

static inline struct dropout dropout_at(const uint32_t *row_keys, size_t site, double rate) {
    struct dropout dropout = {row_keys, (uint32_t)site, (uint32_t)(rate * 4294967296.0),
                              (float)(1 / (1 - rate))};
    return dropout;
}

/* Hashes `x` in place: a uint32_t, or a vector of them. The constants are those of Chris Wellons's
 * lowbias32. Its last shift is left out, as it does not reach the high bits that decide. */
#define DROPOUT_MIX(x) ((x) ^= (x) >> 16, (x) *= 0x7feb352dU, (x) ^= (x) >> 15, (x) *= 0x846ca68bU)
#define DROPOUT_COLUMN_STEP 0x9e3779b9U

/* What a row's elements hash from. In attention a row is a query, with a mask for each `head`. */
ON_ANY_DEVICE uint32_t dropout_row(const struct dropout *dropout, size_t row, size_t head) {
    if (!dropout->threshold)
        return 0;
    uint32_t x = dropout->row_keys[row] + (dropout->site << 12 | (uint32_t)head) * 0x2c1b3c6dU;
    DROPOUT_MIX(x);
    return x ^ (x >> 16);
}

ON_ANY_DEVICE bool dropout_keeps(const struct dropout *dropout, uint32_t row_hash,
                                 uint32_t column) {
    uint32_t x = row_hash + column * DROPOUT_COLUMN_STEP;
    DROPOUT_MIX(x);
    return x >= dropout->threshold;
}

/* What to multiply the element by: the scale, or 0. */
ON_ANY_DEVICE float dropout_factor(const struct dropout *dropout, uint32_t row_hash,
                                   size_t column) {
    if (!dropout->threshold)
        return 1;
    return dropout_keeps(dropout, row_hash, (uint32_t)column) ? dropout->scale : 0;
}
