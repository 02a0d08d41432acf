/* What a fine-tuned checkpoint knows of its task. */
#pragma once

#include "model/architecture.h"
#include "task/prompt.h"
#include "task/source.h"

enum { SHORTEST_SEQUENCE = 8 }; /* room for a pair, with its four special tokens */

/* Which part of a text that is too long is kept. Both is a quarter of head, and then tail. */
enum truncation { KEEP_HEAD, KEEP_TAIL, KEEP_BOTH };
extern const char *const truncation_names[];

struct assignment {
    unsigned task;
    size_t seq_len;
    char *texts[2], *label; /* the training file's columns, or NULL */
    struct labels labels;
    double least, greatest; /* numbers are scaled from this range to [0, 1] */
    bool abstains;          /* some training questions had no answer */
    enum truncation truncation;
    struct prompt prompt;
};

void assignment_free(struct assignment *assignment);

json_t *assignment_to_json(const struct assignment *assignment);
bool assignment_from_json(struct assignment *assignment, json_t *stored);

/* Fails, too, unless the task suits the `architecture`'s head. */
bool assignment_read(struct assignment *assignment, const struct checkpoint *checkpoint,
                     const struct architecture *architecture, struct error *error);

/* Settles whether a prompt is masked, by the heads of the model called `name`. */
bool assignment_choose_prompt_head(struct assignment *assignment,
                                   const struct architecture *architecture, const char *name,
                                   struct error *error);

/* Its kind of head, and how many numbers that gives for a row. */
enum task_head_kind assignment_head(const struct assignment *assignment);
size_t assignment_outputs(const struct assignment *assignment);

/* What a step of 1 in its output stands for. */
static inline double assignment_range(const struct assignment *assignment) {
    return assignment->greatest > assignment->least ? assignment->greatest - assignment->least : 1;
}

/* For opening another file like the training file. */
struct source_needs assignment_needs(const struct assignment *assignment, bool needs_labels);

/* Notes the columns that the training file turned out to have. */
void assignment_take_columns(struct assignment *assignment, const struct source *source);
