/* Writes predictions, a batch of examples at a time. */
#pragma once

#include "base/output.h"
#include "task/outputs.h"

enum embedding { EMBEDDING_MEAN, EMBEDDING_FIRST, EMBEDDING_TOKENS };

struct writing {
    const char *null_scores;
    double null_threshold;
    bool appends, has_probabilities, has_logits;
    enum embedding embedding;
};

struct writer {
    const struct writing *options;
    const struct source *source;
    const struct dataset *dataset;
    size_t width; /* of an embedding */
    struct output *output;
    bool on_terminal;
    json_t *answers, *nulls;
    /* For each example in the dataset: its row's number and its row's text, or its words. */
    struct buffer rows, texts;
};

/* The first five members must be set. */
void writer_begin(struct writer *writer);

/* Notes what the output needs of the source's current example. */
void writer_remember(struct writer *writer);

/* Writes all the dataset's examples, which have been predicted, and forgets them. */
void writer_flush(struct writer *writer);

/* Leaves the outputs for the caller to commit. `null_scores` may be NULL. */
void writer_end(struct writer *writer, struct output *null_scores);
