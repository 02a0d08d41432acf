/* An engine's state on its way into a checkpoint. */
#pragma once

#include "train/engine.h"

/* An array laid out like the weights, and what its tensors' names start with. */
struct stored_array {
    struct phrase prefix;
    float *flat;
};

/* What is to be saved. Each function takes the metadata. */
struct state {
    struct engine *engine;
    json_t *metadata;
    const struct stored_array *arrays;
    size_t count;
};

/* Writes it straight from the device. This takes the output, and commits it or abandons it. */
bool state_write(struct state state, struct output *output, struct error *error);

/* The same from a copy on the host, and on a thread of its own, so that training can go on. Where
 * the host has no room for that copy, it is written before this returns. NULL on failure. */
struct snapshot *snapshot_start(struct state state, struct output *output, struct error *error);
bool snapshot_is_done(const struct snapshot *snapshot);

/* Waits for it, and releases it. */
bool snapshot_finish(struct snapshot *snapshot, struct error *error);
