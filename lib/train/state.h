/* An allocated trainer's state: drawn afresh, loaded from a checkpoint, or saved as one. */
#pragma once

#include "train/trainer.h"

bool trainer_start(struct trainer *trainer, const struct shard_set *shards, struct error *error);

/* Loads the weights and the lineage and, to resume, the moments and the step as well. */
bool trainer_load(struct trainer *trainer, struct checkpoint *checkpoint, bool resumes,
                  struct error *error);

/* `corpus` is the digest of the shards. The output is left for the caller to commit. */
bool trainer_save(struct trainer *trainer, uint64_t corpus, struct output *output,
                  struct error *error);

/* Fails unless the checkpoint has all the tensors that its architecture calls for. */
bool state_check(const struct checkpoint *checkpoint, struct error *error);
