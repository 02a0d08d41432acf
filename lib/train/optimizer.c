#include "train/optimizer.h"

#include <math.h>

const char *const optimizer_names[] = {"adamw", "muon", NULL};
const struct optimizer_type *const optimizer_types[] = {&adamw_optimizer, &muon_optimizer, NULL};

struct optimizer optimizer_lay_out(const struct optimizer_settings *settings,
                                   const struct model *model, struct arena *device_arena,
                                   struct arena *host_arena) {
    struct optimizer optimizer = {settings, model_take_array(model, device_arena)};
    const struct optimizer_type *type = optimizer_types[settings->type];
    for (size_t i = 0; type->arrays[i]; i++)
        optimizer.arrays[i] = model_take_array(model, device_arena);
    if (type->lay_out)
        optimizer.flops = type->lay_out(&optimizer, model, device_arena);
    optimizer.squares = arena_take(device_arena, 1, sizeof(double));
    optimizer.host_squares = arena_take(host_arena, 1, sizeof(double));
    return optimizer;
}

static bool step_alike(const void *context, const struct parameter *a, const struct parameter *b) {
    (void)context;
    return parameter_decays(a) == parameter_decays(b) && !a->layer_matrices == !b->layer_matrices &&
           a->lr_scale == b->lr_scale && a->idle_steps == b->idle_steps;
}

/* A frozen parameter may still be given a gradient, as the relative bias is by the layers above. */
bool optimizer_measure(const struct optimizer *optimizer, const struct model *model, double *norm,
                       struct error *error) {
    struct device *device = model->device;
    for (struct parameter_range range = {0};
         parameters_next_range(&model->parameters, &range, step_alike, NULL);)
        if (parameter_is_frozen(range.first))
            device->run->clear(device, optimizer->gradients + range.offset,
                               range.size * sizeof(float));
    device->run->sum_squares(device, optimizer->squares, optimizer->gradients,
                             model->parameters.size);
    device->run->download(device, optimizer->host_squares, optimizer->squares, sizeof(double));
    if (!device->run->sync(device, error))
        return false;
    *norm = sqrt(*optimizer->host_squares);
    return true;
}

void optimizer_step(const struct optimizer *optimizer, const struct model *model, size_t step,
                    double rate, double norm) {
    const struct optimizer_settings *settings = optimizer->settings;
    float gradient_scale = settings->clip > 0 ? (float)fmin(1, settings->clip / (norm + 1e-6)) : 1;
    for (struct parameter_range range = {0};
         parameters_next_range(&model->parameters, &range, step_alike, NULL);) {
        if (parameter_is_frozen(range.first))
            continue;
        struct parameter_group group = {range, rate * range.first->lr_scale,
                                        step - range.first->idle_steps, gradient_scale};
        optimizer_types[settings->type]->update(optimizer, model, &group);
    }
}

double scheduled_rate(struct schedule schedule, size_t step) {
    if (step <= schedule.warmup)
        return schedule.peak * ratio_of(step, schedule.warmup);
    double left = ratio_of(schedule.steps - step + 1, schedule.steps - schedule.warmup);
    return schedule.peak * fmin(1, left / schedule.cooldown);
}
