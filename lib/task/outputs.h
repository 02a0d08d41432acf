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

/* The same, plus `weight` times the mean squared distance from the `teacher`'s logits, which it
 * uses up. */
double feature_loss_with_teacher(const struct dataset *dataset, const struct feature *feature,
                                 float *logits, size_t stride, double scale, float *teacher,
                                 double weight);

/* Call it once the example's outputs have been predicted. A prompt for a detector then starts with
 * a logit for each class, as others do: the mean over its word's pieces. */
void example_settle(struct dataset *dataset, size_t example);

/* The rest is for settled examples. */

/* An example's rows of outputs, which follow each other through all its features. */
const float *example_outputs(const struct dataset *dataset, size_t example, size_t *rows);

size_t best_class(const float *logits, size_t count);
double class_probability(const float *logits, size_t count, size_t number);
double predicted_number(const struct dataset *dataset, size_t example);

/* The best span's text, cut from the context, for the caller to free. */
char *predicted_answer(const struct dataset *dataset, size_t example, double *null_score);

/* Adds a labelled example's prediction to `judged`. */
void example_judge(const struct dataset *dataset, size_t example, struct judged *judged);
