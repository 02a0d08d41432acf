/* The part of self-attention that makes Transformer-XL's terms (struct relative_terms):
 *
 *     r = sinusoid(query's position − key's)·W_kᵀ
 *
 * where W_k is the keys' own matrix, without its bias. u, v and the gates start at 0, where the
 * terms add nothing. */
#pragma once

#include "model/parts.h"

struct relative_attention {
    const struct parameter *u, *v, *gates;
};

struct relative_attention relative_attention_declare(struct scope scope, size_t hidden,
                                                     size_t heads);

/* The projection of the feed's distances, by the keys' rows of `qkv`. Its y is the terms' keys. */
struct linear relative_keys_lay_out(const struct pass_context *context,
                                    const struct parameter *qkv);

/* The terms or their gradients, in that flat array. */
struct relative_terms relative_terms_in(const float *flat, const struct relative_attention *part,
                                        struct tensor keys);

/* A row for each distance that so many positions have, in rising order. */
static inline size_t sinusoid_rows(size_t positions) {
    return 2 * positions - 1;
}

/* Writes `count` rows of that table, from `first` on. A row has sines and then cosines. */
void sinusoids_fill(float *rows, size_t first, size_t count, size_t positions, size_t hidden);
