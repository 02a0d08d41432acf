/* BERT's WordPiece vocabularies, as the `tokenizers` library runs them. Their stored form is the
 * JSON object of mcl-shard(5). */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

#define WORDPIECE_PREFIX "##"

/* The order of the ids in "roles". */
enum { ROLE_BEGIN, ROLE_PAD, ROLE_END, ROLE_UNKNOWN, ROLE_MASK, ROLE_COUNT };

enum { WORDPIECE_MOST_CHARACTERS = 1000 };

struct wordpiece_rules {
    bool lowers, strips_accents, splits_chinese;
    size_t longest_word; /* in characters; a longer one is unknown */
};

struct wordpiece {
    struct wordpiece_rules rules;
    uint32_t roles[ROLE_COUNT];
    size_t size;
    const char **pieces;
    bool *is_special;

    json_t *stored;
    uint32_t *slots; /* a hash table of ids plus one */
    size_t slot_mask, longest_piece;
};

/* Appends the stored form. `pieces` are strings, and `specials` the ids that text must not give. */
void wordpiece_write(const struct wordpiece_rules *rules, const uint32_t roles[ROLE_COUNT],
                     json_t *specials, json_t *pieces, struct buffer *model);

/* NULL if `model` is not a sound stored form. */
struct wordpiece *wordpiece_load(const struct buffer *model);
void wordpiece_free(struct wordpiece *wordpiece);

/* Appends the ids of UTF-8 text and, unless `places` is NULL, the bytes where each starts and ends.
 */
void wordpiece_encode(const struct wordpiece *wordpiece, const char *text, size_t size,
                      struct id_list *ids, struct id_list *places);
