#include "hub/families.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

#define USUAL_KEYS                                                                                 \
    "hidden_size", "num_attention_heads", "intermediate_size", "num_hidden_layers", "hidden_act"
#define BERT_LAYER                                                                                 \
    "encoder.layer", {"attention.self.query", "attention.self.key", "attention.self.value"},       \
        "attention.output.dense", "attention.output.LayerNorm", "intermediate.dense",              \
        "output.dense", "output.LayerNorm"

/* clang-format off */
const struct family_facts families[FAMILY_COUNT] = {
    [FAMILY_MPNET] = {
        "MPNet", USUAL_KEYS,
        "encoder.layer", {"attention.attn.q", "attention.attn.k", "attention.attn.v"},
        "attention.attn.o", "attention.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm",
        "lm_head.dense", "lm_head.layer_norm", "lm_head.bias", "lm_head.decoder",
        "classifier.dense", "classifier.out_proj", 2},
    [FAMILY_BERT] = {
        "Bert", USUAL_KEYS, BERT_LAYER,
        "cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm",
        "cls.predictions.bias", "cls.predictions.decoder",
        POOLER_NAME, "classifier"},
    [FAMILY_DISTILBERT] = {
        "DistilBert", "dim", "n_heads", "hidden_dim", "n_layers", "activation",
        "transformer.layer", {"attention.q_lin", "attention.k_lin", "attention.v_lin"},
        "attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm",
        "vocab_transform", "vocab_layer_norm", "vocab_projector.bias", "vocab_projector",
        "pre_classifier", "classifier"},
    [FAMILY_ELECTRA] = {
        "Electra", USUAL_KEYS, BERT_LAYER,
        "generator_predictions.dense", "generator_predictions.LayerNorm",
        "generator_lm_head.bias", "generator_lm_head",
        "classifier.dense", "classifier.out_proj"},
};
/* clang-format on */

/* Where names are being added. A parameter that the model lacks gets no link. */
struct scope {
    struct links *links;
    const char *start;
    bool is_inner;
};

static struct link *add(struct scope scope, const char *name, const char *end,
                        const struct parameter *ours) {
    struct links *links = scope.links;
    if (!ours)
        return NULL;
    links->items =
        memory_grow(links->items, &links->capacity, links->count + 1, sizeof *links->items);
    struct link *link = &links->items[links->count++];
    *link = (struct link){ours->stored, .is_inner = scope.is_inner, .ours = ours};
    snprintf(link->theirs.name, sizeof link->theirs.name, "%s%s%s", scope.start, name, end);
    return link;
}

static void add_affine(struct scope scope, const char *name, struct affine ours) {
    add(scope, name, ".weight", ours.weight);
    add(scope, name, ".bias", ours.bias);
}

static void add_layer(struct links *links, const struct family_facts *names, size_t number,
                      const struct layer *layer) {
    char start[TENSOR_NAME_BYTES / 2];
    snprintf(start, sizeof start, "%s.%zu.", names->layer, number);
    struct scope scope = {links, start, true};
    for (size_t third = 0; third < 3; third++) {
        add_affine(scope, names->qkv[third], layer->qkv);
        for (struct link *link = links->items + links->count - 2;
             link < links->items + links->count; link++) {
            link->theirs.shape[0] /= 3;
            link->first = third * stored_tensor_count(&link->theirs);
        }
    }
    add_affine(scope, names->out, layer->out);
    add_affine(scope, names->attention_norm, layer->attention_norm);
    add_affine(scope, names->up, layer->up);
    add_affine(scope, names->down, layer->down);
    add_affine(scope, names->ffn_norm, layer->ffn_norm);
}

static void add_encoder(struct links *links, const struct family_facts *names,
                        const struct encoder *encoder) {
    struct scope inner = {links, "", true};
    struct link *link =
        add(inner, "embeddings.word_embeddings", ".weight", encoder->embeddings.token);
    snprintf(link->twin, sizeof link->twin, "%s.weight", names->word_out);
    link = add(inner, "embeddings.position_embeddings", ".weight", encoder->embeddings.position);
    link->theirs.shape[0] += names->unused_positions;
    link->skipped = names->unused_positions * link->theirs.shape[1];
    add(inner, "embeddings.token_type_embeddings", ".weight", encoder->embeddings.type);
    add_affine(inner, "embeddings.LayerNorm", encoder->embeddings.norm);
    add_affine(inner, "embeddings_project", encoder->projection);
    add(inner, "encoder.relative_attention_bias", ".weight", encoder->relative_bias);
    for (size_t i = 0; i < encoder->depth; i++)
        add_layer(links, names, i, &encoder->layers[i]);
}

/* Returns the head's class, or NULL if their family has none for what the model has. */
static const char *add_head(struct links *links, const struct model *model,
                            const struct encoder *encoder) {
    const struct architecture *sizes = &model->architecture;
    const struct family_facts *names = &families[sizes->family];
    struct scope outer = {links, ""};
    if (model->head_bias && (encoder == &model->generator || !sizes->generator_layers)) {
        add_affine(outer, names->word_dense, model->head_dense);
        add_affine(outer, names->word_norm, model->head_norm);
        struct link *link = add(outer, names->word_bias, "", model->head_bias);
        snprintf(link->twin, sizeof link->twin, "%s.bias", names->word_out);
        return "ForMaskedLM";
    }
    if (model->detector_dense.weight) {
        add_affine(outer, "discriminator_predictions.dense", model->detector_dense);
        add_affine(outer, DETECTOR_NAME, model->detectors[COURSE_CLOZE]);
        links->items[links->count - 2].is_negated = links->items[links->count - 1].is_negated =
            true;
        return "ForPreTraining";
    }
    if (sizes->task_head == HEAD_SEQUENCE) {
        add_affine((struct scope){links, "", sizes->family == FAMILY_BERT}, names->task_dense,
                   model->task_dense);
        add_affine(outer, names->task_out, model->task_out);
        return "ForSequenceClassification";
    }
    add_affine(outer, sizes->task_head == HEAD_SPAN ? SPAN_HEAD_NAME : TOKEN_HEAD_NAME,
               model->task_out);
    return sizes->task_head == HEAD_SPAN    ? "ForQuestionAnswering"
           : sizes->task_head == HEAD_TOKEN ? "ForTokenClassification"
                                            : NULL;
}

struct links links_new(const struct model *model, const struct encoder *encoder) {
    struct links links = {0};
    add_encoder(&links, &families[model->architecture.family], encoder);
    if (encoder == &model->discriminator)
        add_affine((struct scope){&links, "", true}, POOLER_NAME, model->pooler);
    links.head = add_head(&links, model, encoder);
    return links;
}
