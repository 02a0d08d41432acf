/* Runs a task's features through the discriminator and its task head: to learn, or to predict.
 *
 * A task's logits are few, so they come to the host, where each loss is written once for every back
 * end, and their gradients go back. That costs a wait in each pass. */
#pragma once

#include "model/heads.h"
#include "task/dataset.h"
#include "train/engine.h"

struct tuner {
    struct engine engine;
    size_t micro_batch;
    float *best; /* an array like the weights, for the best so far; NULL unless it `keeps_best` */
    bool keeps_best;

    struct arena activations, feed;
    struct layer_state *layers;
    uint32_t *spare;
    void *results; /* on the host: logits and then their gradients, or states */
};

/* Sets up a zeroed tuner, for engine_fit and engine_allocate. A model with no task head gives
 * sentence embeddings. `lengths` are the longest feature's and a usual one's. */
void tuner_init(struct tuner *tuner, struct device *device, const struct architecture *architecture,
                const struct vocabulary *vocabulary, size_t batch, const size_t lengths[2],
                bool learns);

/* Adds to the gradients `scale` times those of at most a micro-batch of features' summed losses,
 * and adds that sum to `loss`. Feature i's dropout is keyed by `key` and `first_index` + i. */
bool tuner_learn(struct tuner *tuner, const struct dataset *dataset, const uint32_t *features,
                 size_t count, double dropout, uint64_t key, size_t first_index, double scale,
                 double *loss, struct error *error);

/* Fills in the dataset's outputs for any number of features. */
bool tuner_predict(struct tuner *tuner, struct dataset *dataset, const uint32_t *features,
                   size_t count, struct error *error);
