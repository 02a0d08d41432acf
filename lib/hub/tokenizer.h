/* The tokenizer files of a Hugging Face folder, in and out. */
#pragma once

#include <jansson.h>

#include "text/vocabulary.h"

#define TOKENIZER_FILE "tokenizer.json"
#define TOKENIZER_CONFIG_FILE "tokenizer_config.json"

/* A class that `transformers` runs just as tokenizer.json says. */
#define PLAIN_TOKENIZER_CLASS "PreTrainedTokenizerFast"

/* Reads the folder's tokenizer, and refuses one that we would run otherwise.
 * Special pieces fill it up to `least_size`. The caller frees the result. */
struct vocabulary *tokenizer_read(const char *folder, size_t least_size, bool *has_one_separator,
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

/* The two files' contents. The first is NULL if the vocabulary has no exact form there. */
json_t *tokenizer_to_json(const struct tokenizer_form *form, struct error *error);
json_t *tokenizer_config_to_json(const struct tokenizer_form *form);
