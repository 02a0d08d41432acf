/* What pre-training, fine-tuning and predicting share: a model on a device, its optimiser, and one
 * plan for all their memory. Nothing is allocated after engine_allocate. */
#pragma once

#include "device/ranks.h"
#include "model/weights.h"
#include "train/optimizer.h"

/* The passes that an engine will run. */
struct workload {
    size_t batch,
        length; /* the most sequences in a step on all the ranks, and tokens in a sequence */
    size_t usual_length;
    size_t *micro_batch; /* the owner's setting; 0 until it is chosen */
    /* Takes the passes' memory for a micro-batch, and returns its FLOPs. */
    double (*lay_out)(void *owner, struct arena *device_arena, struct arena *host_arena);
    void *owner;
};

struct engine {
    struct device *device; /* the caller's, as is the vocabulary */
    const struct vocabulary *vocabulary;
    struct model *model;
    struct workload workload;
    bool learns; /* without, it has no optimiser and only runs forward */

    struct optimizer optimizer;
    size_t step; /* how many have been taken */
    uint64_t lineage;
    float *staging;
    struct arena scratch; /* the device's, while this engine is the one in use */
    char *device_block, *host_block;
};

/* What an engine needs, as its own layout code counts it. */
struct plan {
    size_t model_bytes; /* weights, gradients and moments */
    size_t pass_bytes;  /* activations and scratch */
    size_t host_bytes;
    double step_flops; /* at most: with full sequences and, in pre-training, a full notebook */
};

static inline size_t plan_bytes(const struct plan *plan) {
    return plan->model_bytes + plan->pass_bytes + plan->host_bytes;
}

/* Settles the micro-batch, at what every rank can take. One that is set is kept if it fits, and
 * else made smaller unless it `is_fixed`. On failure the error gives the size needed, and so does
 * the plan. */
bool engine_fit(struct engine *engine, bool is_fixed, struct plan *plan, struct error *error);

bool engine_allocate(struct engine *engine, struct error *error);

/* Adds up the ranks' gradients, and gives the norm of the sum. This waits for the device. */
bool engine_measure(struct engine *engine, double *norm, struct error *error);

void engine_free(struct engine *engine);
