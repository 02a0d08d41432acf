#include "task/tasks.h"

#include <stdint.h>

#define SCORED_NAMES                                                                               \
    "cola", "sst2", "mrpc", "qqp", "stsb", "mnli", "qnli", "rte", "wnli", "squad", "classify",     \
        "regress", "tag"

const char *const scored_task_names[TASK_COUNT] = {SCORED_NAMES};
const char *const task_names[TASK_COUNT + 1] = {SCORED_NAMES, "embed"};

/* In the order of the names. */
const struct task tasks[TASK_COUNT] = {
    {TASK_CLASSES, "matthews", {"sentence"}, "label", {3}, 1, {"0", "1"}},
    {TASK_CLASSES, "accuracy", {"sentence"}, "label", {0}, 1, {"0", "1"}},
    {TASK_CLASSES, "accuracy", {"#1 String", "#2 String"}, "Quality", {3, 4}, 0, {"0", "1"}},
    {TASK_CLASSES, "accuracy", {"question1", "question2"}, "is_duplicate", {3, 4}, 5, {"0", "1"}},
    {TASK_NUMBER, "spearman", {"sentence1", "sentence2"}, "score", {7, 8}, 9, .greatest = 5},
    {TASK_CLASSES,
     "accuracy",
     {"sentence1", "sentence2"},
     "gold_label",
     {8, 9},
     SIZE_MAX,
     {"entailment", "neutral", "contradiction"}},
    {TASK_CLASSES,
     "accuracy",
     {"question", "sentence"},
     "label",
     {1, 2},
     3,
     {"entailment", "not_entailment"}},
    {TASK_CLASSES,
     "accuracy",
     {"sentence1", "sentence2"},
     "label",
     {1, 2},
     3,
     {"entailment", "not_entailment"}},
    {TASK_CLASSES, "accuracy", {"sentence1", "sentence2"}, "label", {1, 2}, 3, {"0", "1"}},
    {TASK_SPAN, "f1"},
    {TASK_CLASSES, "accuracy"},
    {TASK_NUMBER, "spearman"},
    {TASK_TAGS, "f1"},
    {TASK_EMBEDDING},
};
