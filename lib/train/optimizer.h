/* Gradient clipping and AdamW, as PyTorch does them, over a model's flat arrays. */
#pragma once

#include "model/model.h"

struct optimizer {
    float *gradients, *m, *v;
    double *squares, *host_squares;
};

struct adamw_settings {
    double rate, clip, weight_decay, beta1, beta2, epsilon;
};

/* The arrays must then be cleared. */
struct optimizer optimizer_lay_out(const struct model *model, struct arena *device_arena,
                                   struct arena *host_arena);

/* The gradient's norm. This waits for the device. */
bool optimizer_measure(const struct optimizer *optimizer, const struct model *model, double *norm,
                       struct error *error);

/* Takes step number `step`, from 1, along a gradient of that `norm`, and clears the gradient. */
void optimizer_step(const struct optimizer *optimizer, struct model *model,
                    const struct adamw_settings *settings, size_t step, double norm);

/* The rate at `step`, from 1: it rises linearly over the warm-up, and then falls linearly. */
double scheduled_rate(double peak, size_t warmup, size_t steps, size_t step);
