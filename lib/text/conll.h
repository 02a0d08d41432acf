/* CoNLL files: a word a line, in columns parted by tabs or spaces, with a blank line after each
 * sentence. -DOCSTART- lines and "# name = value" comments are passed over. */
#pragma once

#include "base/lines.h"
#include "text/record.h"

/* Zero it, and set `lines`, which stay the caller's. */
struct conll {
    struct lines *lines;
    size_t columns;         /* which every line must have: the first one's */
    struct record fields;   /* of the sentence's words, word by word */
    struct id_list numbers; /* of each word's line */
};

/* Reads the next sentence. At the end of the file it has no words. */
bool conll_next(struct conll *conll, struct error *error);
void conll_free(struct conll *conll);

static inline const char *conll_field(const struct conll *conll, size_t word, size_t column) {
    return record_field(&conll->fields, word * conll->columns + column);
}
