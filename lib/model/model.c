#include "model/model.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/path.h"

enum { PARAMETERS_A_LAYER = 12, OTHER_PARAMETERS = 21 };

/* A vector has 0 `rows`. */
static struct parameter *declare(struct model *model, const char *scope, const char *name,
                                 enum role role, size_t rows, size_t columns) {
    struct parameter *parameter = &model->parameters[model->parameter_count++];
    *parameter = (struct parameter){
        .stored = {.rank = rows ? 2 : 1, .shape = {rows ? rows : columns, rows ? columns : 0}},
        .role = role,
        .rows = size_max(rows, 1),
        .columns = columns};
    snprintf(parameter->stored.name, sizeof parameter->stored.name, "%s.%s", scope, name);
    return parameter;
}

/* A norm has 0 `inputs`. */
static struct affine declare_affine(struct model *model, const char *scope, const char *name,
                                    size_t outputs, size_t inputs) {
    char *path = string_new("%s.%s", scope, name);
    struct affine affine;
    affine.weight = inputs ? declare(model, path, "weight", ROLE_MATRIX, outputs, inputs)
                           : declare(model, path, "weight", ROLE_GAIN, 0, outputs);
    affine.bias = declare(model, path, "bias", ROLE_BIAS, 0, outputs);
    free(path);
    return affine;
}

static struct encoder declare_encoder(struct model *model, const char *name, size_t depth) {
    size_t hidden = model->architecture.hidden, ffn = model->architecture.ffn;
    struct encoder encoder = {declare(model, name, "relative_bias", ROLE_RELATIVE_BIAS, BUCKETS,
                                      model->architecture.heads),
                              memory_new(depth, sizeof(struct layer)), depth};
    for (size_t i = 0; i < depth; i++) {
        char *scope = string_new("%s.layers.%zu", name, i);
        struct layer *layer = &encoder.layers[i];
        layer->qkv = declare_affine(model, scope, "attention.qkv", 3 * hidden, hidden);
        layer->out = declare_affine(model, scope, "attention.out", hidden, hidden);
        layer->attention_norm = declare_affine(model, scope, "attention.norm", hidden, 0);
        layer->up = declare_affine(model, scope, "ffn.up", ffn, hidden);
        layer->down = declare_affine(model, scope, "ffn.down", hidden, ffn);
        layer->ffn_norm = declare_affine(model, scope, "ffn.norm", hidden, 0);
        free(scope);
    }
    return encoder;
}

static void declare_generator(struct model *model) {
    const struct architecture *sizes = &model->architecture;
    model->generator = declare_encoder(model, "generator", sizes->generator_layers);
    model->head_dense =
        declare_affine(model, "generator.head", "dense", sizes->hidden, sizes->hidden);
    model->head_norm = declare_affine(model, "generator.head", "norm", sizes->hidden, 0);
    struct parameter *bias =
        declare(model, "generator.head", "bias", ROLE_VOCABULARY_BIAS, 0, sizes->vocab_size);
    bias->columns = model->token->rows;
    model->head_bias = bias;
}

static void declare_all(struct model *model) {
    const struct architecture *sizes = &model->architecture;
    size_t hidden = sizes->hidden;
    struct parameter *token =
        declare(model, "embeddings", "token", ROLE_MATRIX, sizes->vocab_size, hidden);
    model->position =
        declare(model, "embeddings", "position", ROLE_MATRIX, sizes->positions, hidden);
    model->embedding_norm = declare_affine(model, "embeddings", "norm", hidden, 0);

    token->rows = round_up(sizes->vocab_size, PARAMETER_ALIGNMENT);
    model->token = token;
    if (sizes->generator_layers)
        declare_generator(model);
    model->discriminator = declare_encoder(model, "discriminator", sizes->layers);
    for (size_t course = 0; sizes->generator_layers && course < COURSE_COUNT; course++)
        model->detectors[course] = declare_affine(model, "discriminator.heads",
                                                  pass_name(course_detector[course]), 1, hidden);
    if (sizes->task_head == HEAD_SEQUENCE)
        model->task_dense = declare_affine(model, TASK_SCOPE, "dense", hidden, hidden);
    if (sizes->task_head != HEAD_NONE) {
        model->task_out = declare_affine(model, TASK_SCOPE, "out", sizes->task_outputs, hidden);
        struct parameter *bias = &model->parameters[model->parameter_count - 1], *weight = bias - 1;
        weight->rows = bias->columns = round_up(sizes->task_outputs, TASK_ALIGNMENT);
    }
}

static void place(struct model *model, bool decayed) {
    for (size_t i = 0; i < model->parameter_count; i++) {
        struct parameter *parameter = &model->parameters[i];
        if ((parameter->role == ROLE_MATRIX) == decayed) {
            parameter->offset = model->size;
            model->size += round_up(parameter->rows * parameter->columns, PARAMETER_ALIGNMENT);
        }
    }
}

struct model *model_new(const struct architecture *architecture) {
    size_t count = OTHER_PARAMETERS +
                   PARAMETERS_A_LAYER * (architecture->layers + architecture->generator_layers);
    struct model *model = memory_new(1, sizeof *model);
    model->architecture = *architecture;
    model->parameters = memory_new(count, sizeof *model->parameters);
    declare_all(model);
    assert(model->parameter_count <= count);
    place(model, true);
    model->decayed_size = model->size;
    place(model, false);
    return model;
}

void model_free(struct model *model) {
    if (!model)
        return;
    free(model->generator.layers);
    free(model->discriminator.layers);
    free(model->parameters);
    free(model);
}

void model_lay_out(struct model *model, struct device *device, struct arena *arena) {
    model->device = device;
    model->weights = arena_take(arena, model->size, sizeof(float));
    model->working = device->working_type == ELEMENT_F32
                         ? model->weights
                         : arena_take(arena, model->size, element_size(device->working_type));
    model->words = arena_take(arena, model->token->rows, sizeof(float));
}

size_t model_count(const struct model *model, const char *prefix) {
    size_t count = 0;
    for (size_t i = 0; i < model->parameter_count; i++)
        if (starts_with(model->parameters[i].stored.name, prefix))
            count += stored_tensor_count(&model->parameters[i].stored);
    return count;
}

static struct tensor view(const void *flat, enum element type, const struct parameter *parameter) {
    return (struct tensor){pointer_advance(flat, parameter->offset * element_size(type)),
                           parameter->rows, parameter->columns, parameter->columns, type};
}

float *parameter_in(const float *flat, const struct parameter *parameter) {
    return view(flat, ELEMENT_F32, parameter).data;
}

struct tensor parameter_matrix(const float *flat, const struct parameter *parameter) {
    return view(flat, ELEMENT_F32, parameter);
}

struct tensor parameter_working(const struct model *model, const struct parameter *parameter) {
    return view(model->working, model->device->working_type, parameter);
}
