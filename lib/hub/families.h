/* The families of models that `transformers` has, and that we can compute: each one's design, and
 * what it calls things. A family is a file family_NAME.c and a row in families.c. */
#pragma once

#include "model/architecture.h"

/* Keys of config.json. The last three are NULL in a family that has no such choice. */
struct config_keys {
    const char *hidden, *heads, *ffn, *layers, *activation;
    const char *epsilon, *token_types, *embedding_size;
};

struct layer_names {
    const char *start; /* before the layer's number */
    const char *qkv[3], *out, *attention_norm, *up, *down, *ffn_norm;
};

struct family {
    const char *name;       /* its model_type, and the start of its tensors' names under a head */
    const char *class_name; /* such as Bert, in BertForMaskedLM */
    struct design design;
    struct config_keys keys;
    const struct layer_names *layer;
    struct {
        const char *dense, *norm, *bias, *out;
    } word_head;
    struct {
        const char *dense, *out;
    } classifier;

    /* Rows at the start of its position table. A family that has any counts positions from past its
     * pad id, which must then be the last of those rows. */
    size_t unused_positions;
};

#define USUAL_KEYS                                                                                 \
    .hidden = "hidden_size", .heads = "num_attention_heads", .ffn = "intermediate_size",           \
    .layers = "num_hidden_layers", .activation = "hidden_act", .epsilon = "layer_norm_eps"

extern const struct layer_names bert_layer_names;

/* Names that are the same in every family that has the part. */
#define POOLER_NAME "pooler.dense"
#define DETECTOR_DENSE_NAME "discriminator_predictions.dense"
#define DETECTOR_NAME "discriminator_predictions.dense_prediction"
#define TOKEN_HEAD_NAME "classifier"
#define SPAN_HEAD_NAME "qa_outputs"

/* NULL if there is none. */
const struct family *family_named(const char *name);

/* The family that computes what the architecture does, or NULL. */
const struct family *family_of(const struct architecture *architecture);

/* Such as "mpnet, bert or electra". The caller frees it. */
char *family_list(void);

/* The id that the family's padding has, for a vocabulary whose own is `pad`. */
static inline uint32_t family_pad(const struct family *family, uint32_t pad) {
    return family->unused_positions ? (uint32_t)family->unused_positions - 1 : pad;
}
