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

void optimizer_step(const struct optimizer *optimizer, struct model *model,
                    const struct adamw_settings *settings, size_t step, double norm) {
    struct device *device = model->device;
    const struct {
        size_t first, last;
        double decay;
    } ranges[] = {{0, model->decayed_size, settings->weight_decay},
                  {model->decayed_size, model->size}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        size_t first = ranges[i].first;
        struct adamw adamw = {
            .count = ranges[i].last - first,
            .weights = model->weights + first,
            .gradients = optimizer->gradients + first,
            .m = optimizer->m + first,
            .v = optimizer->v + first,
            .working =
                model->working == model->weights
                    ? NULL
                    : pointer_advance(model->working, first * element_size(device->working_type)),
            .gradient_scale =
                settings->clip > 0 ? (float)fmin(1, settings->clip / (norm + 1e-6)) : 1,
            .m_rate = (float)(1 - settings->beta1),
            .v_rate = (float)(1 - settings->beta2),
            .step_size = (float)(settings->rate / (1 - pow(settings->beta1, (double)step))),
            .root_scale = (float)(1 / sqrt(1 - pow(settings->beta2, (double)step))),
            .epsilon = (float)settings->epsilon,
            .shrink = (float)(settings->rate * ranges[i].decay),
        };
        device->run->adamw(device, &adamw);
    }
}

double scheduled_rate(double peak, size_t warmup, size_t steps, size_t step) {
    return peak *
           (step <= warmup ? share_of(step, warmup) : share_of(steps - step + 1, steps - warmup));
}
