#include "train/optimizer.h"

#include <math.h>

struct optimizer optimizer_lay_out(const struct model *model, struct arena *device_arena,
                                   struct arena *host_arena) {
    struct optimizer optimizer;
    optimizer.gradients = arena_take(device_arena, model->size, sizeof(float));
    optimizer.m = arena_take(device_arena, model->size, sizeof(float));
    optimizer.v = arena_take(device_arena, model->size, sizeof(float));
    optimizer.squares = arena_take(device_arena, 1, sizeof(double));
    optimizer.host_squares = arena_take(host_arena, 1, sizeof(double));
    return optimizer;
}

bool optimizer_measure(const struct optimizer *optimizer, const struct model *model, double *norm,
                       struct error *error) {
    struct device *device = model->device;
    device->run->sum_squares(device, optimizer->squares, optimizer->gradients, model->size);
    device->run->download(device, optimizer->host_squares, optimizer->squares, sizeof(double));
    if (!device->run->sync(device, error))
        return false;
    *norm = sqrt(*optimizer->host_squares);
    return true;
}

/* Moves the weights from `first`'s to number `end`, which are all treated as `first` is. */
static void step_over(const struct optimizer *optimizer, struct model *model,
                      const struct adamw_settings *settings, size_t step, double norm,
                      const struct parameter *first, size_t end) {
    struct device *device = model->device;
    size_t at = first->offset;
    if (first->pace == 0) {
        device->run->clear(device, optimizer->gradients + at, (end - at) * sizeof(float));
        return;
    }
    double rate = settings->rate * first->pace, taken = (double)(step - first->idle_steps);
    struct adamw adamw = {
        .count = end - at,
        .weights = model->weights + at,
        .gradients = optimizer->gradients + at,
        .m = optimizer->m + at,
        .v = optimizer->v + at,
        .working = model->working == model->weights
                       ? NULL
                       : pointer_advance(model->working, at * element_size(device->working_type)),
        .gradient_scale = settings->clip > 0 ? (float)fmin(1, settings->clip / (norm + 1e-6)) : 1,
        .m_rate = (float)(1 - settings->beta1),
        .v_rate = (float)(1 - settings->beta2),
        .step_size = (float)(rate / (1 - pow(settings->beta1, taken))),
        .root_scale = (float)(1 / sqrt(1 - pow(settings->beta2, taken))),
        .epsilon = (float)settings->epsilon,
        .shrink = first->role == ROLE_MATRIX ? (float)(rate * settings->weight_decay) : 0,
    };
    device->run->adamw(device, &adamw);
}

/* The matrices lie in the list's order, and then the rest do: so neighbours that go at one pace are
 * one operation. */
void optimizer_step(const struct optimizer *optimizer, struct model *model,
                    const struct adamw_settings *settings, size_t step, double norm) {
    for (int decays = 1; decays >= 0; decays--) {
        const struct parameter *first = NULL;
        for (const struct parameter *next = model->parameters;
             next < model->parameters + model->parameter_count; next++) {
            if ((next->role == ROLE_MATRIX) != decays ||
                (first && next->pace == first->pace && next->idle_steps == first->idle_steps))
                continue;
            if (first)
                step_over(optimizer, model, settings, step, norm, first, next->offset);
            first = next;
        }
        if (first)
            step_over(optimizer, model, settings, step, norm, first,
                      decays ? model->decayed_size : model->size);
    }
}

double scheduled_rate(double peak, size_t warmup, size_t steps, size_t step) {
    return peak *
           (step <= warmup ? share_of(step, warmup) : share_of(steps - step + 1, steps - warmup));
}
