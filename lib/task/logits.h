/* Softmax and cross-entropy on the host, in double precision. */
#pragma once

#include <stddef.h>

/* The first of the greatest. */
size_t argmax(const float *logits, size_t count);

/* The probability of class `number`. */
double softmax_at(const float *logits, size_t count, size_t number);

/* Returns the loss. The logits, which are `step` apart, become `scale` times their gradients. */
double cross_entropy(float *logits, size_t count, size_t step, size_t target, double scale);
