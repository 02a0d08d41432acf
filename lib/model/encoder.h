/* The post-norm transformer encoder, for the generator and the discriminator alike:
 *
 *     x = dropout(norm(token[id] + position[i] + type[t]))      then projected, if it is of another
 * width x = norm(x + dropout(out(attention(qkv(x)))))      in each layer x = norm(x +
 * dropout(down(gelu(up(x)))))
 *
 * Only the scored rows go through the last layer, past its keys and values. A model that pools
 * takes those rows of each pooled layer instead, side by side.
 *
 * Laying out takes the memory and fills in every operation's arguments. The forward and backward
 * passes then only run them. */
#pragma once

#include "model/parts.h"

/* A linear layer whose result is dropped out, added to a residual and normalised. */
struct closing {
    struct affine linear_parameters, norm_parameters;
    struct linear linear;
    struct norm norm;
};

struct layer_state {
    bool is_selective;
    struct gather selection;  /* of the queries' rows, if selective */
    struct linear queries;    /* if selective */
    struct linear projection; /* keys and values, with the queries before them unless selective */
    struct attention attention;
    struct closing attended;
    struct expansion expansion;
    struct closing fed;
    struct gather tap; /* of the scored rows, if it is pooled */
};

struct encoder_state {
    const struct encoder *encoder;
    struct gather lookup;
    struct norm embedded;
    struct linear projection;
    struct layer_state *layers; /* the caller's room for the encoder's depth */

    struct tensor out;   /* [scored, hidden × the pooled layers] */
    struct tensor d_out; /* its gradient, for the head to write */
    struct tensor d_embedded;
    struct tensor d_tokens, d_branch, d_mixed, d_wide; /* which all the layers use in turn */
};

void encoder_lay_out(const struct pass_context *context, const struct encoder *encoder,
                     struct encoder_state *state);
void encoder_forward(const struct pass_context *context, const struct encoder_state *state);
void encoder_backward(const struct pass_context *context, const struct encoder_state *state);

/* Of the forward pass's products. The backward pass has twice as many. */
double encoder_flops(const struct pass_context *context, const struct encoder_state *state);
