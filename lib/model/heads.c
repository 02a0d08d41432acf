#include "model/heads.h"

#include <math.h>

struct vocabulary_head vocabulary_head_lay_out(const struct pass_context *context,
                                               const struct encoder_state *encoder) {
    const struct model *model = context->model;
    size_t rows = encoder->out.rows;
    struct vocabulary_head head = {.token = encoder->encoder->embeddings.token,
                                   .d_out = encoder->d_out};
    head.dense = expansion_lay_out(context, model->head_dense, encoder->out);
    head.norm = norm_lay_out(context, model->head_norm, head.dense.activation.y);
    head.logits = tensor_new(context, size_min(rows, model->device->logit_rows), head.token->rows);
    head.d_normed = tensor_new(context, rows, head.token->columns);
    head.losses = arena_take(context->arena, rows, sizeof *head.losses);
    head.samples = arena_take(context->arena, rows, sizeof *head.samples);
    return head;
}

void vocabulary_head_run(const struct pass_context *context, const struct vocabulary_head *head,
                         bool scores, bool samples, float scale) {
    const struct model *model = context->model;
    struct device *device = model->device;
    expansion_forward(context, &head->dense);
    device->run->norm_forward(device, &head->norm);

    size_t rows = head->norm.y.rows, chunk = divide_up(rows, divide_up(rows, head->logits.rows));
    for (size_t first = 0; first < rows; first += chunk) {
        size_t count = size_min(chunk, rows - first);
        struct linear output = {tensor_rows(head->norm.y, first, count),
                                tensor_rows(head->logits, 0, count), head->token, model->head_bias};
        struct cross_entropy loss = {.logits = output.y,
                                     .classes = model->architecture.vocab_size,
                                     .targets = scores ? context->feed->targets + first : NULL,
                                     .losses = head->losses + first,
                                     .scale = scale,
                                     .draws = samples ? context->feed->draws + first : NULL,
                                     .allowed = model->words,
                                     .samples = head->samples + first};
        linear_forward(context, &output);
        device->run->cross_entropy(device, &loss);
        if (scale != 0)
            linear_backward(context, &output, output.y, tensor_rows(head->d_normed, first, count),
                            false);
    }
    if (scale != 0) {
        norm_backward(context, &head->norm, model->head_norm, NULL, head->d_normed, head->d_normed);
        expansion_backward(context, &head->dense, head->d_normed, head->d_out, false);
    }
}

double vocabulary_head_flops(const struct vocabulary_head *head) {
    return linear_flops(&head->dense.linear) +
           linear_flops(&(struct linear){head->norm.y, head->logits});
}

struct detection_head detection_head_lay_out(const struct pass_context *context,
                                             const struct encoder_state *encoder,
                                             enum course course) {
    const struct model *model = context->model;
    struct detection_head head = {model->detectors[course], .x = encoder->out, .dx = encoder->d_out,
                                  .d_out = encoder->d_out};
    head.logits = arena_take(context->arena, head.x.rows, sizeof(float));
    if (model->detector_dense.weight) {
        head.dense = expansion_lay_out(context, model->detector_dense, head.x);
        head.x = head.dense.activation.y;
        head.dx = tensor_new(context, head.x.rows, head.x.columns);
    }
    return head;
}

void detection_head_run(const struct pass_context *context, const struct detection_head *head,
                        float scale) {
    struct device *device = context->model->device;
    struct detection detection = {
        .x = head->x,
        .weight = parameter_in(context->model->weights, head->parameters.weight),
        .bias = parameter_in(context->model->weights, head->parameters.bias),
        .logits = head->logits,
        .targets = context->feed->targets,
        .scale = scale,
        .x_gradient = head->dx,
        .weight_gradient = parameter_in(context->gradients, head->parameters.weight),
        .bias_gradient = parameter_in(context->gradients, head->parameters.bias),
    };
    if (head->dense.linear.weight)
        expansion_forward(context, &head->dense);
    device->run->detection(device, &detection);
    if (head->dense.linear.weight && scale != 0)
        expansion_backward(context, &head->dense, head->dx, head->d_out, false);
}

double detection_loss(float logit, bool is_original) {
    float wrongness = is_original ? -logit : logit;
    return (double)fmaxf(wrongness, 0) + log1pf(expf(-fabsf(wrongness)));
}

