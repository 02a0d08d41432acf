/* Attention for one head of one sequence, a block of queries at a time so that the scores stay in
 * cache. They are not kept: the backward pass makes them again. */
#pragma once

#include "device/cpu/kernels/product.h"

struct head {
    size_t first_query, queries, first_key, keys, size;
    size_t padded, stride; /* the keys in whole vectors, and the step between rows of that many */
    float scale;
    float *keys_across, *values_across; /* [size, stride] */
    float *scores, *score_gradients;    /* [QUERY_BLOCK, stride] */
    float *bias,
        *bias_gradient; /* by distance, from 1 − keys on; unset if the pattern uses no positions */
};

INLINE struct tensor head_part(struct tensor tensor, size_t first, size_t count, size_t number,
                               size_t size) {
    return tensor_columns(tensor_rows(tensor, first, count), number * size, size);
}

static struct head head_begin(const struct attention *attention, size_t sequence, size_t number,
                              float *scratch) {
    struct head head = {.first_query = attention->query_starts[sequence],
                        .first_key = attention->key_starts[sequence],
                        .size = attention_head_size(attention)};
    head.queries = attention->query_starts[sequence + 1] - head.first_query;
    head.keys = attention->key_starts[sequence + 1] - head.first_key;
    head.padded = round_up(head.keys, LANES);
    head.stride = round_up(head.keys, MOST_LANES) | MOST_LANES; /* odd, to use every cache set */
    head.scale = 1 / sqrtf((float)head.size);
    head.keys_across = scratch;
    head.values_across = head.keys_across + head.size * head.stride;
    head.scores = head.values_across + head.size * head.stride;
    head.score_gradients = head.scores + QUERY_BLOCK * head.stride;
    head.bias = head.score_gradients + QUERY_BLOCK * head.stride;
    head.bias_gradient = head.bias + 2 * head.stride;
    if (pattern_uses_positions(attention->pattern))
        for (size_t i = 0; i < head.keys + head.padded; i++)
            head.bias[i] = attention_bias(attention, number, (int)i + 1 - (int)head.keys);
    transpose(head.keys_across, head.stride,
              head_part(attention->key, head.first_key, head.keys, number, head.size), head.scale);
    return head;
}

/* A query's place in an array by distance, from which its keys' follow; NULL if there is none. */
INLINE float *by_key(const struct attention *attention, const struct head *head, size_t query,
                     float *by_distance) {
    if (!pattern_uses_positions(attention->pattern))
        return NULL;
    return by_distance + (head->keys - 1 - attention_position(attention, query));
}

INLINE vector biased_scores(const float *scores, const float *bias, size_t key) {
    return bias ? load(scores + key, LANES) + load(bias + key, LANES) : load(scores + key, LANES);
}

/* block[rows of a, keys] = a·across */
INLINE void against_keys(const struct head *head, float *block, struct tensor a,
                         const float *across) {
    multiply((struct product){.out = block,
                              .a = a.data,
                              .b = across,
                              .out_stride = head->stride,
                              .a_row_step = a.stride,
                              .a_depth_step = 1,
                              .b_stride = head->stride,
                              .rows = a.rows,
                              .columns = head->padded,
                              .depth = head->size});
}

/* out = block·b, where b has a row for each key */
INLINE void over_keys(const struct head *head, struct tensor out, const float *block,
                      struct tensor b) {
    multiply((struct product){.out = out.data,
                              .a = block,
                              .b = b.data,
                              .out_stride = out.stride,
                              .a_row_step = head->stride,
                              .a_depth_step = 1,
                              .b_stride = b.stride,
                              .rows = out.rows,
                              .columns = head->size,
                              .depth = head->keys});
}

/* out (+)= blockᵀ·b, where b has a row for each of the block's queries */
INLINE void over_queries(const struct head *head, struct tensor out, const float *block,
                         struct tensor b, bool accumulate) {
    multiply((struct product){.out = out.data,
                              .a = block,
                              .b = b.data,
                              .out_stride = out.stride,
                              .a_row_step = 1,
                              .a_depth_step = head->stride,
                              .b_stride = b.stride,
                              .rows = head->keys,
                              .columns = head->size,
                              .depth = b.rows,
                              .accumulate = accumulate});
}

/* Leaves a query's probabilities, dropped but not yet divided by their sum, and returns that. */
INLINE float softmax(const struct attention *attention, const struct head *head, size_t query,
                     size_t number, float *scores) {
    const struct dropout dropout = attention->dropout;
    uint32_t row_hash = dropout_row(&dropout, query, number);
    size_t keys = head->keys;
    const float *bias = by_key(attention, head, query, head->bias);
    vector most = splat(-INFINITY), sum = {0};
    for (size_t i = 0; i < keys; i += LANES) {
        vector score = fill_tail(biased_scores(scores, bias, i), keys - i, -INFINITY);
        store(scores + i, LANES, score);
        most = maximum(most, score);
    }
    float top = lane_maximum(most);
    for (size_t i = 0; i < keys; i += LANES) {
        vector weight = exponential(load(scores + i, LANES) - top);
        sum += weight;
        store(scores + i, LANES, weight * dropout_factors(dropout, row_hash, i));
    }
    float total = lane_sum(sum);
    attention->log_sums[query * attention->heads + number] = top + logf(total);
    return total;
}

