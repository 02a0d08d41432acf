/* The tokenizer files of a Hugging Face folder, in and out. */
#pragma once

#include <jansson.h>

#include "text/vocabulary.h"

#define TOKENIZER_FILE "tokenizer.json"
#define TOKENIZER_CONFIG_FILE "tokenizer_config.json"

/* True in the config of a word_unigram vocabulary that we exported, so that it comes back as one.
 */
#define WORD_UNIGRAM_KEY "mcl_word_unigram"

/* A class that `transformers` runs just as tokenizer.json says. */
#define PLAIN_TOKENIZER_CLASS "PreTrainedTokenizerFast"

/* What parts a pair: two separators, or one, after which tokens have type 1 unless it is untyped.
 */
enum pair_form { PAIR_TWO_SEPARATORS, PAIR_TYPED, PAIR_UNTYPED };

/* Reads the folder's tokenizer, and refuses one that we would run otherwise.
 * Special pieces fill it up to `least_size`. The caller frees the result. */
struct vocabulary *tokenizer_read(const char *folder, size_t least_size, enum pair_form *pairs,
                                  struct error *error);

/* How a tokenizer is exported. */
struct tokenizer_form {
    const struct vocabulary *vocabulary;
    uint32_t pad; /* the id that <pad> is to have: the two pieces change places */
    bool has_one_separator, has_types;
    size_t positions;
};

static inline uint32_t exported_id(const struct tokenizer_form *form, uint32_t id) {
    return id == form->pad ? form->vocabulary->pad : id == form->vocabulary->pad ? form->pad : id;
}

/* Whether the last digits of its scores can decide between pieces. */
bool tokenizer_needs_exact_scores(const struct tokenizer_form *form);

/* The two files' contents. The first is NULL if the vocabulary has no exact form there. */
json_t *tokenizer_to_json(const struct tokenizer_form *form, struct error *error);
json_t *tokenizer_config_to_json(const struct tokenizer_form *form);
