/* What `transformers` calls the parts of each family of models, and so which of its tensors is
 * which of ours. Import and export both walk that one list of links. */
#pragma once

#include "model/model.h"

struct family_facts {
    const char *class_name;                          /* such as Bert, in BertForMaskedLM */
    const char *hidden, *heads, *ffn, *layers, *act; /* keys of config.json */
    const char *layer;                               /* the start of a layer's names */
    const char *qkv[3], *out, *attention_norm, *up, *down, *ffn_norm;
    const char *word_dense, *word_norm, *word_bias, *word_out;
    const char *task_dense, *task_out; /* of a sequence head */
    size_t unused_positions;           /* rows at the start of its table */
};

extern const struct family_facts families[FAMILY_COUNT];

#define POOLER_NAME "pooler.dense"
#define DETECTOR_NAME "discriminator_predictions.dense_prediction"
#define TOKEN_HEAD_NAME "classifier"
#define SPAN_HEAD_NAME "qa_outputs"

/* One of their tensors. Its values, past the `skipped` ones, are some of our parameter's. */
struct link {
    struct stored_tensor theirs;
    char twin[TENSOR_NAME_BYTES]; /* another name that it is tied to, or "" */
    bool is_inner;                /* under a head, its name starts with the family's and a dot */
    const struct parameter *ours;
    size_t first, skipped;
    bool is_negated; /* their detector's logit is positive for "replaced" */
};

struct links {
    struct link *items; /* for the caller to free */
    size_t count, capacity;
    const char *head; /* such as ForMaskedLM, or NULL */
};

/* The tensors of the folder that holds one of the model's encoders, with its head. */
struct links links_new(const struct model *model, const struct encoder *encoder);