static void attention_forward(const struct attention *attention, size_t sequence, size_t number,
                              float *scratch) {
    struct head head = head_begin(attention, sequence, number, scratch);
    struct tensor values =
        head_part(attention->value, head.first_key, head.keys, number, head.size);
    for (size_t done = 0; done < head.queries; done += QUERY_BLOCK) {
        size_t first = head.first_query + done, count = size_min(QUERY_BLOCK, head.queries - done);
        struct tensor out = head_part(attention->out, first, count, number, head.size);
        float inverses[QUERY_BLOCK];
        against_keys(&head, head.scores,
                     head_part(attention->query, first, count, number, head.size),
                     head.keys_across);
        for (size_t r = 0; r < count; r++)
            inverses[r] =
                1 / softmax(attention, &head, first + r, number, head.scores + r * head.stride);
        over_keys(&head, out, head.scores, values);
        for (size_t r = 0; r < count; r++)
            for (size_t i = 0; i < head.size; i += LANES)
                store(row_of(&out, r) + i, head.size - i,
                      load(row_of(&out, r) + i, head.size - i) * inverses[r]);
    }
}

/* Turns row `r` of the scores into dropped probabilities, and of their gradients g into those of
 * q·k. A score's gradient is p·(g − Σ p·g), and that sum is `expected`, the output times its own.
 */
INLINE void softmax_backward(const struct attention *attention, const struct head *head,
                             size_t query, size_t number, size_t r, float expected) {
    const struct dropout dropout = attention->dropout;
    uint32_t row_hash = dropout_row(&dropout, query, number);
    size_t keys = head->keys;
    float *scores = head->scores + r * head->stride;
    float *gradients = head->score_gradients + r * head->stride;
    const float *bias = by_key(attention, head, query, head->bias);
    float *bias_gradient = by_key(attention, head, query, head->bias_gradient);
    float log_sum = attention->log_sums[query * attention->heads + number], scale = head->scale;
    for (size_t i = 0; i < keys; i += LANES) {
        vector score = biased_scores(scores, bias, i);
        vector probability = fill_tail(exponential(score - log_sum), keys - i, 0);
        vector kept = dropout_factors(dropout, row_hash, i);
        vector gradient = probability * (load(gradients + i, LANES) * kept - expected);
        if (bias_gradient)
            add_to(bias_gradient + i, LANES, gradient);
        store(scores + i, LANES, probability * kept);
        store(gradients + i, LANES, gradient * scale);
    }
}

static void attention_backward(const struct attention *attention,
                               const struct attention_gradients *gradients, size_t sequence,
                               size_t number, float *scratch, float *bias_sums) {
    struct head head = head_begin(attention, sequence, number, scratch);
    size_t size = head.size;
    struct tensor keys = head_part(attention->key, head.first_key, head.keys, number, size);
    struct tensor d_keys = head_part(gradients->key, head.first_key, head.keys, number, size);
    struct tensor d_values = head_part(gradients->value, head.first_key, head.keys, number, size);
    transpose(head.values_across, head.stride,
              head_part(attention->value, head.first_key, head.keys, number, size), 1);
    memset(head.bias_gradient, 0, 2 * head.stride * sizeof(float));
    for (size_t done = 0; done < head.queries; done += QUERY_BLOCK) {
        size_t first = head.first_query + done, count = size_min(QUERY_BLOCK, head.queries - done);
        struct tensor queries = head_part(attention->query, first, count, number, size);
        struct tensor out = head_part(attention->out, first, count, number, size);
        struct tensor d_out = head_part(gradients->out, first, count, number, size);
        against_keys(&head, head.scores, queries, head.keys_across);
        against_keys(&head, head.score_gradients, d_out, head.values_across);
        for (size_t r = 0; r < count; r++)
            softmax_backward(attention, &head, first + r, number, r,
                             dot(row_of(&out, r), row_of(&d_out, r), size));
        over_keys(&head, head_part(gradients->query, first, count, number, size),
                  head.score_gradients, keys);
        over_queries(&head, d_keys, head.score_gradients, queries, done > 0);
        over_queries(&head, d_values, head.scores, d_out, done > 0);
    }
    for (size_t i = 0; pattern_has_bias(attention->pattern) && i + 1 < 2 * head.keys; i++) {
        size_t row = pattern_bias_row(attention->pattern, (int)i + 1 - (int)head.keys);
        bias_sums[row * attention->heads + number] += head.bias_gradient[i];
    }
}
