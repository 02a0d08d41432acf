/* Attention for a sequence's one query, which is its last key, as in a step of generation. That
 * does little arithmetic on each key, so it takes all the heads together and reads memory in order.
 */
#pragma once

#include "device/cpu/kernels/attention_relative.h"

static void attention_step(const struct attention *attention, size_t sequence, float *scratch) {
    size_t heads = attention->heads, size = attention_head_size(attention);
    size_t query = attention->query_starts[sequence];
    int position = (int)attention_position(attention, query);
    struct key_span seen = pattern_span(attention->pattern, position, position, position + 1);
    size_t first = attention->key_starts[sequence] + (size_t)seen.first,
           keys = (size_t)(seen.end - seen.first), stride = round_up(keys, LANES);
    const float *queries = row_of(&attention->query, query);
    float scale = 1 / sqrtf((float)size), *out = row_of(&attention->out, query);
    for (size_t key = 0; key < keys; key++) {
        const float *row = row_of(&attention->key, first + key);
        for (size_t head = 0; head < heads; head++)
            scratch[head * stride + key] =
                scale * dot(queries + head * size, row + head * size, size) +
                attention_bias(attention, head, seen.first + (int)key - position);
    }
    for (float *scores = scratch; scores < scratch + heads * stride; scores += stride) {
        vector most = splat(-INFINITY), sum = {0};
        for (size_t i = 0; i < keys; i += LANES)
            most = maximum(most, fill_tail(load(scores + i, keys - i), keys - i, -INFINITY));
        float top = lane_maximum(most);
        for (size_t i = 0; i < keys; i += LANES) {
            vector weight = fill_tail(exponential(load(scores + i, keys - i) - top), keys - i, 0);
            store(scores + i, LANES, weight);
            sum += weight;
        }
        float total = lane_sum(sum);
        for (size_t i = 0; i < keys; i += LANES)
            store(scores + i, LANES, load(scores + i, LANES) * (1 / total));
        attention->log_sums[query * heads + (size_t)(scores - scratch) / stride] =
            top + logf(total);
    }
    memset(out, 0, heads * size * sizeof *out);
    for (size_t key = 0; key < keys; key++) {
        const float *row = row_of(&attention->value, first + key);
        for (size_t head = 0; head < heads; head++)
            add_scaled(out + head * size, row + head * size, scratch[head * stride + key], size);
    }
}
