/* The modules of a sentence-transformers folder, in and out: pooling, dense layers and normalising,
 * with its prompts and its greatest length. */
#pragma once

#include "hub/tensors.h"
#include "model/model.h"

#define MODULES_FILE "modules.json"

#define DENSE_WEIGHT_NAME "linear.weight"
#define DENSE_BIAS_NAME "linear.bias"

enum { MOST_DENSE_MODULES = 2 };

/* Zeroed, it is of a folder that has none. */
struct modules {
    struct embedder embedder;
    size_t dense_count, outputs; /* the second is the width of a second dense layer */
    struct tensors denses[MOST_DENSE_MODULES];
    json_t *prompts; /* as checkpoints keep them, or NULL */
};

/* Reads them, for an encoder of that `architecture`. Modules that we cannot run exactly are all
 * left out, with a warning. Two dense layers are taken only if the folder `is_classifier`. Close
 * them after a failure too. */
bool modules_read(struct modules *modules, const char *folder,
                  const struct architecture *architecture, bool is_classifier, tell_fn *warn,
                  struct error *error);
void modules_close(struct modules *modules);

/* The model's layer that is dense module `number`. Its weight is NULL if there is no such. */
struct affine modules_dense_layer(const struct model *model, size_t number);

/* Whether the model is an embedder, or a classifier whose head is the same as modules. */
bool modules_can_represent(const struct architecture *architecture);

/* A new object of their JSON files by path, for such a model that reads `length` tokens. */
json_t *modules_to_json(const struct model *model, size_t length, const json_t *prompts);

/* The folder of dense module `number`. */
struct phrase modules_dense_folder(size_t number);
