/* SQuAD's JSON, version 1.1 or 2.0. The whole file is held in memory. */
#pragma once

#include <jansson.h>

#include "base/error.h"

struct question {
    const char *id, *text;
    const char *context;   /* one pointer for all of a paragraph's questions */
    const json_t *answers; /* an array, which is empty if there is no answer; NULL if unlabelled */
};

struct squad {
    json_t *root;
    struct question *questions;
    size_t count;
};

bool squad_read(struct squad *squad, const char *path, const char *encoding, struct error *error);
void squad_free(struct squad *squad);

const char *question_answer(const struct question *question, size_t i);

/* The bytes of the context that the first answer takes, without outer spaces. Fails if the answer
 * is not where its answer_start says. */
bool question_locate(const struct question *question, size_t *start, size_t *end,
                     struct error *error);
