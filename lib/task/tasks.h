/* The one table of tasks. */
#pragma once

#include <stddef.h>

enum task_kind { TASK_CLASSES, TASK_NUMBER, TASK_TAGS, TASK_SPAN, TASK_EMBEDDING };

struct task {
    enum task_kind kind;
    const char *metric; /* its headline */

    /* The rest is GLUE's. Columns are found by name or, where there is no header, by number. */
    const char *texts[2], *label;
    size_t text_numbers[2], label_number; /* SIZE_MAX is the last column */
    const char *labels[4];
    double greatest;         /* of a number, which is never below 0 */
    const char *meanings[2]; /* of the labels 0 and 1, as other people's models name them */
};

enum {
    TASK_COUNT = 14,
    TASK_NONE = TASK_COUNT,
    TASK_CLASSIFY = TASK_COUNT - 4,
    TASK_EMBED = TASK_COUNT - 1
};
extern const struct task tasks[TASK_COUNT];

/* Both end with NULL, and the first also has "embed", which needs no fine-tuning and has no score.
 */
extern const char *const task_names[TASK_COUNT + 1];
extern const char *const scored_task_names[TASK_COUNT];

/* The task's own name for a label that may go by its meaning, or as LABEL_0 or LABEL_1. */
const char *task_label(const struct task *task, const char *name);

#define TASK_HELP                                                                                  \
    "cola, sst2, mrpc, qqp, stsb, mnli, qnli, rte, wnli or squad; for your own data, classify, "   \
    "regress or tag"
