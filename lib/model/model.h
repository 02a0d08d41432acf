/* The generator's and the discriminator's parameters. Each is declared once, in model.c; starting,
 * saving, loading and optimising all walk that list.
 *
 * The weights lie in one flat array, and a parameter is an offset. Gradients and Adam's moments are
 * arrays of the same layout. */
#pragma once

#include "course/pass.h"
#include "device/device.h"
#include "model/architecture.h"

/* Parameters start on multiples of this, and the vocabulary is padded to one. Padding stays zero.
 */
enum { PARAMETER_ALIGNMENT = 64 };
enum { TASK_ALIGNMENT = 8 }; /* a task's outputs are padded to this */

#define TASK_SCOPE "discriminator.task"

/* What a parameter is for decides how it starts and whether it decays. */
enum role { ROLE_MATRIX, ROLE_BIAS, ROLE_GAIN, ROLE_RELATIVE_BIAS, ROLE_VOCABULARY_BIAS };

struct parameter {
    struct stored_tensor stored; /* its name and unpadded shape */
    enum role role;
    size_t rows, columns; /* padded; a vector is one row */
    size_t offset;
    size_t depth; /* 0 below the layers, n + 1 in layer n, and above those in a head */

    /* Its share of the learning rate, and the steps that it sat out. At a pace of 0 it is frozen.
     */
    double pace;
    size_t idle_steps;
};

/* Of a linear layer, whose weight is [out, in], or of a norm. */
struct affine {
    const struct parameter *weight, *bias;
};

struct layer {
    struct affine qkv, out, attention_norm, up, down, ffn_norm;
};

struct embeddings {
    const struct parameter *token, *position, *type; /* `type` may be NULL */
    struct affine norm;
};

struct encoder {
    struct widths widths;
    struct embeddings embeddings;          /* the two encoders usually share theirs */
    struct affine projection;              /* of embeddings of another width, or NULL */
    const struct parameter *relative_bias; /* or NULL */
    struct layer *layers;
    size_t depth;
};

struct model {
    struct architecture architecture;
    struct parameter *parameters;
    size_t parameter_count;
    size_t size,
        decayed_size; /* of the flat array, and of its start that weight decay applies to */

    struct encoder generator, discriminator;

    /* A head that the model lacks is NULL. The word head reads the generator, if there is one. */
    struct affine head_dense, head_norm;
    const struct parameter *head_bias;
    struct affine detector_dense, detectors[COURSE_COUNT];
    struct affine pooler; /* never run: it is kept for export, and to start BERT's sequence head */
    struct affine task_dense, task_norm, task_out;

    /* Set by model_lay_out. */
    struct device *device;
    float *weights;
    void *working; /* the weights in the device's working type, which may be the same array */
    float *words;  /* [padded vocabulary]: 1 for a piece that the generator may sample */
};

struct model *model_new(const struct architecture *architecture);
void model_free(struct model *model);

static inline size_t model_padded_vocabulary(const struct model *model) {
    return model->discriminator.embeddings.token->rows;
}

void model_lay_out(struct model *model, struct device *device, struct arena *arena);

/* How many weights the parameters have whose names start with `prefix`. */
size_t model_count(const struct model *model, const char *prefix);

/* A parameter's part of the weights or of an array like them, as floats and as a matrix. The floats
 * of a NULL parameter are NULL. */
float *parameter_in(const float *flat, const struct parameter *parameter);
struct tensor parameter_matrix(const float *flat, const struct parameter *parameter);

/* Its part of the working weights, as matmul takes them. */
struct tensor parameter_working(const struct model *model, const struct parameter *parameter);
