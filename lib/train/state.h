/* An allocated engine's state: drawn afresh, loaded from a checkpoint, or saved as one. */
#pragma once

#include "train/snapshot.h"
#include "train/trainer.h"

/* The weights, and then Adam's two moments. */
enum { STATE_ARRAYS = 3 };
void engine_arrays(const struct engine *engine, struct stored_array arrays[STATE_ARRAYS]);

/* Loads the weights and the lineage and, to resume, the moments and the step as well. */
bool engine_load(struct engine *engine, struct checkpoint *checkpoint, bool resumes,
                 struct error *error);

/* Begins a new run from a checkpoint's weights and lineage, as weights_adopt describes. */
bool engine_adopt(struct engine *engine, struct checkpoint *checkpoint, uint64_t seed,
                  const uint64_t *histogram, struct error *error);

/* Metadata with the step, the lineage, the architecture and these `options`, which it takes. */
json_t *engine_metadata(const struct engine *engine, json_t *options);

bool trainer_start(struct trainer *trainer, const struct shard_set *shards, struct error *error);

/* `corpus` is the digest of the shards, and `arrays` is room for the state's. */
struct state trainer_state(struct trainer *trainer, uint64_t corpus,
                           struct stored_array arrays[STATE_ARRAYS]);

/* Fails unless the checkpoint has all the tensors that its architecture calls for. */
bool state_check(const struct checkpoint *checkpoint, struct error *error);
