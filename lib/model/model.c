#include "model/model.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/path.h"

enum { PARAMETERS_A_LAYER = 12, OTHER_PARAMETERS = 40 };

/* A vector has 0 `rows`. */
static struct parameter *declare(struct model *model, const char *scope, const char *name,
                                 enum role role, size_t rows, size_t columns) {
    struct parameter *parameter = &model->parameters[model->parameter_count++];
    *parameter = (struct parameter){
        .stored = {.rank = rows ? 2 : 1, .shape = {rows ? rows : columns, rows ? columns : 0}},
        .role = role,
        .rows = size_max(rows, 1),
        .columns = columns,
        .pace = 1};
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

/* Gives that depth to the parameters from number `first` on. */
static void set_depth(struct model *model, size_t first, size_t depth) {
    for (size_t i = first; i < model->parameter_count; i++)
        model->parameters[i].depth = depth;
}

static struct embeddings declare_embeddings(struct model *model, const char *scope) {
    const struct architecture *sizes = &model->architecture;
    size_t width = architecture_embedding_size(sizes);
    struct parameter *token = declare(model, scope, "token", ROLE_MATRIX, sizes->vocab_size, width);
    token->rows = round_up(sizes->vocab_size, PARAMETER_ALIGNMENT);
    struct embeddings embeddings = {
        token, declare(model, scope, "position", ROLE_MATRIX, sizes->positions, width)};
    if (sizes->token_types)
        embeddings.type = declare(model, scope, "type", ROLE_MATRIX, sizes->token_types, width);
    embeddings.norm = declare_affine(model, scope, "norm", width, 0);
    return embeddings;
}

static struct encoder declare_encoder(struct model *model, bool is_generator,
                                      struct embeddings embeddings) {
    const struct architecture *sizes = &model->architecture;
    const char *name = is_generator ? "generator" : "discriminator";
    struct encoder encoder = {architecture_widths(sizes, is_generator), embeddings,
                              .depth = is_generator ? sizes->generator_layers : sizes->layers};
    size_t hidden = encoder.widths.hidden, ffn = encoder.widths.ffn;
    if (embeddings.token->columns != hidden)
        encoder.projection =
            declare_affine(model, name, "projection", hidden, embeddings.token->columns);
    if (sizes->family == FAMILY_MPNET)
        encoder.relative_bias = declare(model, name, "relative_bias", ROLE_RELATIVE_BIAS, BUCKETS,
                                        encoder.widths.heads);
    encoder.layers = memory_new(encoder.depth, sizeof(struct layer));
    for (size_t i = 0; i < encoder.depth; i++) {
        char *scope = string_new("%s.layers.%zu", name, i);
        struct layer *layer = &encoder.layers[i];
        layer->qkv = declare_affine(model, scope, "attention.qkv", 3 * hidden, hidden);
        layer->out = declare_affine(model, scope, "attention.out", hidden, hidden);
        layer->attention_norm = declare_affine(model, scope, "attention.norm", hidden, 0);
        layer->up = declare_affine(model, scope, "ffn.up", ffn, hidden);
        layer->down = declare_affine(model, scope, "ffn.down", hidden, ffn);
        layer->ffn_norm = declare_affine(model, scope, "ffn.norm", hidden, 0);
        set_depth(model, model->parameter_count - PARAMETERS_A_LAYER, i + 1);
        free(scope);
    }
    return encoder;
}

static void declare_word_head(struct model *model) {
    const struct architecture *sizes = &model->architecture;
    size_t first = model->parameter_count, width = architecture_embedding_size(sizes);
    model->head_dense = declare_affine(model, "generator.head", "dense", width,
                                       architecture_widths(sizes, sizes->generator_layers).hidden);
    model->head_norm = declare_affine(model, "generator.head", "norm", width, 0);
    struct parameter *bias =
        declare(model, "generator.head", "bias", ROLE_VOCABULARY_BIAS, 0, sizes->vocab_size);
    bias->columns = round_up(sizes->vocab_size, PARAMETER_ALIGNMENT);
    model->head_bias = bias;
    set_depth(model, first, sizes->layers + 1);
}

static void declare_task_head(struct model *model) {
    const struct architecture *sizes = &model->architecture;
    enum task_head_kind kind = sizes->task_head;
    size_t inner = kind == HEAD_WORD ? architecture_embedding_size(sizes) : sizes->hidden;
    size_t inputs =
        sizes->hidden * (sizes->pool == POOL_CONCAT ? architecture_pooled_layers(sizes) : 1);
    if (kind == HEAD_SEQUENCE || kind == HEAD_WORD ||
        (kind == HEAD_DETECTOR && sizes->family == FAMILY_ELECTRA))
        model->task_dense = declare_affine(model, TASK_SCOPE, "dense", inner, inputs);
    if (kind == HEAD_WORD)
        model->task_norm = declare_affine(model, TASK_SCOPE, "norm", inner, 0);
    model->task_out = declare_affine(model, TASK_SCOPE, "out", sizes->task_outputs, inner);
    struct parameter *bias = &model->parameters[model->parameter_count - 1], *weight = bias - 1;
    weight->rows = bias->columns = round_up(sizes->task_outputs, TASK_ALIGNMENT);
}

static void declare_discriminator_heads(struct model *model) {
    const struct architecture *sizes = &model->architecture;
    size_t first = model->parameter_count, hidden = sizes->hidden;
    size_t detectors = architecture_has_courses(sizes) ? COURSE_COUNT : sizes->has_detector;
    if (detectors && sizes->family == FAMILY_ELECTRA)
        model->detector_dense =
            declare_affine(model, "discriminator.heads", "dense", hidden, hidden);
    for (size_t course = 0; course < detectors; course++)
        model->detectors[course] = declare_affine(model, "discriminator.heads",
                                                  pass_name(course_detector[course]), 1, hidden);
    if (sizes->has_pooler)
        model->pooler = declare_affine(model, "discriminator", "pooler", hidden, hidden);
    if (sizes->task_head != HEAD_NONE)
        declare_task_head(model);
    set_depth(model, first, sizes->layers + 1);
}

static void declare_all(struct model *model) {
    const struct architecture *sizes = &model->architecture;
    struct embeddings shared = declare_embeddings(model, "embeddings");
    if (sizes->generator_layers)
        model->generator = declare_encoder(model, true,
                                           sizes->has_generator_embeddings
                                               ? declare_embeddings(model, "generator.embeddings")
                                               : shared);
    if (sizes->generator_layers || sizes->has_word_head)
        declare_word_head(model);
    model->discriminator = declare_encoder(model, false, shared);
    declare_discriminator_heads(model);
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
    model->words = arena_take(arena, model_padded_vocabulary(model), sizeof(float));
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
    return parameter ? view(flat, ELEMENT_F32, parameter).data : NULL;
}

struct tensor parameter_matrix(const float *flat, const struct parameter *parameter) {
    return view(flat, ELEMENT_F32, parameter);
}

struct tensor parameter_working(const struct model *model, const struct parameter *parameter) {
    return view(model->working, model->device->working_type, parameter);
}
