/* Cuts a corpus into sequences, `<s>` run `</s>`, and deals them out in batches. */
#pragma once

#include "format/shard_set.h"

enum packing {
    PACKING_STREAM,   /* documents are joined with </s> between them, and then cut */
    PACKING_DOCUMENT, /* each is cut by itself */
};

struct sequences {
    struct shard_set *shards;
    enum packing packing;
    size_t run; /* seq-len less two */
    size_t count;
    struct block_start *starts; /* [blocks] */
};

struct sequence {
    uint32_t *tokens; /* the caller's room for seq-len of them */
    size_t length;
    size_t file, document; /* where its first token is from */
};

/* Packing by document reads the head of every block. The shards stay the caller's. */
bool sequences_init(struct sequences *sequences, struct shard_set *shards, enum packing packing,
                    size_t seq_len, struct error *error);
void sequences_free(struct sequences *sequences);

/* Sequence number `index`, in the corpus's own order. */
bool sequences_read(struct sequences *sequences, size_t index, struct sequence *sequence,
                    struct error *error);

/* Which sequence a run with `seed` reads as its `ordinal`th, from 0. Each epoch visits each once.
 */
size_t sequences_order(const struct sequences *sequences, uint64_t seed, size_t ordinal);

/* The sequences of one step. */
struct batch {
    struct sequence *sequences;
    size_t count;
    size_t first_index; /* of sequences[0], in the step's whole batch */
    size_t tokens;
    uint64_t key; /* of all the step's random draws */
    uint32_t *storage;
};

struct batch batch_new(size_t capacity, size_t seq_len);
void batch_free(struct batch *batch);

/* Reads `count` sequences, from `first_index` on, of the batch of `size` at `step` (from 1). */
bool batch_read(struct batch *batch, struct sequences *sequences, uint64_t seed, size_t step,
                size_t size, size_t first_index, size_t count, struct error *error);
