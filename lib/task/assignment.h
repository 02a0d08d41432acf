/* What a fine-tuned checkpoint knows of its task. */
#pragma once

#include "format/checkpoint.h"
#include "task/labels.h"
#include "task/source.h"

enum { SHORTEST_SEQUENCE = 8 }; /* room for a pair, with its four special tokens */

struct assignment {
    unsigned task;
    size_t seq_len;
    char *texts[2], *label; /* the training file's columns, or NULL */
    struct labels labels;
    double least, greatest; /* numbers are scaled from this range to [0, 1] */
    bool abstains;          /* some training questions had no answer */
};

void assignment_free(struct assignment *assignment);

json_t *assignment_to_json(const struct assignment *assignment);
bool assignment_read(struct assignment *assignment, const struct checkpoint *checkpoint,
                     struct error *error);

/* How many numbers its head gives for a row. */
size_t assignment_outputs(const struct assignment *assignment);

/* For opening another file like the training file. */
struct source_needs assignment_needs(const struct assignment *assignment, bool needs_labels);

/* Notes the columns that the training file turned out to have. */
void assignment_take_columns(struct assignment *assignment, const struct source *source);
