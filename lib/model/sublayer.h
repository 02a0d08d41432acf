/* What the sublayers of a stack have in common: their description, their dropout, the memory of
 * their gradients, and the way that each one's branch joins the residual stream:
 *
 *     y = norm(x + dropout(out(branch)))
 */
#pragma once

#include "model/architecture.h"
#include "model/parts.h"

/* All that the sublayers of one layer are told. */
struct layer_spec {
    size_t number; /* in its stack */
    size_t hidden, heads, ffn;
    struct attention_pattern pattern;
    enum activation_kind activation;
    double epsilon;
};

/* Dropout's sites: the embeddings', and then three in each layer. Masks depend on the values. */
enum dropout_site { SITE_EMBEDDINGS, SITE_PROBABILITIES, SITE_ATTENTION, SITE_FEED_FORWARD };

static inline struct dropout layer_dropout(const struct pass_context *context,
                                           const struct rows *rows, size_t layer,
                                           enum dropout_site site) {
    return dropout_at(rows->keys, 3 * layer + site, context->dropout);
}

/* Memory for gradients, which all the sublayers use in turn. Each has a row for every token. */
struct backward_room {
    struct tensor tokens;        /* of the layer's input */
    struct tensor branch, mixed; /* as wide as that */
    struct tensor wide;          /* for the projections, or the feed-forward block's inside */
    struct tensor relative_keys; /* with a row for every distance instead, if there are such */
};

struct residual_norm {
    struct affine out;
    struct layer_norm norm;
};

struct residual_norm_state {
    const struct residual_norm *layer;
    struct linear out;
    struct norm norm;
};

/* `inputs` is the branch's width, and `name` that of the linear layer. */
struct residual_norm residual_norm_declare(struct scope scope, const char *name,
                                           const struct layer_spec *spec, size_t inputs);
struct residual_norm_state residual_norm_lay_out(const struct pass_context *context,
                                                 const struct residual_norm *layer,
                                                 struct tensor branch, struct tensor x,
                                                 struct dropout dropout);
void residual_norm_forward(const struct pass_context *context,
                           const struct residual_norm_state *state);

/* Leaves the gradient of `x` in `dy`, and sets `d_branch`. */
void residual_norm_backward(const struct pass_context *context,
                            const struct residual_norm_state *state,
                            const struct backward_room *room, struct tensor dy,
                            struct tensor d_branch);
