/* The generator's and the discriminator's heads. A head ends in its loss, so it runs forward and,
 * given a `scale` for that loss other than 0, straight back again, into the encoder's `d_out`. */
#pragma once

#include "model/encoder.h"

/* logits = norm(gelu(dense(x)))·tokenᵀ + bias, made a few rows at a time. */
struct vocabulary_head {
    struct expansion dense;
    struct norm norm;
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
    struct tensor x, d_out;
    float *logits; /* [scored] */
};

struct detection_head detection_head_lay_out(const struct pass_context *context,
                                             const struct encoder_state *encoder,
                                             enum course course);
void detection_head_run(const struct pass_context *context, const struct detection_head *head,
                        float scale);

/* The binary cross-entropy of one logit. */
double detection_loss(float logit, bool is_original);
