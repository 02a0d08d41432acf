#include "model/encoder.h"

/* Dropout's sites: the embeddings', and then three in each layer. */
enum site { SITE_EMBEDDINGS, SITE_PROBABILITIES, SITE_ATTENDED, SITE_FED };

static struct dropout dropout_in(const struct pass_context *context, const struct rows *rows,
                                 size_t layer, enum site site) {
    return dropout_at(rows->keys, 3 * layer + site, context->dropout);
}

/* A tensor of another shape in the same memory. */
static struct tensor reuse(struct tensor room, size_t rows, size_t columns) {
    assert(rows * columns <= room.rows * room.columns);
    return (struct tensor){room.data, rows, columns, columns, room.type};
}

static struct closing closing_lay_out(const struct pass_context *context, struct affine linear,
                                      struct affine norm, struct tensor x, struct tensor residual,
                                      struct dropout dropout) {
    struct tensor branch = tensor_new(context, residual.rows, residual.columns);
    struct closing closing = {
        linear, norm, {x, branch, linear.weight}, norm_lay_out(context, norm, branch)};
    closing.norm.x_bias = parameter_in(context->model->weights, linear.bias);
    closing.norm.before = dropout;
    closing.norm.residual = residual;
    return closing;
}

static void closing_forward(const struct pass_context *context, const struct closing *closing) {
    struct device *device = context->model->device;
    linear_forward(context, &closing->linear);
    device->run->norm_forward(device, &closing->norm);
}

/* Leaves the residual's gradient in `dy`, and sets `dx`. */
static void closing_backward(const struct pass_context *context, const struct closing *closing,
                             struct tensor dy, struct tensor room, struct tensor dx) {
    struct tensor d_branch = closing->norm.before.threshold ? reuse(room, dy.rows, dy.columns) : dy;
    norm_backward(context, &closing->norm, closing->norm_parameters,
                  closing->linear_parameters.bias, dy, d_branch);
    linear_backward(context, &closing->linear, d_branch, dx, false);
}

/* Lays out the projections of `x`, and returns the rows of it that go on through the layer. */
static struct tensor projections_lay_out(const struct pass_context *context, struct affine qkv,
                                         struct tensor x, struct layer_state *state) {
    size_t hidden = x.columns, first = state->is_selective ? hidden : 0;
    struct tensor projected = tensor_new(context, x.rows, 3 * hidden - first);
    state->projection = (struct linear){x, projected, qkv.weight, qkv.bias, first};
    state->attention.key = tensor_columns(projected, hidden - first, hidden);
    state->attention.value = tensor_columns(projected, 2 * hidden - first, hidden);
    if (!state->is_selective) {
        state->attention.query = tensor_columns(projected, 0, hidden);
        return x;
    }
    struct tensor selected = tensor_new(context, context->feed->scored.count, hidden);
    state->selection = (struct gather){selected, {{x, context->feed->scored_rows}}};
    state->attention.query = tensor_new(context, selected.rows, hidden);
    state->queries = (struct linear){selected, state->attention.query, qkv.weight, qkv.bias};
    return selected;
}

static struct tensor layer_lay_out(const struct pass_context *context,
                                   const struct encoder *encoder, size_t number, struct tensor x,
                                   struct layer_state *state) {
    const struct feed *feed = context->feed;
    const struct layer *layer = &encoder->layers[number];
    size_t heads = encoder->widths.heads;
    state->is_selective = number + 1 == encoder->depth && !context->model->architecture.pool &&
                          feed->scored.count < feed->tokens.count;
    const struct rows *rows = state->is_selective ? &feed->scored : &feed->tokens;
    state->attention = (struct attention){
        .pattern = {.bias = encoder->relative_bias ? BIAS_BY_DISTANCE : BIAS_NONE},
        .sequences = feed->sequences,
        .heads = heads,
        .most_keys = feed->tokens.most,
        .most_queries = rows->most,
        .key_starts = feed->tokens.starts,
        .query_starts = rows->starts,
        .query_positions = rows->positions,
        .out = tensor_new(context, rows->count, x.columns),
        .bias_table = parameter_in(context->model->weights, encoder->relative_bias),
        .dropout = dropout_in(context, rows, number, SITE_PROBABILITIES),
    };
    state->attention.log_sums = arena_take(context->arena, rows->count * heads, sizeof(float));
    x = projections_lay_out(context, layer->qkv, x, state);
    state->attended =
        closing_lay_out(context, layer->out, layer->attention_norm, state->attention.out, x,
                        dropout_in(context, rows, number, SITE_ATTENDED));
    x = state->attended.norm.y;
    state->expansion = expansion_lay_out(context, layer->up, x);
    state->fed =
        closing_lay_out(context, layer->down, layer->ffn_norm, state->expansion.activation.y, x,
                        dropout_in(context, rows, number, SITE_FED));
    return state->fed.norm.y;
}

