#include "model/feed_forward.h"

struct feed_forward feed_forward_declare(struct scope scope, const struct layer_spec *spec) {
    struct feed_forward sublayer = {*spec,
                                    linear_declare(scope_in(scope, "up"), spec->ffn, spec->hidden)};
    sublayer.down = residual_norm_declare(scope, "down", spec, spec->ffn);
    return sublayer;
}

struct tensor feed_forward_lay_out(const struct pass_context *context,
                                   const struct feed_forward *sublayer, const struct rows *rows,
                                   struct tensor x, struct feed_forward_state *state) {
    struct dropout dropout = layer_dropout(context, rows, sublayer->spec.number, SITE_FEED_FORWARD);
    state->up = dense_lay_out(context, sublayer->up, sublayer->spec.activation, x);
    state->down =
        residual_norm_lay_out(context, &sublayer->down, state->up.activation.y, x, dropout);
    return state->down.norm.y;
}

void feed_forward_forward(const struct pass_context *context,
                          const struct feed_forward_state *state) {
    dense_forward(context, &state->up);
    residual_norm_forward(context, &state->down);
}

void feed_forward_backward(const struct pass_context *context,
                           const struct feed_forward_state *state, const struct backward_room *room,
                           struct tensor dy) {
    struct tensor d_inner = tensor_reuse(room->wide, dy.rows, state->up.activation.y.columns);
    residual_norm_backward(context, &state->down, room, dy, d_inner);
    dense_backward(context, &state->up, d_inner, dy, true);
}

double feed_forward_flops(const struct feed_forward_state *state) {
    return linear_flops(&state->up.linear) + linear_flops(&state->down.out);
}
