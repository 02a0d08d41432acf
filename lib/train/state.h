/* An allocated engine's state: drawn afresh, loaded from a checkpoint, or saved as one. */
#pragma once

#include "train/trainer.h"

/* An array laid out like the weights, and what its tensors' names start with. */
struct stored_array {
    const char *prefix;
    float *flat;
};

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

/* Releases the metadata. It takes the output too, which is NULL if that could not be opened, and
 * commits it or on failure abandons it. */
bool engine_save(struct engine *engine, json_t *metadata, const struct stored_array *arrays,
                 size_t count, struct output *output, struct error *error);

bool trainer_start(struct trainer *trainer, const struct shard_set *shards, struct error *error);

/* `corpus` is the digest of the shards. It takes the output as engine_save does. */
bool trainer_save(struct trainer *trainer, uint64_t corpus, struct output *output,
                  struct error *error);

/* Fails unless the checkpoint has all the tensors that its architecture calls for. */
bool state_check(const struct checkpoint *checkpoint, struct error *error);