/* Past those of any encoder's layers. */
enum { SITE_BEFORE_HEAD = 4 * MAX_LAYERS, SITE_INSIDE_HEAD };

static const enum activation_kind sequence_activations[FAMILY_COUNT] = {
    [FAMILY_MPNET] = ACTIVATION_TANH,
    [FAMILY_BERT] = ACTIVATION_TANH,
    [FAMILY_DISTILBERT] = ACTIVATION_RELU,
    [FAMILY_ELECTRA] = ACTIVATION_GELU};

struct task_head task_head_lay_out(const struct pass_context *context,
                                   const struct encoder_state *encoder) {
    const struct model *model = context->model;
    const struct architecture *sizes = &model->architecture;
    enum task_head_kind kind = sizes->task_head;
    const uint32_t *keys =
        kind == HEAD_SEQUENCE ? context->feed->first_keys : context->feed->scored.keys;
    struct tensor x = encoder->out;
    struct task_head head = {.results = x, .d_out = encoder->d_out};
    if (kind == HEAD_NONE)
        return head;
    if (sizes->pool > POOL_CONCAT) {
        head.pool = (struct pool){x, tensor_new(context, context->feed->sequences, sizes->hidden),
                                  context->feed->scored.starts, sizes->pool == POOL_MAX};
        x = head.pool.y;
        head.d_out = tensor_new(context, x.rows, x.columns);
    }
    /* BERT's and DistilBERT's heads have dropout only after their dense layer. */
    bool is_berts = kind == HEAD_SEQUENCE && !sizes->pool &&
                    (sizes->family == FAMILY_BERT || sizes->family == FAMILY_DISTILBERT);
    if ((kind == HEAD_SEQUENCE || kind == HEAD_TOKEN) && !is_berts && !context->is_forward_only) {
        head.dropped =
            (struct activation){x, tensor_new(context, x.rows, x.columns), NULL, ACTIVATION_NONE,
                                dropout_at(keys, SITE_BEFORE_HEAD, context->dropout)};
        x = head.dropped.y;
    }
    if (model->task_dense.weight) {
        head.dense = expansion_lay_out(context, model->task_dense, x);
        x = head.dense.activation.y;
        head.d_inner = tensor_new(context, x.rows, x.columns);
    }
    if (kind == HEAD_SEQUENCE) {
        head.dense.activation.kind = sequence_activations[sizes->family];
        head.dense.activation.dropout = dropout_at(keys, SITE_INSIDE_HEAD, context->dropout);
    }
    if (kind == HEAD_WORD) {
        head.norm = norm_lay_out(context, model->task_norm, x);
        x = head.norm.y;
    }
    head.results = tensor_take(context->arena, x.rows, model->task_out.weight->rows, ELEMENT_F32);
    head.d_results = tensor_new(context, x.rows, head.results.columns);
    head.out = (struct linear){x, head.results, model->task_out.weight, model->task_out.bias};
    return head;
}

void task_head_forward(const struct pass_context *context, const struct task_head *head) {
    struct device *device = context->model->device;
    if (head->pool.x.columns)
        device->run->pool_forward(device, &head->pool);
    if (head->dropped.x.columns)
        device->run->activation_forward(device, &head->dropped);
    if (head->d_inner.columns)
        expansion_forward(context, &head->dense);
    if (head->norm.x.columns)
        device->run->norm_forward(device, &head->norm);
    if (head->out.weight)
        linear_forward(context, &head->out);
}

void task_head_backward(const struct pass_context *context, const struct task_head *head) {
    struct device *device = context->model->device;
    device->run->convert(device, head->d_results.data, head->results.data,
                         head->results.rows * head->results.columns);
    linear_backward(context, &head->out, head->d_results,
                    head->d_inner.columns ? head->d_inner : head->d_out, false);
    if (head->norm.x.columns)
        norm_backward(context, &head->norm, context->model->task_norm, NULL, head->d_inner,
                      head->d_inner);
    if (head->d_inner.columns)
        expansion_backward(context, &head->dense, head->d_inner, head->d_out, false);
    if (head->dropped.x.columns)
        device->run->activation_backward(device, &head->dropped,
                                         &(struct activation_gradients){head->d_out});
    if (head->pool.x.columns) {
        /* Dropout wrote its slopes over the maxima, which this has to find again. */
        device->run->pool_forward(device, &head->pool);
        device->run->pool_backward(device, &head->pool, &head->d_out);
    }
}
