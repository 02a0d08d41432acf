#include "train/history.h"

#include <stdio.h>

static size_t ring_size(const struct history *history) {
    return history->distillation == DISTILL_NONE ? 0 : history->teacher_steps;
}

static bool has_mean(const struct history *history) {
    return history->keeps_mean ||
           (history->distillation == DISTILL_AVERAGE && !history->teacher_steps);
}

static size_t recent_count(const struct history *history) {
    return size_min(size_max(history->step, 1), ring_size(history));
}

void history_lay_out(struct history *history, const struct model *model, struct arena *arena) {
    enum element type = model->device->working_type;
    history->mean = has_mean(history) ? arena_take(arena, model->size, sizeof(float)) : NULL;
    for (size_t i = 0; i < ring_size(history); i++)
        history->recent[i] = arena_take(arena, model->size, sizeof(float));
    if (history->distillation == DISTILL_AVERAGE && history->teacher_steps)
        history->recent_mean = arena_take(arena, model->size, sizeof(float));
    if (type != ELEMENT_F32 && (has_mean(history) || ring_size(history)))
        history->working = arena_take(arena, model->size, element_size(type));
}

size_t history_arrays(const struct history *history, struct stored_array *arrays) {
    size_t count = 0;
    for (; count < ring_size(history); count++) {
        arrays[count].flat = history->recent[count];
        snprintf(arrays[count].prefix.text, sizeof arrays[count].prefix.text,
                 OPTIMIZER_PREFIX "recent.%zu.", count);
    }
    if (has_mean(history))
        arrays[count++] = (struct stored_array){{OPTIMIZER_PREFIX "mean."}, history->mean};
    return count;
}

static void copy(const struct model *model, float *to, const float *from) {
    model->device->run->copy(model->device, to, from, model->size * sizeof *to);
}

/* Makes `mean`, which is of `count` - 1 arrays, that of `next` too. */
static void take_in(const struct model *model, float *mean, const float *next, size_t count) {
    if (count == 1)
        copy(model, mean, next);
    else
        model->device->run->blend(model->device, mean, next, 1 / (float)count, model->size);
}

static void average_recent(const struct history *history, const struct model *model) {
    for (size_t i = 0; history->recent_mean && i < recent_count(history); i++)
        take_in(model, history->recent_mean, history->recent[i], i + 1);
}

bool history_begin(struct history *history, struct engine *engine, struct checkpoint *resumed,
                   struct error *error) {
    const struct model *model = engine->model;
    struct stored_array arrays[MOST_TEACHER_STEPS + 1];
    history->step = engine->step;
    for (size_t i = history_arrays(history, arrays); i-- > 0;) {
        copy(model, arrays[i].flat, model->weights);
        if (resumed && !weights_load(model, engine->staging, arrays[i].flat, resumed,
                                     arrays[i].prefix.text, error))
            return false;
    }
    average_recent(history, model);
    return true;
}

void history_note(struct history *history, const struct engine *engine) {
    const struct model *model = engine->model;
    history->step = engine->step;
    if (history->mean)
        take_in(model, history->mean, model->weights, engine->step);
    if (ring_size(history))
        copy(model, history->recent[(engine->step - 1) % ring_size(history)], model->weights);
    average_recent(history, model);
}

size_t history_teachers(const struct history *history) {
    return history->distillation == DISTILL_AVERAGE ? 1 : recent_count(history);
}

float *history_teacher(const struct history *history, size_t number) {
    return history->distillation == DISTILL_VOTE ? history->recent[number]
           : history->recent_mean                ? history->recent_mean
                                                 : history->mean;
}

struct model history_model(const struct history *history, const struct model *model,
                           float *weights) {
    struct model other = *model;
    other.weights = weights;
    other.working = history->working ? history->working : weights;
    if (history->working)
        model->device->run->convert(model->device, history->working, weights, model->size);
    return other;
}
