/* The sizes of a generator and a discriminator. */
#pragma once

#include "base/option.h"
#include "format/checkpoint.h"

#define NORM_EPSILON 1e-5f

enum { MAX_POSITIONS = 16384, MAX_LAYERS = 256 };

/* A fine-tuned model's head: on the first token, on each, or giving each a start and an end logit.
 */
enum task_head_kind { HEAD_NONE, HEAD_SEQUENCE, HEAD_TOKEN, HEAD_SPAN };

struct architecture {
    size_t hidden, heads, ffn;
    size_t layers, generator_layers;
    size_t positions;
    size_t vocab_size;             /* the vocabulary's, and so no option */
    enum task_head_kind task_head; /* a model that has one has no generator */
    size_t task_outputs;
};

extern const struct option_spec architecture_option_specs[];

bool architecture_check(const struct architecture *architecture, struct error *error);

json_t *architecture_to_json(const struct architecture *architecture);
bool architecture_read(struct architecture *architecture, const struct checkpoint *checkpoint,
                       struct error *error);

/* The same, but it fails if the checkpoint has been fine-tuned, and so cannot be pre-trained. */
bool architecture_read_pretrained(struct architecture *architecture,
                                  const struct checkpoint *checkpoint, struct error *error);

/* Such as "hidden 64, 2 heads, ffn 256, 2 + 1 layers, 4,000 pieces". The caller frees it. */
char *architecture_describe(const struct architecture *architecture);
