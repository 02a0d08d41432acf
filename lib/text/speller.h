/* Encodes with a plain unigram model. It gives the ids of SentencePiece 0.1.97, near-ties too, in a
 * fraction of the time: that library builds a protocol buffer of every line's pieces. */
#pragma once

#include "base/buffer.h"

struct speller;

/* `model` is one that the library has loaded, and must outlive the speller. NULL if the model is of
 * a kind that only the library can run. */
struct speller *speller_new(const struct buffer *model);
void speller_free(struct speller *speller);

/* Appends the ids of valid UTF-8 text. Threads may share the speller. */
void speller_encode(const struct speller *speller, const char *text, size_t size, bool inside_word,
                    struct id_list *ids);
