/* Runs a task's features through the discriminator and its task head: to learn, or to predict.
 *
 * A task's logits are few, so they come to the host, where each loss is written once for every back
 * end, and their gradients go back. That costs a wait in each pass. */
#pragma once

#include "model/heads.h"
#include "task/dataset.h"
#include "train/history.h"

struct tuner {
    struct engine engine;
    size_t micro_batch;
    bool keeps_best;
    float *best; /* an array like the weights, for the best so far */
    struct history history;
    double distill_weight;

    struct arena activations, feed;
    struct layer_state *layers;
    uint32_t *spare;
    void *results;  /* on the host: logits and then their gradients, or states */
    float *teacher; /* the teachers' mean logits */
};

/* Sets up a tuner that has only its options, for engine_fit and engine_allocate. A model with no
 * task head gives its states. `lengths` are the longest feature's and a usual one's. */
void tuner_init(struct tuner *tuner, struct device *device, const struct architecture *architecture,
                const struct vocabulary *vocabulary, size_t batch, const size_t lengths[2],
                bool learns);

/* As engine_adopt. A prompt's head starts from the checkpoint's masked-word head or detector. */
bool tuner_adopt(struct tuner *tuner, struct checkpoint *checkpoint, const struct prompt *prompt,
                 uint64_t seed, struct error *error);

/* At most a micro-batch of features. Number i's dropout is keyed by `key` and `first_index` + i. */
struct drill {
    const struct dataset *dataset;
    const uint32_t *features;
    size_t count;
    double dropout;
    uint64_t key;
    size_t first_index;
};

/* Adds to the gradients `scale` times those of the features' summed losses, and that sum to `loss`.
 */
bool tuner_learn(struct tuner *tuner, const struct drill *drill, double scale, double *loss,
                 struct error *error);

/* Fills in the dataset's outputs for any number of features, which the ranks share out. A run that
 * keeps the mean of its weights predicts with that. */
bool tuner_predict(struct tuner *tuner, struct dataset *dataset, const uint32_t *features,
                   size_t count, struct error *error);
