/* Reads each step's batch on a thread of its own during the step before, so that a slow file system
 * does not hold the device up. Nothing else may use its shards meanwhile. */
#pragma once

#include "course/sequences.h"

/* Which part of each step's batch to read, as batch_read takes it, and the last step. */
struct batch_plan {
    uint64_t seed;
    size_t size, first_index, count;
    size_t last_step;
};

/* The `sequences` stay the caller's. */
struct batch_reader *batch_reader_new(struct sequences *sequences, struct batch_plan plan);
void batch_reader_free(struct batch_reader *reader);

/* Gives that step's batch, which is good until the next call, and starts on the next step's. Steps
 * must follow each other. A batch that cannot be read fails only when it is asked for. */
const struct batch *batch_reader_take(struct batch_reader *reader, size_t step,
                                      struct error *error);
