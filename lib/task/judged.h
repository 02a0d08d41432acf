/* Predictions beside their gold, and their scores: for mcl-eval, and for a fine-tuner's dev set. */
#pragma once

#include "score/answers.h"
#include "score/classes.h"
#include "task/labels.h"
#include "task/tasks.h"

/* One example. Which part is used depends on the kind of task. */
struct verdict {
    double gold, guess; /* a class's number, or a value */
    struct hits hits;   /* of a sentence's entities */
    struct answer_score answer;
};

/* Zero it, and set the task and, for classes, the labels. */
struct judged {
    const struct task *task;
    const struct labels *labels;
    struct verdict *verdicts;
    size_t count, capacity;

    struct labels types;    /* of entities */
    struct hits *type_hits; /* [MAX_LABELS] */
    size_t words, right_words;

    double null_threshold;
    bool has_null_scores;
};

void judged_add(struct judged *judged, struct verdict verdict);
void judged_add_tags(struct judged *judged, const char *const *gold, const char *const *guess,
                     size_t count);
void judged_free(struct judged *judged);

/* Each class's hits, for the caller to free. */
struct hits *judged_classes(const struct judged *judged);

/* An object of every score, by name. */
json_t *judged_scores(const struct judged *judged);

/* The middle 95% of the headline score over seeded resamplings of the examples. */
void judged_interval(const struct judged *judged, uint64_t seed, double interval[2]);
