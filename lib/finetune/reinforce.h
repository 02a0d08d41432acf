/* Self-critical reinforcement learning. A step draws a target for each document, and learns from it
 * as far as its reward beats that of the likeliest target. */
#pragma once

#include "finetune/ensemble.h"

/* Zero it, and set the dataset's first three as the training set has them. Do not copy it. */
struct reinforcer {
    struct dataset samples;  /* of the step in hand, on this rank: an example and a feature each */
    struct id_list features; /* their numbers */
    double rewards[2];       /* summed over those: the likeliest targets', and the samples' */
    json_t *notes;           /* if this is an array, it gets each sample's phrases, for a trace */

    struct ensemble_options judge_options;
    struct ensemble judge; /* for REWARD_FB */
};

/* Opens a model that gives a number for a pair of texts, which is to say how like a gold phrase a
 * predicted one is; and then loads it. */
bool reinforcer_open_judge(struct reinforcer *reinforcer, const char *path, struct error *error);
bool reinforcer_load_judge(struct reinforcer *reinforcer, struct device *device,
                           struct error *error);

/* Replaces the samples. The `decoding` must have them. */
bool reinforcer_sample(struct reinforcer *reinforcer, struct decoder *decoder,
                       const struct decoding *decoding, struct error *error);

void reinforcer_free(struct reinforcer *reinforcer);
