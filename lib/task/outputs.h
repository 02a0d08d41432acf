/* What a task makes of its head's outputs: a loss in training, and afterwards predictions. */
#pragma once

#include "task/dataset.h"
#include "task/judged.h"

/* What a feature adds to the count that its batch's summed loss is divided by. */
size_t feature_weight(const struct dataset *dataset, const struct feature *feature);

/* The feature's summed loss. Its logits, whose rows are `stride` apart, become `scale` times their
 * gradients. Those past the task's outputs must be 0, and stay so. */
double feature_loss(const struct dataset *dataset, const struct feature *feature, float *logits,
                    size_t stride, double scale);

/* The rest is for a dataset whose outputs have been predicted. */

/* An example's rows of outputs, which follow each other through all its features. */
const float *example_outputs(const struct dataset *dataset, size_t example, size_t *rows);

size_t best_class(const float *logits, size_t count);
double class_probability(const float *logits, size_t count, size_t number);
double predicted_number(const struct dataset *dataset, size_t example);

/* The best span's text, cut from the context, for the caller to free. */
char *predicted_answer(const struct dataset *dataset, size_t example, double *null_score);

/* Adds a labelled example's prediction to `judged`. */
void example_judge(const struct dataset *dataset, size_t example, struct judged *judged);