static void layer_forward(const struct pass_context *context, const struct layer_state *state) {
    struct device *device = context->model->device;
    linear_forward(context, &state->projection);
    if (state->is_selective) {
        device->run->gather(device, &state->selection);
        linear_forward(context, &state->queries);
    }
    device->run->attention_forward(device, &state->attention);
    closing_forward(context, &state->attended);
    expansion_forward(context, &state->expansion);
    closing_forward(context, &state->fed);
    if (state->tap.out.columns)
        device->run->gather(device, &state->tap);
}

/* Takes the gradient of the layer's output, and leaves that of its input in `d_tokens`. */
static void layer_backward(const struct pass_context *context, const struct encoder_state *shared,
                           const struct layer_state *state, struct tensor dy) {
    struct device *device = context->model->device;
    size_t hidden = dy.columns;
    struct tensor d_inner = reuse(shared->d_wide, dy.rows, state->expansion.activation.y.columns);
    closing_backward(context, &state->fed, dy, shared->d_branch, d_inner);
    expansion_backward(context, &state->expansion, d_inner, dy, true);
    struct tensor d_mixed = reuse(shared->d_mixed, dy.rows, hidden);
    closing_backward(context, &state->attended, dy, shared->d_branch, d_mixed);

    struct tensor d_projected =
        reuse(shared->d_wide, shared->d_tokens.rows, state->projection.y.columns);
    struct attention_gradients gradients = {
        .out = d_mixed,
        .query = state->is_selective ? reuse(shared->d_branch, dy.rows, hidden)
                                     : tensor_columns(d_projected, 0, hidden),
        .key = tensor_columns(d_projected, d_projected.columns - 2 * hidden, hidden),
        .value = tensor_columns(d_projected, d_projected.columns - hidden, hidden),
        .bias_table = parameter_in(context->gradients, shared->encoder->relative_bias),
    };
    device->run->attention_backward(device, &state->attention, &gradients);
    linear_backward(context, &state->projection, d_projected, shared->d_tokens,
                    !state->is_selective);
    if (state->is_selective) {
        linear_backward(context, &state->queries, gradients.query, dy, true);
        device->run->scatter(device,
                             &(struct scatter){shared->d_tokens, dy, context->feed->by_scored_row});
    }
}

/* Returns the first layer's input. */
static struct tensor embeddings_lay_out(const struct pass_context *context,
                                        struct encoder_state *state) {
    const struct encoder *encoder = state->encoder;
    const struct embeddings *tables = &encoder->embeddings;
    const struct feed *feed = context->feed;
    const float *weights = context->model->weights;
    state->lookup =
        (struct gather){tensor_new(context, feed->tokens.count, tables->token->columns),
                        {{parameter_matrix(weights, tables->token), feed->ids},
                         {parameter_matrix(weights, tables->position), feed->tokens.positions}}};
    if (tables->type && tables->type->rows > 1)
        state->lookup.lookups[2] =
            (struct lookup){parameter_matrix(weights, tables->type), feed->types};
    state->embedded = norm_lay_out(context, tables->norm, state->lookup.out);
    state->embedded.after = dropout_in(context, &feed->tokens, 0, SITE_EMBEDDINGS);
    if (tables->type && tables->type->rows == 1)
        state->embedded.x_bias = parameter_in(weights, tables->type);
    if (!encoder->projection.weight)
        return state->embedded.y;
    state->projection = (struct linear){
        state->embedded.y, tensor_new(context, feed->tokens.count, encoder->widths.hidden),
        encoder->projection.weight, encoder->projection.bias};
    state->d_embedded = tensor_new(context, feed->tokens.count, tables->token->columns);
    return state->projection.y;
}

static void embeddings_backward(const struct pass_context *context,
                                const struct encoder_state *state) {
    struct device *device = context->model->device;
    const struct embeddings *tables = &state->encoder->embeddings;
    struct tensor dy = state->d_tokens;
    if (state->encoder->projection.weight) {
        linear_backward(context, &state->projection, dy, state->d_embedded, false);
        dy = state->d_embedded;
    }
    if (tables->token->pace == 0)
        return;
    norm_backward(context, &state->embedded, tables->norm,
                  state->embedded.x_bias ? tables->type : NULL, dy, dy);
    const struct parameter *const looked_up[] = {tables->token, tables->position, tables->type};
    const struct groups groups[] = {context->feed->by_id, context->feed->by_position,
                                    context->feed->by_type};
    for (size_t i = 0; i < COUNT_OF(groups) && state->lookup.lookups[i].table.columns; i++)
        device->run->scatter(
            device,
            &(struct scatter){parameter_matrix(context->gradients, looked_up[i]), dy, groups[i]});
}

