/* Writes a tagger's predictions: as CoNLL lines or, with --append, into the user's own lines. */
#pragma once

#include "task/writer.h"

/* Adds to `texts` what the output needs of the source's current sentence: a text for
 * each word, or for its row of JSON, with a NUL after each. */
void tag_writer_remember(const struct source *source, bool appends, struct buffer *texts);

void tag_writer_write(struct writer *writer, size_t example);
void tag_writer_end(struct writer *writer);
