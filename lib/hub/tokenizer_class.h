/* The class of `transformers` that a folder names for its tokenizer: in tokenizer_config.json, or
 * failing that in config.json. */
#pragma once

#include "hub/tokenizer_source.h"

/* Refuses a class whose ids depend on more than the folder's files say. */
bool tokenizer_class_check(const struct tokenizer_source *source);

/* Whether it runs tokenizer.json as that stands, whatever tokenizer_config.json sets. */
bool tokenizer_class_is_plain(const struct tokenizer_source *source);

/* Whether its special tokens are [CLS] and the like, unless others are named. */
bool tokenizer_class_is_berts(const struct tokenizer_source *source);

/* These classes take only the pieces, and any merges or character map, from tokenizer.json. Their
 * steps are their own. The second is false for a model outside RoBERTa's families, whose vocabulary
 * must stay the one that earlier releases imported. */
bool tokenizer_class_is_robertas(const struct tokenizer_source *source);
bool tokenizer_class_is_xlm_robertas(const struct tokenizer_source *source);
