#include "task/outputs.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/heads.h"

enum { LONGEST_ANSWER = 30 };

static enum task_kind kind_of_task(const struct dataset *dataset) {
    return tasks[dataset->assignment->task].kind;
}

size_t feature_weight(const struct dataset *dataset, const struct feature *feature) {
    enum task_head_kind head = assignment_head(dataset->assignment);
    return head == HEAD_TOKEN || head == HEAD_DETECTOR ? feature->count : 1;
}

static double log_sum(const float *logits, size_t count, size_t step) {
    double top = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        top = fmax(top, logits[i * step]);
    for (size_t i = 0; i < count; i++)
        sum += exp(logits[i * step] - top);
    return top + log(sum);
}

static double cross_entropy(float *logits, size_t count, size_t step, size_t target, double scale) {
    double total = log_sum(logits, count, step), loss = total - logits[target * step];
    for (size_t i = 0; i < count; i++)
        logits[i * step] = (float)(scale * (exp(logits[i * step] - total) - (i == target)));
    return loss;
}

double feature_loss(const struct dataset *dataset, const struct feature *feature, float *logits,
                    size_t stride, double scale) {
    const struct assignment *assignment = dataset->assignment;
    const uint32_t *targets = dataset->targets.ids + feature->first_row;
    double gold = dataset->examples[feature->example].gold, loss = 0;
    if (assignment_head(assignment) == HEAD_DETECTOR) {
        for (size_t row = 0; row < feature->count; row++, logits += stride) {
            loss += detection_loss(*logits, targets[row]);
            *logits = (float)(scale * (1 / (1 + exp(-(double)*logits)) - targets[row]));
        }
        return loss;
    }
    switch (kind_of_task(dataset)) {
    case TASK_CLASSES:
        return cross_entropy(logits, assignment->labels.count, 1, (size_t)gold, scale);
    case TASK_TAGS:
        for (size_t row = 0; row < feature->count; row++)
            loss += cross_entropy(logits + row * stride, assignment->labels.count, 1, targets[row],
                                  scale);
        return loss;
    case TASK_SPAN:
        for (unsigned side = 0; side < 2; side++) {
            size_t row = 0;
            while (!(targets[row] & (side ? SPAN_ENDS : SPAN_STARTS)))
                row++;
            loss += cross_entropy(logits + side, feature->count, stride, row, scale / 2) / 2;
        }
        return loss;
    default:
        loss = *logits - (gold - assignment->least) / assignment_range(assignment);
        *logits = (float)(2 * loss * scale);
        return loss * loss;
    }
}

double feature_loss_with_teacher(const struct dataset *dataset, const struct feature *feature,
                                 float *logits, size_t stride, double scale, float *teacher,
                                 double weight) {
    size_t size = feature->count * stride;
    weight *= share_of(feature_weight(dataset, feature),
                       feature->count * assignment_outputs(dataset->assignment));
    for (size_t i = 0; i < size; i++)
        teacher[i] -= logits[i];
    double loss = feature_loss(dataset, feature, logits, stride, scale);
    for (size_t i = 0; i < size; i++) {
        loss += weight * teacher[i] * teacher[i];
        logits[i] -= (float)(2 * scale * weight * teacher[i]);
    }
    return loss;
}

void example_settle(struct dataset *dataset, size_t example) {
    const struct example *about = &dataset->examples[example];
    const struct feature *features = &dataset->features[about->first_feature];
    for (size_t label = 0;
         assignment_head(dataset->assignment) == HEAD_DETECTOR && label < about->feature_count;
         label++) {
        double sum = 0;
        for (size_t row = 0; row < features[label].count; row++)
            sum += dataset->outputs[features[label].first_row + row];
        dataset->outputs[features->first_row + label] =
            (float)(sum / (double)features[label].count);
    }
}

const float *example_outputs(const struct dataset *dataset, size_t example, size_t *rows) {
    const struct feature *first = &dataset->features[dataset->examples[example].first_feature];
    const struct feature *last = first + dataset->examples[example].feature_count - 1;
    *rows = last->first_row + last->count - first->first_row;
    return dataset->outputs + first->first_row * dataset->width;
}

size_t best_class(const float *logits, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = logits[i] > logits[best] ? i : best;
    return best;
}

double class_probability(const float *logits, size_t count, size_t number) {
    return exp(logits[number] - log_sum(logits, count, 1));
}

double predicted_number(const struct dataset *dataset, size_t example) {
    const struct assignment *assignment = dataset->assignment;
    size_t rows;
    double number = assignment->least +
                    *example_outputs(dataset, example, &rows) * assignment_range(assignment);
    double greatest = tasks[assignment->task].greatest;
    return greatest > 0 ? fmax(0, fmin(number, greatest)) : number;
}

char *predicted_answer(const struct dataset *dataset, size_t example, double *null_score) {
    const struct example *about = &dataset->examples[example];
    const char *context = about->question->context;
    double best = -INFINITY, least_null = INFINITY;
    size_t start = 0, end = 0;
    for (size_t i = 0; i < about->feature_count; i++) {
        const struct feature *feature = &dataset->features[about->first_feature + i];
        const float *logits = dataset->outputs + 2 * feature->first_row;
        const uint32_t *places = dataset->places.ids + 2 * feature->first_row;
        least_null = fmin(least_null, (double)logits[0] + logits[1]);
        for (size_t first = 1; first < feature->count; first++) {
            for (size_t last = first; last < size_min(feature->count, first + LONGEST_ANSWER);
                 last++) {
                double score = (double)logits[2 * first] + logits[2 * last + 1];
                if (score > best && places[2 * first] + strspn(context + places[2 * first], " \n") <
                                        places[2 * last + 1]) {
                    best = score;
                    start = places[2 * first];
                    end = places[2 * last + 1];
                }
            }
        }
    }
    *null_score = least_null - (end > 0 ? best : 0); /* an empty context has no span */
    while (start < end && strchr(" \t\n\r", context[start]))
        start++;
    return string_new("%.*s", (int)(end - start), context + start);
}

static void judge_tags(const struct dataset *dataset, size_t example, struct judged *judged) {
    size_t rows, first_row = dataset->features[dataset->examples[example].first_feature].first_row;
    const float *logits = example_outputs(dataset, example, &rows);
    char *const *names = dataset->assignment->labels.names;
    const char **gold = memory_new(2 * rows, sizeof *gold), **guess = gold + rows;
    for (size_t row = 0; row < rows; row++) {
        gold[row] = names[dataset->targets.ids[first_row + row]];
        guess[row] = names[best_class(logits + row * dataset->width, dataset->width)];
    }
    judged_add_tags(judged, gold, guess, rows);
    free(gold);
}

void example_judge(const struct dataset *dataset, size_t example, struct judged *judged) {
    struct verdict verdict = {dataset->examples[example].gold};
    size_t rows;
    if (kind_of_task(dataset) == TASK_TAGS) {
        judge_tags(dataset, example, judged);
        return;
    }
    if (kind_of_task(dataset) == TASK_SPAN) {
        double null_score;
        char *answer = predicted_answer(dataset, example, &null_score);
        verdict.answer =
            score_answer(dataset->examples[example].question,
                         dataset->assignment->abstains && null_score > 0 ? "" : answer);
        free(answer);
    } else if (kind_of_task(dataset) == TASK_NUMBER) {
        verdict.guess = predicted_number(dataset, example);
    } else {
        verdict.guess = (double)best_class(example_outputs(dataset, example, &rows),
                                           dataset->assignment->labels.count);
    }
    judged_add(judged, verdict);
}
