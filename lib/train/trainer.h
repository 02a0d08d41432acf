/* Pre-training's step. The order of use: trainer_new, engine_fit, trainer_allocate, trainer_start
 * or engine_load, and then trainer_run and trainer_update for each step. */
#pragma once

#include "train/engine.h"
#include "train/passes.h"

struct trainer {
    struct engine engine;
    struct settings settings;
    struct syllabus syllabus;
    struct passes passes;
    struct lesson *lessons;
};

/* The device and the vocabulary stay the caller's, and must outlive the trainer. */
struct trainer *trainer_new(struct device *device, const struct architecture *architecture,
                            const struct settings *settings, const struct vocabulary *vocabulary,
                            bool learns);
void trainer_free(struct trainer *trainer);

bool trainer_allocate(struct trainer *trainer, struct error *error);

enum run_mode {
    RUN_LEARN,    /* with dropout, adding up gradients */
    RUN_REHEARSE, /* the same forward passes, and no more */
    RUN_VALIDATE, /* with no dropout either */
};

/* Sees each micro-batch's lessons when they have been through all their passes. Returning false
 * abandons the batch, after which the trainer is good only for saving. */
typedef bool lessons_fn(void *context, const struct lesson *lessons, size_t count);

/* Runs this rank's share of a batch, and adds its counts and results to the tally. To learn, the
 * tally must be new, and gets all the ranks' counts. Fails only if the device does. */
bool trainer_run(struct trainer *trainer, const struct batch *batch, enum run_mode mode,
                 struct tally *tally, lessons_fn *observe, void *context, struct error *error);

/* Takes the step along the gradient, whose norm engine_measure gave. */
void trainer_update(struct trainer *trainer, double norm);
