/* The one table of tasks. */
#pragma once

#include <limits.h>

#include "task/task_kind.h"

struct task {
    const char *name;
    const struct task_kind *kind;
    const char *metric; /* its headline */

    /* The rest is GLUE's. Columns are found by name or, where there is no header, by number. */
    const char *texts[2], *label;
    size_t text_numbers[2], label_number; /* SIZE_MAX is the last column */
    const char *labels[4];
    double greatest;          /* of a number, which is never below 0 */
    const char *meanings[2];  /* of the labels 0 and 1, as other people's models name them */
    const char *splits[2];    /* of its dev set, if they are scored apart */
    const char *genres[2][6]; /* that each of those has */
};

/* The choices of a --task option, which end with NULL: every task, those that can be fine-tuned,
 * and those whose predictions can be scored. */
extern const char *task_names[], *trained_task_names[], *scored_task_names[];

enum { TASK_NONE = INT_MAX }; /* the option's value until it is given */

/* What a tagger does with raw text. No option names it as a task. */
extern const struct task entities_task;

/* Each gives NULL if there is no such task. */
const struct task *task_named(const char *name);
const struct task *task_chosen(const char *const *names, unsigned choice);

/* The task for users' own data that suits a model of which only the head is known. One with just
 * that many outputs comes before any other. */
const struct task *task_for_head(enum task_head_kind head, size_t outputs);

/* The task's own name for a label that may go by its meaning, or as LABEL_0 or LABEL_1. */
const char *task_label(const struct task *task, const char *name);

/* Whether a genre is among those of the task's split with that number. */
bool task_split_has(const struct task *task, size_t split, const char *genre);

#define TASK_HELP                                                                                  \
    "cola, sst2, mrpc, qqp, stsb, mnli, qnli, rte, wnli or squad; for your own data, classify, "   \
    "multilabel, regress, tag or keyphrase"