/* Each layer takes the memory of the one before, and writes its output over its input. */
static void layers_lay_out_in_one_place(const struct pass_context *context,
                                        struct encoder_state *state) {
    size_t start = context->arena->used, end = start;
    for (size_t i = 0; i < state->encoder->depth; i++) {
        context->arena->used = start;
        struct tensor out =
            layer_lay_out(context, state->encoder, i, state->out, &state->layers[i]);
        state->out = state->layers[i].fed.norm.y = reuse(state->out, out.rows, out.columns);
        end = size_max(end, context->arena->used);
    }
    context->arena->used = end;
    state->d_out = (struct tensor){0};
}

static void layers_lay_out_for_learning(const struct pass_context *context,
                                        struct encoder_state *state) {
    const struct encoder *encoder = state->encoder;
    size_t tokens = context->feed->tokens.count, hidden = encoder->widths.hidden;
    for (size_t i = 0; i < encoder->depth; i++)
        state->out = layer_lay_out(context, encoder, i, state->out, &state->layers[i]);
    state->d_tokens = tensor_new(context, tokens, hidden);
    state->d_out =
        state->out.rows < tokens ? tensor_new(context, state->out.rows, hidden) : state->d_tokens;
    state->d_branch = tensor_new(context, tokens, hidden);
    state->d_mixed = tensor_new(context, tokens, hidden);
    state->d_wide = tensor_new(context, tokens, size_max(3 * hidden, encoder->widths.ffn));
}

/* Pooling leaves its gradient where its input was, and concatenating needs room for it. */
static void taps_lay_out(const struct pass_context *context, struct encoder_state *state) {
    const struct architecture *sizes = &context->model->architecture;
    if (sizes->pool)
        state->d_out = state->out = tensor_new(context, context->feed->scored.count,
                                               architecture_pooled_layers(sizes) * sizes->hidden);
    if (sizes->pool == POOL_CONCAT)
        state->d_out = tensor_new(context, state->out.rows, state->out.columns);
    for (size_t i = 0, column = 0; i < state->encoder->depth; i++) {
        struct layer_state *layer = &state->layers[i];
        size_t width = sizes->is_pooled[i] ? sizes->hidden : 0;
        layer->tap = (struct gather){tensor_columns(state->out, column, width),
                                     {{layer->fed.norm.y, context->feed->scored_rows}}};
        column += width;
    }
}

void encoder_lay_out(const struct pass_context *context, const struct encoder *encoder,
                     struct encoder_state *state) {
    state->encoder = encoder;
    state->out = embeddings_lay_out(context, state);
    (context->is_forward_only ? layers_lay_out_in_one_place : layers_lay_out_for_learning)(context,
                                                                                           state);
    taps_lay_out(context, state);
}

void encoder_forward(const struct pass_context *context, const struct encoder_state *state) {
    struct device *device = context->model->device;
    device->run->gather(device, &state->lookup);
    device->run->norm_forward(device, &state->embedded);
    if (state->encoder->projection.weight)
        linear_forward(context, &state->projection);
    for (size_t i = 0; i < state->encoder->depth; i++)
        layer_forward(context, &state->layers[i]);
}

/* It stops at a frozen layer, since all below that is frozen too. */
void encoder_backward(const struct pass_context *context, const struct encoder_state *state) {
    struct device *device = context->model->device;
    bool pools = context->model->architecture.pool;
    struct tensor dy = pools ? state->d_tokens : state->d_out;
    if (pools)
        device->run->clear(device, dy.data, dy.rows * dy.columns * element_size(dy.type));
    for (size_t i = state->encoder->depth, column = state->out.columns; i-- > 0;
         dy = state->d_tokens) {
        size_t tapped = state->layers[i].tap.out.columns;
        if (state->encoder->layers[i].qkv.weight->pace == 0)
            return;
        if (tapped)
            device->run->scatter(
                device,
                &(struct scatter){dy, tensor_columns(state->d_out, column -= tapped, tapped),
                                  context->feed->by_scored_row});
        layer_backward(context, state, &state->layers[i], dy);
    }
    embeddings_backward(context, state);
}

/* Attention is counted at the mean length, which is exact when the lengths are equal. */
double encoder_flops(const struct pass_context *context, const struct encoder_state *state) {
    double length = share_of(context->feed->tokens.count, context->feed->sequences), flops = 0;
    for (size_t i = 0; i < state->encoder->depth; i++) {
        const struct layer_state *layer = &state->layers[i];
        const struct tensor *mixed = &layer->attention.out;
        flops += linear_flops(&layer->projection) + linear_flops(&layer->attended.linear) +
                 linear_flops(&layer->expansion.linear) + linear_flops(&layer->fed.linear) +
                 (layer->is_selective ? linear_flops(&layer->queries) : 0) +
                 4 * (double)(mixed->rows * mixed->columns) * length;
    }
    return flops;
}
