/* A model on a device, with the memory to pre-train it. Nothing is allocated after
 * trainer_allocate.
 *
 * The order of use: trainer_new, trainer_fit, trainer_allocate, trainer_start or trainer_load, and
 * then trainer_run and trainer_update for each step. */
#pragma once

#include "train/optimizer.h"
#include "train/passes.h"

struct trainer {
    struct settings settings;
    struct syllabus syllabus;
    struct device *device;
    struct model *model;
    struct optimizer optimizer;
    struct passes passes;
    size_t step; /* how many have been taken */
    uint64_t lineage;

    bool learns; /* without, it has no optimiser and only runs forward */
    struct lesson *lessons;
    float *staging;
    char *device_block, *host_block;
};

/* What a trainer needs, as its own layout code counts it. */
struct plan {
    size_t model_bytes; /* weights, gradients and moments */
    size_t pass_bytes;  /* activations and scratch */
    size_t host_bytes;
    double step_flops; /* at most: with full sequences and a full notebook */
};

static inline size_t plan_bytes(const struct plan *plan) {
    return plan->model_bytes + plan->pass_bytes + plan->host_bytes;
}

/* The device and the vocabulary stay the caller's, and must outlive the trainer. */
struct trainer *trainer_new(struct device *device, const struct architecture *architecture,
                            const struct settings *settings, const struct vocabulary *vocabulary,
                            bool learns);
void trainer_free(struct trainer *trainer);

/* Settles the micro-batch. One that is set is kept if it fits, and else made smaller unless it
 * `is_fixed`. On failure the error gives the size needed, and so does the plan. */
bool trainer_fit(struct trainer *trainer, bool is_fixed, struct plan *plan, struct error *error);

bool trainer_allocate(struct trainer *trainer, struct error *error);

enum run_mode {
    RUN_LEARN,    /* with dropout, adding up gradients */
    RUN_REHEARSE, /* the same forward passes, and no more */
    RUN_VALIDATE, /* with no dropout either */
};

/* Sees each micro-batch's lessons when they have been through all their passes. Returning false
 * abandons the batch, after which the trainer is good only for saving. */
typedef bool lessons_fn(void *context, const struct lesson *lessons, size_t count);

/* Runs a batch, and adds its counts and results to the tally. Fails only if the device does. */
bool trainer_run(struct trainer *trainer, const struct batch *batch, enum run_mode mode,
                 struct tally *tally, lessons_fn *observe, void *context, struct error *error);

/* Takes the step along the gradient, whose norm optimizer_measure gave. */
void trainer_update(struct trainer *trainer, double norm);
