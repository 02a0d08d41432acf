/* What the tokenizer files of a folder say, as far as that is alike for every kind: the pieces, and
 * which of them are special. */
#pragma once

#include "hub/tokenizer.h"
#include "text/vocabulary_kind.h"

struct tokenizer_source {
    const char *folder;
    size_t least_size;
    struct error *error;

    json_t *config, *tokenizer; /* the second is NULL where there is only vocab.txt */
    const json_t *model;        /* the tokenizer's */

    json_t *pieces;     /* by id; a null where there is none yet */
    json_t *is_special; /* by text */
    uint32_t special_ids[SPECIAL_COUNT];
};

/* Given the first three fields, these read the next three and then the rest. Close it even if they
 * fail. */
bool tokenizer_source_open(struct tokenizer_source *source);
bool tokenizer_source_read_pieces(struct tokenizer_source *source);
void tokenizer_source_close(struct tokenizer_source *source);

static inline const char *piece_at(const struct tokenizer_source *source, size_t id) {
    return json_string_value(json_array_get(source->pieces, id));
}

/* Says that the tokenizer has a setting that we cannot run exactly, and is false. */
bool tokenizer_refuse(const struct tokenizer_source *source, const char *key, const json_t *value);
