/* The entities that a tagger has found in a raw text, for task_spec_read_raw_text. */
#pragma once

#include "task/dataset.h"

struct found_entity {
    size_t start, end; /* in bytes */
    const char *type;  /* a part of a label's name */
    size_t type_size;
    double score; /* the mean probability of its words' tags */
};

/* Those of a predicted example, in order, for the caller to free. */
struct found_entity *entities_find(const struct dataset *dataset, size_t example, size_t *count);
