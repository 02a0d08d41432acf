/* The parts that the encoder and the heads are built from. */
#pragma once

#include "model/feed.h"
#include "model/model.h"

/* What one pass works with. Passes share nothing else, so several can run at once. */
struct pass_context {
    const struct model *model;
    const struct feed *feed; /* in device memory */
    struct arena *arena;     /* for activations */
    float *gradients;        /* added to; only the backward pass needs them */
    double dropout;
    bool is_forward_only; /* so that activations need not be kept */
};

/* An activation in the working type. */
struct tensor tensor_new(const struct pass_context *context, size_t rows, size_t columns);

/* y = x·weightᵀ + bias, for the weight's rows from `first` on, as many as y has columns. A linear
 * layer with no `bias` leaves that to the operation that follows, which adds it for free. */
struct linear {
    struct tensor x, y;
    const struct parameter *weight, *bias;
    size_t first;
};

void linear_forward(const struct pass_context *context, const struct linear *linear);

/* Sets `dx`, or adds to it. */
void linear_backward(const struct pass_context *context, const struct linear *linear,
                     struct tensor dy, struct tensor dx, bool accumulate);

double linear_flops(const struct linear *linear);

/* A linear layer and then an activation, which is GELU unless that is changed. */
struct expansion {
    struct affine parameters;
    struct linear linear;
    struct activation activation;
};

struct expansion expansion_lay_out(const struct pass_context *context, struct affine parameters,
                                   struct tensor x);
void expansion_forward(const struct pass_context *context, const struct expansion *expansion);

/* Uses up `dy`, and sets `dx` or adds to it. */
void expansion_backward(const struct pass_context *context, const struct expansion *expansion,
                        struct tensor dy, struct tensor dx, bool accumulate);

/* A norm of `x`, with no bias, residual or dropout yet. */
struct norm norm_lay_out(const struct pass_context *context, struct affine parameters,
                         struct tensor x);

/* As struct norm_gradients says. `x_bias` may be NULL. */
void norm_backward(const struct pass_context *context, const struct norm *norm,
                   struct affine parameters, const struct parameter *x_bias, struct tensor dy,
                   struct tensor dx);
