/* What a model is made of: the sizes of its encoders, and the heads that it has. */
#pragma once

#include "base/option.h"
#include "format/checkpoint.h"

enum { MAX_POSITIONS = 16384, MAX_LAYERS = 256 };

/* A fine-tuned model's head: on the first token, on each, or giving each a start and an end logit;
 * or for prompting, a masked-word head cut down to the labels' words, or a detector.
 */
enum task_head_kind { HEAD_NONE, HEAD_SEQUENCE, HEAD_TOKEN, HEAD_SPAN, HEAD_WORD, HEAD_DETECTOR };

/* How a sequence head joins the first token's states in several layers, or all the tokens'. */
enum pool_kind { POOL_NONE, POOL_CONCAT, POOL_MEAN, POOL_MAX, POOL_TOKENS };
extern const char *const pool_names[];

/* Ours are MPNets, and only those have a relative bias. Each family has its own curve in a sequence
 * head, and ELECTRA has a dense layer before its detectors. */
enum family { FAMILY_MPNET, FAMILY_BERT, FAMILY_DISTILBERT, FAMILY_ELECTRA };
enum { FAMILY_COUNT = 4 };
extern const char *const family_names[FAMILY_COUNT + 1];

struct widths {
    size_t hidden, heads, ffn;
};

struct architecture {
    size_t hidden, heads, ffn;
    size_t layers, generator_layers;
    size_t positions;
    size_t vocab_size;             /* the vocabulary's, and so no option */
    enum task_head_kind task_head; /* a model that has one has no generator */
    size_t task_outputs;
    enum pool_kind pool;
    bool is_pooled[MAX_LAYERS];

    /* The rest is zero, which stands for our own choice, unless the model comes from an import. */
    enum family family;
    double epsilon;
    size_t token_types, embedding_size;
    struct widths generator;
    bool has_one_separator; /* in a pair, whose second text then has token type 1 */
    bool has_generator_embeddings, has_pooler;
    bool is_imported;                 /* and not trained since, so that it may lack heads */
    bool has_word_head, has_detector; /* which a model with the courses has anyway */
};

extern const struct option_spec architecture_option_specs[];

/* Whether it has all that pre-training needs: a generator with its head, and three detectors. */
static inline bool architecture_has_courses(const struct architecture *architecture) {
    return architecture->generator_layers > 0 && !architecture->is_imported;
}

struct widths architecture_widths(const struct architecture *architecture, bool of_generator);
size_t architecture_embedding_size(const struct architecture *architecture);
size_t architecture_pooled_layers(const struct architecture *architecture);
double architecture_epsilon(const struct architecture *architecture);

/* The discriminator, with this head and no other. */
struct architecture architecture_for_task(struct architecture architecture,
                                          enum task_head_kind head, size_t outputs);

/* The same model with the courses. A generator that it lacks gets a third of its layers. */
struct architecture architecture_for_courses(struct architecture architecture);

bool architecture_check(const struct architecture *architecture, struct error *error);

json_t *architecture_to_json(const struct architecture *architecture);
bool architecture_from_json(struct architecture *architecture, const json_t *object,
                            size_t vocab_size, struct error *error);
bool architecture_read(struct architecture *architecture, const struct checkpoint *checkpoint,
                       struct error *error);

/* Such as "hidden 64, 2 heads, ffn 256, 2 + 1 layers, 4,000 pieces". The caller frees it. */
char *architecture_describe(const struct architecture *architecture);
