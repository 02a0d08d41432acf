/* Reading examples, predicting them in batches, and writing the answers. Failures end the program.
 */
#pragma once

#include "finetune/ensemble.h"
#include "task/writer.h"

struct job {
    struct ensemble *ensemble; /* loaded */
    const char *path;
    struct source_options reading;
    struct source_needs needs;
    struct source source;
    struct dataset dataset; /* the examples that are still to be answered */
    struct writer writer;

    size_t bad_lines;
    struct error first_fault; /* of those */
};

/* file.c: answers those examples, and all that an open source has. */
void answer_batch(struct job *job);
void answer_file(struct job *job);

/* lines.c: opens the source itself, and answers each line before it waits for another. */
void answer_lines(struct job *job);

/* Once the output is safe: fails if any line was bad, unless such lines were to be skipped. */
void tell_of_bad_lines(const struct job *job);
