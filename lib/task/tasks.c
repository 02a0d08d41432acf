#include "task/tasks.h"

#include <stdint.h>

#include "text/record.h"

#define SCORED_NAMES                                                                               \
    "cola", "sst2", "mrpc", "qqp", "stsb", "mnli", "qnli", "rte", "wnli", "squad", "classify",     \
        "regress", "tag"

const char *const scored_task_names[TASK_COUNT] = {SCORED_NAMES};
const char *const task_names[TASK_COUNT + 1] = {SCORED_NAMES, "embed"};

#define PAIR                                                                                       \
    { "sentence1", "sentence2" }
#define BINARY                                                                                     \
    { "0", "1" }
#define ENTAILMENT                                                                                 \
    { "entailment", "not_entailment" }

/* In the order of the names. */
/* clang-format off */
const struct task tasks[TASK_COUNT] = {
    {TASK_CLASSES, "matthews", {"sentence"}, "label", {3}, 1, BINARY, 0, {"unacceptable", "acceptable"}},
    {TASK_CLASSES, "accuracy", {"sentence"}, "label", {0}, 1, BINARY, 0, {"negative", "positive"}},
    {TASK_CLASSES, "accuracy", {"#1 String", "#2 String"}, "Quality", {3, 4}, 0,
     BINARY, 0, {"not_equivalent", "equivalent"}},
    {TASK_CLASSES, "accuracy", {"question1", "question2"}, "is_duplicate", {3, 4}, 5,
     BINARY, 0, {"not_duplicate", "duplicate"}},
    {TASK_NUMBER, "spearman", PAIR, "score", {7, 8}, 9, .greatest = 5},
    {TASK_CLASSES, "accuracy", PAIR, "gold_label", {8, 9}, SIZE_MAX, {"entailment", "neutral", "contradiction"}},
    {TASK_CLASSES, "accuracy", {"question", "sentence"}, "label", {1, 2}, 3, ENTAILMENT},
    {TASK_CLASSES, "accuracy", PAIR, "label", {1, 2}, 3, ENTAILMENT},
    {TASK_CLASSES, "accuracy", PAIR, "label", {1, 2}, 3, BINARY, 0, {"not_entailment", "entailment"}},
    {TASK_SPAN, "f1"},
    {TASK_CLASSES, "accuracy"},
    {TASK_NUMBER, "spearman"},
    {TASK_TAGS, "f1"},
    {TASK_EMBEDDING},
};
/* clang-format on */

const char *task_label(const struct task *task, const char *name) {
    for (size_t i = 0; i < 2 && task->meanings[i]; i++)
        if (field_matches(name, task->meanings[i]) ||
            field_matches(name, i ? "LABEL_1" : "LABEL_0"))
            return task->labels[i];
    return name;
}
