/* Moves weights, and arrays laid out like them, between the device and the outside world. All of it
 * goes through `staging`: CHECKPOINT_PART floats of the device's host memory. The arrays must have
 * been cleared, since their padding is not written. */
#pragma once

#include "format/checkpoint_writer.h"
#include "model/model.h"

enum start { START_QUICK, START_PAPER };

/* Draws the first weights, and gives their digest. `histogram` is the corpus's. */
bool weights_start(struct model *model, float *staging, enum start start, uint64_t seed,
                   const uint64_t *histogram, uint64_t *lineage, struct error *error);

/* Starts from a checkpoint that has passed state_check, but may have other parts. A generator that
 * it lacks is a copy of the discriminator's lower layers. Heads that it lacks are drawn, and so is
 * a task head, but for a prompt's and for the dense layer of BERT's, which is its pooler.
 * `histogram` may be NULL. */
bool weights_adopt(struct model *model, float *staging, struct checkpoint *checkpoint,
                   uint64_t seed, const uint64_t *histogram, struct error *error);

/* Then gives a word head's outputs copies of those pieces' embeddings and biases. */
bool weights_adopt_words(struct model *model, float *staging, struct checkpoint *checkpoint,
                         const uint32_t *ids, struct error *error);

/* Fails unless the checkpoint has every parameter, in its shape, under `prefix` and its name. */
bool weights_check(const struct model *model, const struct checkpoint *checkpoint,
                   const char *prefix, struct error *error);

/* Reads those tensors into `flat`. */
bool weights_load(const struct model *model, float *staging, float *flat,
                  struct checkpoint *checkpoint, const char *prefix, struct error *error);

/* Shows every parameter's part of `flat`, in the list's order, a stretch at a time. */
typedef void values_fn(void *context, const float *values, size_t count);
bool weights_visit(const struct model *model, float *staging, const float *flat, values_fn *visit,
                   void *context, struct error *error);

/* Readies started or loaded weights for use. */
bool weights_finish(struct model *model, float *staging, const struct vocabulary *vocabulary,
                    struct error *error);
