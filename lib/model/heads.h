/* The heads. Those of pre-training end in their losses, so they run forward and, given a `scale`
 * for the loss other than 0, straight back again, into the encoder's `d_out`. */
#pragma once

#include "model/encoder.h"

/* logits = norm(gelu(dense(x)))·tokenᵀ + bias, made a few rows at a time. */
struct vocabulary_head {
    struct expansion dense;
    struct norm norm;
    const struct parameter *token;
    struct tensor logits, d_normed, d_out;
    float *losses;     /* [scored] */
    uint32_t *samples; /* [scored] */
};

struct vocabulary_head vocabulary_head_lay_out(const struct pass_context *context,
                                               const struct encoder_state *encoder);
void vocabulary_head_run(const struct pass_context *context, const struct vocabulary_head *head,
                         bool scores, bool samples, float scale);
double vocabulary_head_flops(const struct vocabulary_head *head);

/* One logit a row, which is positive for "original". */
struct detection_head {
    struct affine parameters;
    struct expansion dense; /* only ELECTRA has it */
    struct tensor x, dx, d_out;
    float *logits; /* [scored] */
};

struct detection_head detection_head_lay_out(const struct pass_context *context,
                                             const struct encoder_state *encoder,
                                             enum course course);
void detection_head_run(const struct pass_context *context, const struct detection_head *head,
                        float scale);

/* The binary cross-entropy of one logit. */
double detection_loss(float logit, bool is_original);

/* A fine-tuned model's. Each stage is there only if its kind of head has it:
 *
 *     sequence   pool, dropout, dense and a curve, dropout, linear
 *     token      dropout, linear
 *     span       linear
 *     word       dense and GELU, norm, linear
 *     detector   in ELECTRA dense and GELU, linear
 *
 * A model with none gives the encoder's own states. */
struct task_head {
    struct pool pool;
    struct activation dropped;
    struct expansion dense;
    struct norm norm;
    struct linear out;
    struct tensor
        results; /* float32 logits, padded; the backward pass takes their gradients here */
    struct tensor d_results, d_inner, d_out;
};

struct task_head task_head_lay_out(const struct pass_context *context,
                                   const struct encoder_state *encoder);
void task_head_forward(const struct pass_context *context, const struct task_head *head);
void task_head_backward(const struct pass_context *context, const struct task_head *head);
