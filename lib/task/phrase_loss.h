/* The loss of keyphrases' targets: −log p of each token, and for soft exclusion −log(1 − p) of each
 * piece that it excludes. In a sample, each token's is weighted by the advantages of the phrases
 * that it bears on, and there is no exclusion.
 *
 * The word head's logits stay on the device. For each target row, a loss_item's `picks` are that
 * head's log probabilities of a few pieces, and are turned into their gradients. */
#pragma once

#include "task/loss.h"

/* For a row. */
static inline size_t phrase_pick_count(const struct task_spec *spec) {
    return 1 + spec->phrases.soft_exclusion;
}

/* Sets `pieces`, which are [the feature's target rows, picks]. */
void phrase_list_picks(const struct dataset *dataset, const struct feature *feature,
                       uint32_t *pieces);

void phrase_loss(const struct loss_batch *batch);
